package app

import "context"

func (a *App) wireSource(context.Context) error {
	return nil
}
