package app

import (
	"context"

	"belfry/internal/account"
	"belfry/internal/auth"
)

func (a *App) wirePeople(context.Context) (err error) {
	a.Resolver.Accounts = &account.Service{DB: a.DB, PublicURL: a.Config.PublicURL}
	if a.Auth, err = auth.New(a.Resolver.Accounts, a.Box, a.Config); err != nil {
		return err
	}
	a.Mux.Handle("/auth/", a.Auth.Routes())
	return nil
}
