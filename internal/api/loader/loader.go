// Package loader gathers the lookups of a list's rows into one query.
package loader

import (
	"context"
	"sync"
	"time"

	"github.com/vikstrous/dataloadgen"
)

const (
	gatherFor = 2 * time.Millisecond
	maxBatch  = 1000
)

type scopeKey struct{}

// Scope returns a context in which lookups are gathered and remembered. Without one, each is made alone.
func Scope(ctx context.Context) context.Context {
	return context.WithValue(ctx, scopeKey{}, &sync.Map{})
}

// One returns fetch's value for key, or the zero value when it has none. Calls with the same
// name share a batch and the first caller's fetch, so the name must cover all that fetch depends on.
func One[V any](ctx context.Context, name, key string, fetch func(ctx context.Context, keys []string) (map[string]V, error)) (V, error) {
	scope, ok := ctx.Value(scopeKey{}).(*sync.Map)
	if !ok {
		found, err := fetch(ctx, []string{key})
		return found[key], err
	}
	loader, ok := scope.Load(name)
	if !ok {
		loader, _ = scope.LoadOrStore(name, dataloadgen.NewLoader(func(ctx context.Context, keys []string) ([]V, []error) {
			defer TakeTurn(ctx)()
			found, err := fetch(ctx, keys)
			values, errs := make([]V, len(keys)), make([]error, len(keys))
			for i, k := range keys {
				values[i], errs[i] = found[k], err
			}
			return values, errs
		}, dataloadgen.WithWait(gatherFor), dataloadgen.WithBatchCapacity(maxBatch)))
	}
	defer standAside(ctx)()
	return loader.(*dataloadgen.Loader[string, V]).Load(ctx, key)
}

// Many returns those of fetch's rows whose keyOf is key, in fetch's order.
func Many[V any](ctx context.Context, name, key string, keyOf func(V) string, fetch func(ctx context.Context, keys []string) ([]V, error)) ([]V, error) {
	return One(ctx, name, key, func(ctx context.Context, keys []string) (map[string][]V, error) {
		rows, err := fetch(ctx, keys)
		groups := make(map[string][]V, len(keys))
		for _, row := range rows {
			groups[keyOf(row)] = append(groups[keyOf(row)], row)
		}
		return groups, err
	})
}

// Row returns the one of fetch's rows whose keyOf is key, or the zero value. An empty key asks nothing.
func Row[V any](ctx context.Context, name, key string, keyOf func(V) string, fetch func(ctx context.Context, keys []string) ([]V, error)) (row V, err error) {
	if key == "" {
		return row, nil
	}
	rows, err := Many(ctx, name, key, keyOf, fetch)
	if len(rows) > 0 {
		row = rows[0]
	}
	return row, err
}
