// Package cli is the command line. A command is a struct with a Run method, which may ask for a context.Context and a *Console.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/alecthomas/kong"
	"github.com/willabides/kongplete"

	"belfry/internal/app"
	"belfry/internal/apperr"
	"belfry/internal/client"
	"belfry/internal/config"
	"belfry/internal/db"
)

type commands struct {
	Serve  serveCommand  `cmd:"" help:"Serve the app and the API, and run schedules."`
	Runner runnerCommand `cmd:"" help:"Run scripts on this device; its token is in BELFRY_RUNNER_TOKEN."`

	Schedule scheduleCommands `cmd:"" group:"Against the server at BELFRY_URL, with BELFRY_TOKEN" help:"Show and steer schedules."`
	Run      runCommands      `cmd:"" group:"Against the server at BELFRY_URL, with BELFRY_TOKEN" help:"Show runs."`
	Export   exportCommand    `cmd:"" group:"Against the server at BELFRY_URL, with BELFRY_TOKEN" help:"Print schedules, agents, flows, dashboards and scripts as YAML."`
	Apply    applyCommand     `cmd:"" group:"Against the server at BELFRY_URL, with BELFRY_TOKEN" help:"Make the server match YAML files."`
	Import   importCommands   `cmd:"" group:"Against the server at BELFRY_URL, with BELFRY_TOKEN" help:"Create paused schedules from another scheduler's file."`
	Table    tableCommands    `cmd:"" group:"Against the server at BELFRY_URL, with BELFRY_TOKEN" help:"Upload files as tables."`
	Doctor   doctorCommand    `cmd:"" group:"Against the server at BELFRY_URL, with BELFRY_TOKEN" help:"Check the server, and say what is wrong."`

	People  peopleCommands  `embed:"" group:"On the database directly"`
	Storage storageCommands `embed:"" group:"On the database directly"`

	Next       nextCommand       `cmd:"" help:"Print the next ticks of a cron expression."`
	Schema     schemaCommand     `cmd:"" help:"Print the JSON Schema of the YAML format, or the GraphQL schema."`
	Version    versionCommand    `cmd:"" help:"Print the version."`
	Completion completionCommand `cmd:"" help:"Print the lines that add completion to a shell."`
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

// The exit codes, beside 0 and the 1 of any other error.
const (
	exitUsage       = 2
	exitUnreachable = 3
	exitDenied      = 4
	exitNotFound    = 5
	// exitUnwell says that the command worked, and that what it found is bad: a run failed, or a check did.
	exitUnwell = 6
)

// unwell is the error for exitUnwell.
type unwell string

func (u unwell) Error() string { return string(u) }

func exitCode(err error) int {
	_, isUnwell := errors.AsType[unwell](err)
	switch {
	case isUnwell:
		return exitUnwell
	case errors.Is(err, client.ErrUnreachable):
		return exitUnreachable
	case apperr.Is(err, apperr.CodeUnauthenticated), apperr.Is(err, apperr.CodeForbidden):
		return exitDenied
	case apperr.Is(err, apperr.CodeNotFound):
		return exitNotFound
	case apperr.Is(err, apperr.CodeInvalid), apperr.Is(err, apperr.CodeLimit):
		return exitUsage
	}
	return 1
}

// Run runs a command, and returns its exit code.
func Run(ctx context.Context, console *Console, args []string) int {
	parser := kong.Must(&commands{}, kong.Name("belfry"), kong.Description("A self-hosted scheduler for AI work and automation."),
		kong.Writers(console.Out, console.Err), kong.BindTo(ctx, (*context.Context)(nil)), kong.Bind(console),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}))
	kongplete.Complete(parser)
	command, err := parser.Parse(args)
	if err == nil {
		err = repeatedFlag(command)
	}
	if err != nil {
		_, _ = fmt.Fprintf(console.Err, "belfry: %v\nRun belfry --help for the commands.\n", err)
		return exitUsage
	}
	if err = command.Run(); err == nil {
		return 0
	}
	console.note("belfry: %v", err)
	return exitCode(err)
}

// repeatedFlag refuses a flag that takes one value and is given twice, since only the last would count.
func repeatedFlag(command *kong.Context) error {
	seen := map[*kong.Flag]bool{}
	for _, part := range command.Path {
		if part.Flag != nil && seen[part.Flag] && !part.Flag.IsCumulative() && !part.Flag.IsBool() {
			return fmt.Errorf("--%s is given twice, and takes one value", part.Flag.Name)
		}
		seen[part.Flag] = true
	}
	return nil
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

// installed is direct for work that makes no sense on a new installation, which direct would create in a mistaken folder.
func (c *Console) installed(ctx context.Context, work func(a *app.App) error) error {
	settings, err := c.settings()
	if err != nil {
		return err
	}
	if err := requireInstalled(settings); err != nil {
		return err
	}
	return c.direct(ctx, work)
}

func requireInstalled(settings *config.Config) error {
	if _, err := os.Stat(filepath.Join(settings.DataDir, db.FileName)); settings.DatabaseURL == "" && errors.Is(err, fs.ErrNotExist) {
		return apperr.Invalid("BELFRY_DATA_DIR", "there is no installation in %s; give this command the server's settings", settings.DataDir)
	}
	return nil
}
