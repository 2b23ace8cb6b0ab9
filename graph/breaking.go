package graph

import (
	"cmp"
	"context"

	"github.com/99designs/gqlgen/graphql"

	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
)

// refuseBreaking lets a request ask, with the extension refuseBreaking, that a mutation be refused if a schedule would no longer run.
// After any mutation it has the schedules checked again.
func (r *Resolver) refuseBreaking(ctx context.Context, next graphql.Resolver) (any, error) {
	field := graphql.GetFieldContext(ctx)
	if err := withinLimits(ctx, field); err != nil {
		return nil, err
	}
	if field.Object != "Mutation" {
		return next(ctx)
	}
	defer r.Recheck()
	if graphql.GetOperationContext(ctx).Extensions["refuseBreaking"] != true {
		return next(ctx)
	}
	changed, _ := cmp.Or(field.Args["id"], field.Args["resourceId"]).(string)
	change, err := r.Schedules.Foresee(ctx, changed)
	if err != nil {
		return nil, err
	}
	return next(db.WithRider(ctx, func(tx *db.Tx, _ any) error {
		total, named, err := r.Schedules.Breaks(ctx, tx, change)
		if total > 0 {
			return &breaking{apperr.Conflict("this would keep schedules from running (%d)", total), total, named}
		}
		return err
	}))
}

type breaking struct {
	error
	total int
	named []*api.BrokenSchedule
}

func (b *breaking) Unwrap() error { return b.error }

// extension is what the error has as extensions.breaks.
func (b *breaking) extension(ctx context.Context) map[string]any {
	var schedules []map[string]string
	for _, s := range b.named {
		schedules = append(schedules, map[string]string{"id": s.ID, "name": s.Name, "reason": worded(ctx, s.Reason)})
	}
	return map[string]any{"total": b.total, "schedules": schedules}
}

// revisionOf is the directive of the fields that are bound to an id, and give the revision of what has it.
func (r *Resolver) revisionOf(ctx context.Context, obj any, next graphql.Resolver) (any, error) {
	id, err := next(ctx)
	if err != nil {
		return nil, err
	}
	_, ofGrants := obj.(*api.Sharing)
	return r.Audit.Revision(ctx, id.(string), ofGrants)
}
