// Package viewer connects ent's privacy layer to the rules of whoever a context acts for.
// It exists apart from ent/rule so that the schema does not import generated code.
package viewer

import (
	"context"

	"entgo.io/ent"

	"belfry/internal/apperr"
)

type policyKey struct{}

// WithPolicy returns a context whose queries and writes are judged by p.
func WithPolicy(ctx context.Context, p ent.Policy) context.Context {
	return context.WithValue(ctx, policyKey{}, p)
}

// PolicyOf returns the context's policy, or nil.
func PolicyOf(ctx context.Context) ent.Policy {
	p, _ := ctx.Value(policyKey{}).(ent.Policy)
	return p
}

// Policy is the policy of every entity. It defers to the context's, and denies when there is none.
type Policy struct{}

// EvalQuery implements ent.Policy.
func (Policy) EvalQuery(ctx context.Context, q ent.Query) error {
	if p := PolicyOf(ctx); p != nil {
		return p.EvalQuery(ctx, q)
	}
	return apperr.Unauthenticated()
}

// EvalMutation implements ent.Policy.
func (Policy) EvalMutation(ctx context.Context, m ent.Mutation) error {
	if p := PolicyOf(ctx); p != nil {
		return p.EvalMutation(ctx, m)
	}
	return apperr.Unauthenticated()
}
