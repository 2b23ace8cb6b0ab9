package viewer

import (
	"context"

	"entgo.io/ent"
)

// Redactor is a policy that also blanks parts of the rows that it lets through.
type Redactor interface {
	Redact(ctx context.Context, q ent.Query, rows ent.Value) error
}

// Redaction hands the result of each query to the context's policy, if that is a Redactor.
func Redaction() ent.Interceptor {
	return ent.InterceptFunc(func(next ent.Querier) ent.Querier {
		return ent.QuerierFunc(func(ctx context.Context, q ent.Query) (ent.Value, error) {
			rows, err := next.Query(ctx, q)
			if r, ok := PolicyOf(ctx).(Redactor); ok && err == nil {
				err = r.Redact(ctx, q, rows)
			}
			return rows, err
		})
	})
}
