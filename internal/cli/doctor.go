package cli

import (
	"context"
	"fmt"
	"slices"
	"time"

	"belfry/internal/api"
	"belfry/internal/client"
	"belfry/internal/config/version"
)

// maxSkew is how far this machine's clock may be from the server's.
const maxSkew = 5 * time.Second

type doctorCommand struct{ format }

type check struct {
	Name   string `json:"name"`
	OK     bool   `json:"ok"`
	Detail string `json:"detail"`
}

func (c doctorCommand) Run(ctx context.Context, console *Console) error {
	var state struct {
		Installation api.Installation
		Health       api.Health
	}
	err := console.api().Do(ctx, `{
		installation { version database publicUrl now instances }
		health { role active deadLetter overdue notRunnable failures24h }
	}`, nil, &state)
	if err != nil {
		return fmt.Errorf("%w (check BELFRY_URL and BELFRY_TOKEN)", err)
	}
	server := state.Installation
	health := state.Health
	skew := time.Since(server.Now).Abs()
	broken, err := client.Schedules(ctx, console.api(), client.Vars{"notRunnable": true}, 10, nil)
	if err != nil {
		return err
	}
	checks := []check{
		{"Server", true, fmt.Sprintf("%s on %s at %s; this command is %s", server.Version, server.Database, server.PublicURL, version.String())},
		{"Scheduler", server.Instances > 0, fmt.Sprintf("instances that run schedules: %d; active schedules: %d", server.Instances, health.Active)},
		{"Clock", skew < maxSkew, fmt.Sprintf("%s from this machine's", skew.Round(time.Millisecond))},
		{"Overdue", health.Overdue == 0, fmt.Sprintf("schedules with a run over a minute late: %d", health.Overdue)},
		{"Dead letter", health.DeadLetter == 0, fmt.Sprintf("stopped schedules: %d; failed runs in 24 hours: %d", health.DeadLetter, health.Failures24h)},
		{"Runnable", health.NotRunnable == 0, fmt.Sprintf("schedules that cannot run: %d", health.NotRunnable)},
	}
	for _, s := range broken {
		for _, problem := range s.Problems {
			checks = append(checks, check{s.Name, false, problem.Reason})
		}
	}
	if err := c.print(console, checks, func() error { return printChecks(console, checks) }); err != nil {
		return err
	}
	if slices.ContainsFunc(checks, func(c check) bool { return !c.OK }) {
		return unwell("some checks failed")
	}
	return nil
}

func printChecks(console *Console, checks []check) error {
	var rows [][]string
	for _, c := range checks {
		state := "PROBLEM"
		if c.OK {
			state = "ok"
		}
		rows = append(rows, []string{state, c.Name, c.Detail})
	}
	return console.table(rows...)
}
