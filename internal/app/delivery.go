package app

import "context"

func (a *App) wireDelivery(context.Context) error {
	return nil
}
