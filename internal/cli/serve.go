package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"strconv"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/samber/lo"

	"belfry/internal/app"
	"belfry/internal/client"
	"belfry/internal/config/version"
	"belfry/internal/device"
	"belfry/internal/runner"
)

type serveCommand struct {
	Runner bool `help:"Also run scripts on this machine, for admins. They can read all that the server can, its data and key too."`
}

func (c serveCommand) Run(ctx context.Context, console *Console) (err error) {
	settings, err := console.settings()
	if err != nil {
		return err
	}
	for _, warning := range settings.Warnings() {
		slog.Warn(warning)
	}
	heedMemoryCap()
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", settings.Listen)
	if err != nil {
		return fmt.Errorf("BELFRY_LISTEN: %w", err)
	}
	defer func() { _ = listener.Close() }() // Serve has closed it, unless the start failed
	settings.UseAddress(listener.Addr().String())
	a, err := app.New(ctx, settings)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, a.Close()) }()
	link, err := a.Resolver.Accounts.SetupLink(ctx)
	if err != nil {
		return err
	}
	var local sync.WaitGroup
	defer local.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	return a.Serve(ctx, listener, func() {
		if c.Runner {
			local.Go(func() { runLocally(ctx, a.Resolver.Devices, listener.Addr().(*net.TCPAddr), console.Err) })
		}
		slog.Info("Belfry is ready", "url", settings.PublicURL, "listen", settings.Listen, "version", version.String())
		if link != "" {
			_, _ = fmt.Fprintf(console.Out, "\nOpen this link within 30 minutes to create the first admin:\n\n  %s\n\n", link)
		}
	})
}

// heapShare is the part of a container's memory from which garbage is collected early. Child processes and SQLite need the rest.
const heapShare = 0.6

func heedMemoryCap() {
	if _, err := memlimit.Set(memlimit.WithRatio(heapShare)); err != nil {
		slog.Debug("no cap on memory is known", "error", err)
	}
}

// runLocally is a runner for the server's own machine, from when there is an admin until ctx ends.
func runLocally(ctx context.Context, devices *device.Service, server *net.TCPAddr, log io.Writer) {
	address := net.JoinHostPort(lo.Ternary(server.IP.IsUnspecified(), "localhost", server.IP.String()), strconv.Itoa(server.Port))
	hostname, _ := os.Hostname() // it only tells the servers of a cluster apart
	var token string
	err := client.Poll(ctx, func() (_ bool, err error) {
		token, err = devices.EnrollLocal(ctx, "Server "+hostname)
		return token != "", err
	})
	if err == nil {
		err = runner.Run(ctx, runner.Flags{Server: "http://" + address}.Config(token, log))
	}
	if err != nil && ctx.Err() == nil {
		slog.Error("the server's own runner stopped", "error", err)
	}
}
