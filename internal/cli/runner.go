package cli

import (
	"context"
	"log/slog"
	"time"

	"belfry/internal/runner"
	"belfry/internal/version"
)

type runnerCommand struct {
	Server   string        `required:"" help:"The address of Belfry."`
	Capacity int           `help:"How many scripts run at once; by default as the device was enrolled."`
	WorkDir  string        `help:"Where each script gets its folder; by default the system's temporary folder."`
	Grace    time.Duration `default:"30s" help:"How long scripts may go on once the runner is told to stop."`
}

func (c runnerCommand) Run(ctx context.Context, console *Console) error {
	return runner.Run(ctx, runner.Config{
		Server: c.Server, Token: console.getenv(runner.TokenVariable), Capacity: c.Capacity, WorkDir: c.WorkDir, Grace: c.Grace,
		Version: version.String(), Log: slog.New(slog.NewTextHandler(console.Err, nil)),
	})
}
