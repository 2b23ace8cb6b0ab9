package runner

import (
	"io"
	"log/slog"
	"time"

	"belfry/internal/config/version"
)

// Flags are the command line of `belfry runner` and of belfry-runner, for kong.
type Flags struct {
	Server   string        `required:"" help:"The address of Belfry."`
	Capacity int           `help:"How many scripts run at once; by default as the device was enrolled."`
	WorkDir  string        `help:"Where each script gets its folder; by default the system's temporary folder."`
	Grace    time.Duration `default:"30s" help:"How long scripts may go on once the runner is told to stop."`
}

// Config completes the flags with the device's token and a place for the log.
func (f Flags) Config(token string, log io.Writer) Config {
	return Config{
		Server: f.Server, Token: token, Capacity: f.Capacity, WorkDir: f.WorkDir, Grace: f.Grace,
		Version: version.String(), Log: slog.New(slog.NewTextHandler(log, nil)),
	}
}
