package app

import "context"

func (a *App) wireAgent(context.Context) error {
	return nil
}
