// Package cli is the command line. A command is a struct with a Run method, which may ask for a context.Context and a *Console.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"

	"belfry/internal/app"
	"belfry/internal/config"
)

type commands struct {
	Serve serveCommand `cmd:"" help:"Serve the app and the API, and run schedules."`

	People     peopleCommands     `embed:""`
	Devices    deviceCommands     `embed:""`
	Flows      flowCommands       `embed:""`
	Automation automationCommands `embed:""`
}

// Console is what a command reads and writes.
type Console struct {
	In       io.Reader
	Out, Err io.Writer
	// Environ is the environment, as NAME=value.
	Environ []string
}

// Main runs a command in this process, and returns its exit code. A second signal ends the process at once.
func Main(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return Run(ctx, &Console{In: os.Stdin, Out: os.Stdout, Err: os.Stderr, Environ: os.Environ()}, args)
}

// exitUsage is the exit code of a command line that cannot be read.
const exitUsage = 2

// Run runs a command. An error with an ExitCode method chooses the code; any other gives 1.
func Run(ctx context.Context, console *Console, args []string) int {
	parser := kong.Must(&commands{}, kong.Name("belfry"), kong.Description("A self-hosted scheduler for AI work and automation."),
		kong.Writers(console.Out, console.Err), kong.BindTo(ctx, (*context.Context)(nil)), kong.Bind(console),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}))
	command, err := parser.Parse(args)
	if err != nil {
		_, _ = fmt.Fprintf(console.Err, "belfry: %v\nRun belfry --help for the commands.\n", err)
		return exitUsage
	}
	if err = command.Run(); err == nil {
		return 0
	}
	_, _ = fmt.Fprintln(console.Err, "belfry:", err)
	if coded := kong.ExitCoder(nil); errors.As(err, &coded) {
		return coded.ExitCode()
	}
	return 1
}

// settings reads the BELFRY_… settings, and sets up the log.
func (c *Console) settings() (*config.Config, error) {
	settings, err := config.Load(c.Environ)
	if err != nil {
		return nil, err
	}
	options := &slog.HandlerOptions{Level: settings.LogLevel}
	var handler slog.Handler = slog.NewTextHandler(c.Err, options)
	if settings.LogFormat == "json" {
		handler = slog.NewJSONHandler(c.Err, options)
	}
	slog.SetDefault(slog.New(handler))
	return settings, nil
}

// direct runs work on the installation's database, whether or not a server runs.
func (c *Console) direct(ctx context.Context, work func(a *app.App) error) error {
	settings, err := c.settings()
	if err != nil {
		return err
	}
	a, err := app.New(ctx, settings)
	if err != nil {
		return err
	}
	return errors.Join(work(a), a.Close())
}
