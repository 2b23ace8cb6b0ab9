package api

// Or returns an optional input's value, or fallback when it was left out.
func Or[T any](value *T, fallback T) T {
	if value == nil {
		return fallback
	}
	return *value
}

// NilIfZero makes an optional answer of a value whose zero means none.
func NilIfZero[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}
