package loader

import "context"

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
