package jobs

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// riverLog passes on River's warnings and errors, each at most every few seconds: while the database is away it repeats them many times a second.
type riverLog struct {
	slog.Handler
	messages *sync.Map
}

func (l riverLog) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && l.Handler.Enabled(ctx, level)
}

func (l riverLog) Handle(ctx context.Context, record slog.Record) (err error) {
	pace, _ := l.messages.LoadOrStore(record.Message, &rate.Sometimes{Interval: 5 * time.Second})
	pace.(*rate.Sometimes).Do(func() { err = l.Handler.Handle(ctx, record) })
	return err
}
