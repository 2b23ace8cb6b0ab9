package db

import (
	"context"
	"log/slog"
	"time"
)

// InsistEvery is the time between two tries of Insist.
const InsistEvery = 250 * time.Millisecond

// Insist is Tx for something that exists nowhere else, such as a refresh token that a provider has just replaced. While the database
// is unavailable it tries again. When ctx ends the caller goes on, and the tries go on too, until the database is closed.
func (d *DB) Insist(ctx context.Context, fn func(ctx context.Context, tx *Tx) error) error {
	done := make(chan error, 1)
	go func() {
		lasting := context.WithoutCancel(ctx)
		try := func() error { return d.Tx(lasting, func(tx *Tx) error { return fn(lasting, tx) }) }
		err := try()
		if Unavailable(err) {
			slog.WarnContext(lasting, "a write waits for the database, and is lost if Belfry stops before", "error", err)
		}
		for Unavailable(err) {
			time.Sleep(InsistEvery)
			err = try()
		}
		done <- err
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}
