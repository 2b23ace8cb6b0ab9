package target

import (
	"context"

	"belfry/ent"
	"belfry/internal/apperr"
)

// BindID is Kind.Bind for a target that is a row. readable asks with the viewer's rights.
func BindID(ctx context.Context, field, id string, readable func(context.Context) (bool, error)) (Ref, error) {
	ok, err := readable(ctx)
	if err == nil && !ok {
		err = apperr.Invalid(field, "does not exist, or is not shared with you")
	}
	return Ref{ID: id}, err
}

// ScanNames is Kind.Names for the Scan of a query that selects id and name.
func ScanNames(ctx context.Context, scan func(context.Context, any) error) (map[string]string, error) {
	var rows []struct{ ID, Name string }
	err := scan(ctx, &rows)
	names := make(map[string]string, len(rows))
	for _, row := range rows {
		names[row.ID] = row.Name
	}
	return names, err
}

type pausedKey struct{}

// ForPaused marks the context in which the target of a paused schedule is bound.
func ForPaused(ctx context.Context) context.Context { return context.WithValue(ctx, pausedKey{}, true) }

// Paused reports whether Bind may accept a target that has nowhere to run yet, as an import's has not.
func Paused(ctx context.Context) bool { return ctx.Value(pausedKey{}) != nil }

// Unusable turns a refusal of a part of the set-up into a Failure. Other errors, and nil, pass unchanged.
func Unusable(err error, format string, args ...any) error {
	if apperr.As(err) != nil || ent.IsNotFound(err) {
		return Fail(InvalidConfig, format, args...)
	}
	return err
}
