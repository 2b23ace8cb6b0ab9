package db

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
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

// together calls work with the item, and with those of all who come for the same key before it begins, which is once
// the round before has ended. So a caller alone waits for nothing, and the busier the key, the larger its rounds.
// The first caller's work serves them all.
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
		if close(mine.done); d.rounds[key] == mine {
			delete(d.rounds, key)
		}
	}()
	if before != nil {
		<-before.done
	}
	runtime.Gosched() // lets those join who are ready to
	d.mu.Lock()
	mine.begun = true
	d.mu.Unlock()
	items := make([]T, len(mine.items))
	for i, joined := range mine.items {
		items[i] = joined.(T)
	}
	work(items)
}

func (d *DB) joined(ctx context.Context) bool {
	tx, ok := ctx.Value(txKey{}).(*Tx)
	return ok && tx.db == d
}

// Lasting is for work that must end even when its caller's time is up. On SQLite it has no deadline either,
// as the driver would start a goroutine for each statement.
func (d *DB) Lasting(ctx context.Context) (context.Context, context.CancelFunc) {
	if ctx = context.WithoutCancel(ctx); d.Postgres() {
		return context.WithTimeout(ctx, time.Minute)
	}
	return ctx, func() {}
}

// Each reads one thing by its id, in one query with the other callers of the same key. The read begins after the call,
// so it is as fresh as the caller's own would be. The key must tell apart callers with different rights. They share
// the value, and must not change it.
func Each[V any](ctx context.Context, d *DB, key, id string, read func(ctx context.Context, ids []string) (map[string]V, error)) (V, error) {
	if d.joined(ctx) {
		values, err := read(ctx, []string{id})
		return values[id], err
	}
	type wish struct {
		id    string
		value V
		err   error
	}
	mine := &wish{id: id, err: errRoundBroke}
	together(d, "read "+key, mine, func(wishes []*wish) {
		ctx, cancel := d.Lasting(ctx)
		defer cancel()
		values, err := read(ctx, lo.UniqMap(wishes, func(w *wish, _ int) string { return w.id }))
		for _, w := range wishes {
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

// Commit stores an item in one transaction with those of the other callers of the same key. When that fails through
// a fault of its own, each is stored alone, so that one cannot harm the others. It outlasts ctx.
func Commit[T any](ctx context.Context, d *DB, key string, item T, store func(ctx context.Context, tx *Tx, items []T) error) error {
	ctx, cancel := d.Lasting(ctx)
	defer cancel()
	commit := func(items ...T) error {
		return d.Tx(ctx, func(tx *Tx) error { return cmp.Or(tx.ByKey(ctx), store(ctx, tx, items)) })
	}
	if d.joined(ctx) {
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
			e.err, e.alone = err, err != nil && len(entries) > 1 && !Unavailable(err)
		}
	})
	if mine.alone {
		return commit(item)
	}
	return mine.err
}

// Batch is a kind of row that a transaction gathers, and stores in one statement before it commits.
type Batch[T any] struct {
	// Rank orders the batches of a transaction: parents have the lower.
	Rank int
	// Last keeps it back until the commit, for rows that every transaction wants, and so none should lock for long.
	Last  bool
	Store func(ctx context.Context, tx *Tx, items []T) error
}

type gathering struct {
	batch any
	rank  int
	last  bool
	items any
	store func(ctx context.Context) error
}

// Add gathers an item. The transaction's own queries see it only after Flush.
func (b *Batch[T]) Add(tx *Tx, item T) {
	at := slices.IndexFunc(tx.gathered, func(g gathering) bool { return g.batch == b })
	if at < 0 {
		items := new([]T)
		at, tx.gathered = len(tx.gathered), append(tx.gathered, gathering{b, b.Rank, b.Last, items, func(ctx context.Context) error { return b.Store(ctx, tx, *items) }})
	}
	items := tx.gathered[at].items.(*[]T)
	*items = append(*items, item)
}

// Flush stores what the transaction has gathered, but for the batches that come last.
func (tx *Tx) Flush(ctx context.Context) error { return tx.flush(ctx, false) }

// FlushAll stores those too.
func (tx *Tx) FlushAll(ctx context.Context) error { return tx.flush(ctx, true) }

func (tx *Tx) flush(ctx context.Context, all bool) error {
	gathered, kept := lo.FilterReject(tx.gathered, func(g gathering, _ int) bool { return all || !g.last })
	tx.gathered = kept
	slices.SortStableFunc(gathered, func(a, b gathering) int { return a.rank - b.rank })
	for _, g := range gathered {
		if err := g.store(ctx); err != nil {
			return err
		}
	}
	return nil
}
