// Command belfry-runner is `belfry runner` alone. It needs no cgo, so any machine builds it for any other.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"

	"belfry/internal/runner"
)

func main() {
	var flags runner.Flags
	command := kong.Parse(&flags, kong.Description("Run Belfry's scripts on this device. Its token is in "+runner.TokenVariable+"."))
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	command.FatalIfErrorf(runner.Run(ctx, flags.Config(os.Getenv(runner.TokenVariable), os.Stderr)))
}
