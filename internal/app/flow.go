package app

import "context"

func (a *App) wireFlow(context.Context) error {
	return nil
}
