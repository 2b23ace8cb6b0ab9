package loader

import (
	"context"
	"sync"
)

type turnsKey struct{}

// InTurns returns a context whose resolvers and fetches run one at a time, as they must when they
// share a transaction. Lookups are still gathered: one that waits for its batch gives up its turn.
func InTurns(ctx context.Context) context.Context {
	return context.WithValue(ctx, turnsKey{}, &sync.Mutex{})
}

// TakeTurn waits for the caller's turn, if ctx has turns, and returns what ends it.
func TakeTurn(ctx context.Context) (end func()) {
	turn, ok := ctx.Value(turnsKey{}).(*sync.Mutex)
	if !ok {
		return func() {}
	}
	turn.Lock()
	return turn.Unlock
}

// standAside gives up the caller's turn, and returns what takes it again.
func standAside(ctx context.Context) (resume func()) {
	turn, ok := ctx.Value(turnsKey{}).(*sync.Mutex)
	if !ok {
		return func() {}
	}
	turn.Unlock()
	return turn.Lock
}
