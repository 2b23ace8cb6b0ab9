package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"

	"belfry/internal/app"
	"belfry/internal/config/version"
)

type serveCommand struct{}

func (serveCommand) Run(ctx context.Context, console *Console) (err error) {
	settings, err := console.settings()
	if err != nil {
		return err
	}
	for _, warning := range settings.Warnings() {
		slog.Warn(warning)
	}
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
	return a.Serve(ctx, listener, func() {
		slog.Info("Belfry is ready", "url", settings.PublicURL, "listen", settings.Listen, "version", version.String())
		if link != "" {
			_, _ = fmt.Fprintf(console.Out, "\nOpen this link within 30 minutes to create the first admin:\n\n  %s\n\n", link)
		}
	})
}
