package db

import (
	"context"
	"slices"

	"github.com/samber/lo"
)

// Batch is a kind of row that a transaction gathers, and stores in one statement before it commits.
type Batch[T any] struct {
	// Rank orders the batches of a transaction. Rows that others refer to need a lower rank than those.
	Rank int
	// Last holds it back until just before the commit. That keeps the lock short on rows that many transactions change.
	Last  bool
	Store func(ctx context.Context, tx *Tx, items []T) error
}

// gathering is what one transaction has gathered for one Batch.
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
		store := func(ctx context.Context) error { return b.Store(ctx, tx, *items) }
		at = len(tx.gathered)
		tx.gathered = append(tx.gathered, gathering{batch: b, rank: b.Rank, last: b.Last, items: items, store: store})
	}
	items := tx.gathered[at].items.(*[]T)
	*items = append(*items, item)
}

// Flush stores what the transaction has gathered, except for the batches that are marked Last.
func (tx *Tx) Flush(ctx context.Context) error { return tx.flush(ctx, false) }

// FlushAll stores all that the transaction has gathered.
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
