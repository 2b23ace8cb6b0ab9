package loader

import (
	"context"
	"sync"
)

// Has reports whether fetch, which narrows a batch of keys, keeps key.
func Has(ctx context.Context, name, key string, fetch func(ctx context.Context, keys []string) ([]string, error)) (bool, error) {
	kept, err := Row(ctx, name, key, func(key string) string { return key }, fetch)
	return kept != "", err
}

// Once returns fetch's value, which all callers of one name share and must not change.
func Once[V any](ctx context.Context, name string, fetch func(ctx context.Context) (V, error)) (V, error) {
	return One(ctx, name, "", func(ctx context.Context, _ []string) (map[string]V, error) {
		value, err := fetch(ctx)
		return map[string]V{"": value}, err
	})
}

// Of is One for a fetch that works on the rows which the callers hold, and so need not read them again.
func Of[R, V any](ctx context.Context, name, key string, row R, fetch func(ctx context.Context, rows []R) (map[string]V, error)) (V, error) {
	held, err := Once(ctx, "rows for "+name, func(context.Context) (*sync.Map, error) { return &sync.Map{}, nil })
	if err != nil {
		return *new(V), err
	}
	held.Store(key, row)
	return One(ctx, name, key, func(ctx context.Context, keys []string) (map[string]V, error) {
		rows := make([]R, len(keys))
		for i, key := range keys {
			row, _ := held.Load(key)
			rows[i] = row.(R)
		}
		return fetch(ctx, rows)
	})
}
