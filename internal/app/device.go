package app

import "context"

func (a *App) wireDevice(context.Context) error {
	return nil
}
