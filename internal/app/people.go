package app

import (
	"context"
	"net/http"
	"time"

	"belfry/graph"
	"belfry/internal/account"
	"belfry/internal/audit"
	"belfry/internal/auth"
	"belfry/internal/handler"
	"belfry/internal/private"
	"belfry/internal/revision"
	"belfry/internal/sharing"
	"belfry/jobs"
)

func (a *App) wirePeople(context.Context) (err error) {
	s := graph.PeopleServices{
		Accounts:  &account.Service{DB: a.DB, PublicURL: a.Config.PublicURL},
		Shares:    &sharing.Service{DB: a.DB, Schedules: a.Schedules, Runs: a.Runs},
		Edits:     &private.Service{DB: a.DB},
		Audit:     &audit.Log{DB: a.DB},
		Revisions: &revision.Service{DB: a.DB, Box: a.Box, Schedules: a.Schedules},
	}
	a.Resolver.PeopleServices = s
	if a.Auth, err = auth.New(s.Accounts, a.Box, a.Config); err != nil {
		return err
	}
	a.Jobs.AddPass(jobs.Pass{Name: "single sign-on", Every: time.Hour, Timeout: 30 * time.Minute, LeaderOnly: true, Run: a.Auth.Recheck})
	a.Mux.Handle("/auth/", a.Auth.Routes())
	a.Mux.Handle("GET /export/audit.csv", a.SignedIn(http.HandlerFunc(s.Audit.ServeCSV)))
	a.GraphQL.Use(&audit.Mutations{DB: a.DB})
	a.Schedules.Extend(private.Guard(a.Schedules))
	a.Schedules.Extend(s.Revisions.Extension())
	a.Sweeps = append(a.Sweeps,
		handler.Sweep{What: "Expired tokens", Run: s.Accounts.Sweep},
		handler.Sweep{What: "Grants of deleted things", Run: s.Shares.Sweep},
		handler.Sweep{What: "Edits of deleted things", Run: s.Edits.Sweep})
	return nil
}
