package app

import (
	"context"

	"belfry/ent/schedule"
	"belfry/internal/handler"
)

func (a *App) wireAutomation(context.Context) error {
	a.Kinds[schedule.TargetKindHANDLER] = handler.Kind{"http": handler.HTTP{Box: a.Box}}
	return nil
}
