package cli

import (
	"context"

	"belfry/internal/runner"
)

type runnerCommand struct {
	runner.Flags `embed:""`
}

func (c runnerCommand) Run(ctx context.Context, console *Console) error {
	return runner.Run(ctx, c.Config(console.getenv(runner.TokenVariable), console.Err))
}
