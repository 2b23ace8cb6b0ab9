package db

import (
	"context"
	"errors"
	"runtime"
	"time"

	"github.com/samber/lo"
)

// maxRound bounds one round, since on SQLite a tick waits behind its transaction.
const maxRound = 200

// round is the callers of one key who are served together.
type round struct {
	items []any
	begun bool
	done  chan struct{}
}

var errRoundBroke = errors.New("the work that was shared with other callers broke off")

// together does the work of several callers at once. Callers with the same key gather in a round while the round
// before theirs is still working. The first caller of a round then calls work with the items of all, and the others wait for it.
// So a caller alone waits for nothing, and the busier the key, the larger its rounds.
func together[T any](d *DB, key string, item T, work func(items []T)) {
	d.mu.Lock()
	before := d.rounds[key]
	if before != nil && !before.begun && len(before.items) < maxRound {
		before.items = append(before.items, item)
		d.mu.Unlock()
		<-before.done
		return
	}
	mine := &round{items: []any{item}, done: make(chan struct{})}
	d.rounds[key] = mine
	d.mu.Unlock()
	defer func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		close(mine.done)
		if d.rounds[key] == mine {
			delete(d.rounds, key)
		}
	}()
	if before != nil {
		<-before.done
	}
	runtime.Gosched() // lets callers that are ready join this round
	d.mu.Lock()
	mine.begun = true
	d.mu.Unlock()
	items := make([]T, len(mine.items))
	for i, joined := range mine.items {
		items[i] = joined.(T)
	}
	work(items)
}

// inTransaction reports whether the context carries a transaction of this database.
func (d *DB) inTransaction(ctx context.Context) bool {
	tx, ok := ctx.Value(txKey{}).(*Tx)
	return ok && tx.db == d
}

// Lasting is for work that must end even when its caller's time is up. On SQLite it has no deadline either,
// as the driver would start a goroutine for each statement.
func (d *DB) Lasting(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx = context.WithoutCancel(ctx)
	if d.Postgres() {
		return context.WithTimeout(ctx, time.Minute)
	}
	return ctx, func() {}
}

// Each reads one thing by its id, in one query with the other callers of the same key. The read begins after the call,
// so it is as fresh as the caller's own would be. The key must tell apart callers with different rights. They share
// the value, and must not change it.
func Each[V any](ctx context.Context, d *DB, key, id string, read func(ctx context.Context, ids []string) (map[string]V, error)) (V, error) {
	if d.inTransaction(ctx) {
		values, err := read(ctx, []string{id})
		return values[id], err
	}
	type request struct {
		id    string
		value V
		err   error
	}
	mine := &request{id: id, err: errRoundBroke}
	together(d, "read "+key, mine, func(requests []*request) {
		ctx, cancel := d.Lasting(ctx)
		defer cancel()
		values, err := read(ctx, lo.UniqMap(requests, func(w *request, _ int) string { return w.id }))
		for _, w := range requests {
			w.value, w.err = values[w.id], err
		}
	})
	return mine.value, mine.err
}

// Once is Each for a read that is the same for all callers of the key.
func Once[V any](ctx context.Context, d *DB, key string, read func(ctx context.Context) (V, error)) (V, error) {
	return Each(ctx, d, key, "", func(ctx context.Context, _ []string) (map[string]V, error) {
		value, err := read(ctx)
		return map[string]V{"": value}, err
	})
}

// Commit stores an item in one transaction with those of the other callers of the same key. If that transaction fails
// while the database is up, each item is stored alone, so that a bad one cannot harm the others. It goes on when ctx ends.
func Commit[T any](ctx context.Context, d *DB, key string, item T, store func(ctx context.Context, tx *Tx, items []T) error) error {
	ctx, cancel := d.Lasting(ctx)
	defer cancel()
	commit := func(items ...T) error {
		return d.Tx(ctx, func(tx *Tx) error {
			if err := tx.ByKey(ctx); err != nil {
				return err
			}
			return store(ctx, tx, items)
		})
	}
	if d.inTransaction(ctx) {
		return commit(item)
	}
	type entry struct {
		item  T
		err   error
		alone bool
	}
	mine := &entry{item: item, err: errRoundBroke}
	together(d, "commit "+key, mine, func(entries []*entry) {
		err := commit(lo.Map(entries, func(e *entry, _ int) T { return e.item })...)
		for _, e := range entries {
			e.err = err
			e.alone = err != nil && len(entries) > 1 && !Unavailable(err)
		}
	})
	if mine.alone {
		return commit(item)
	}
	return mine.err
}
