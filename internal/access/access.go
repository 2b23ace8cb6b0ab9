// Package access says for whom a context acts, and answers questions about that viewer's rights.
package access

import (
	"context"
	"fmt"

	"belfry/ent"
	"belfry/ent/grant"
	"belfry/ent/rule"
	"belfry/ent/viewer"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/i18n"
)

// Viewer is the person for whom a request or a run acts.
type Viewer = rule.Viewer

type viewerKey struct{}

// As returns a context that acts with v's rights.
func As(ctx context.Context, v *Viewer) context.Context {
	return viewer.WithPolicy(context.WithValue(ctx, viewerKey{}, v), rule.Policy{Viewer: v})
}

// System returns a context to which no rule applies. It still knows its viewer, if it had one.
func System(ctx context.Context) context.Context { return viewer.WithPolicy(ctx, rule.System{}) }

// Writable returns a context whose queries see only the rows that its viewer may change.
func Writable(ctx context.Context) context.Context {
	p, ok := viewer.PolicyOf(ctx).(rule.Policy)
	if !ok {
		return ctx
	}
	p.Writable = true
	return viewer.WithPolicy(ctx, p)
}

// From returns the viewer, or nil.
func From(ctx context.Context) *Viewer {
	v, _ := ctx.Value(viewerKey{}).(*Viewer)
	return v
}

// User returns the viewer, and refuses an anonymous caller.
func User(ctx context.Context) (*Viewer, error) {
	if v := From(ctx); v != nil {
		return v, nil
	}
	return nil, apperr.Unauthenticated()
}

// Admin returns the viewer, and refuses anyone but an admin.
func Admin(ctx context.Context) (*Viewer, error) {
	v, err := User(ctx)
	if err == nil && !v.Admin {
		return nil, apperr.Forbidden("only an admin may do this")
	}
	return v, err
}

// Manages reports whether the viewer is this owner or an admin.
func Manages(ctx context.Context, ownerID string) bool {
	v := From(ctx)
	return v != nil && (v.Admin || v.ID == ownerID)
}

// SpeaksFor reports whether the viewer's edits need no approval from this owner. Those of a limited API token always need it,
// because a run has all of its owner's rights and the token does not.
func SpeaksFor(ctx context.Context, ownerID string) bool {
	return Manages(ctx, ownerID) && !From(ctx).Limited()
}

// ForRead gets a row by an ent client's Get, and calls it `what` when the viewer cannot see it.
func ForRead[T any](ctx context.Context, what string, get func(context.Context, string) (T, error), id string) (T, error) {
	row, err := get(ctx, db.Clean(id))
	if ent.IsNotFound(err) {
		err = apperr.NotFound(what)
	}
	return row, err
}

// ForWrite is ForRead for a row that is to change: one that the viewer may only read is forbidden.
func ForWrite[T any](ctx context.Context, what string, get func(context.Context, string) (T, error), id string) (T, error) {
	row, err := get(Writable(ctx), id)
	if !ent.IsNotFound(err) {
		return row, err
	}
	if _, err = ForRead(ctx, what, get, id); err == nil {
		err = apperr.Forbidden("you may read this %s, but not change it", i18n.Word(what))
	}
	return row, err
}

// MaySchedule refuses a viewer whose schedules must not run.
func MaySchedule(v *Viewer) error {
	switch {
	case v == nil:
		return apperr.Forbidden("the owner is disabled")
	case !v.Admin && (!v.Permissions.ScheduledTasks || v.Permissions.Schedules == grant.AccessNONE):
		return apperr.Forbidden("%s does not have the permission to run schedules", v.Name)
	}
	return nil
}

// Creator is MayCreate for a caller who needs the viewer.
func Creator(ctx context.Context, entity string) (*Viewer, error) {
	return From(ctx), MayCreate(ctx, entity)
}

// MayCreate refuses a caller who may not create an entity such as ent.TypeAgent. The rules ask the
// same of each new row; call it to refuse before costly work, or before creating as the system.
func MayCreate(ctx context.Context, entity string) error {
	v, err := User(ctx)
	if err != nil {
		return err
	}
	return v.MayCreate(entity)
}

// Rights returns a cache key, which is equal for two contexts that see the same rows.
func Rights(ctx context.Context) string {
	if p, ok := viewer.PolicyOf(ctx).(rule.Policy); ok && p.Viewer != nil {
		return fmt.Sprint(p.Viewer.Admin, p.Viewer.Principals, p.Viewer.Permissions, p.Viewer.Tag, p.Writable)
	}
	return fmt.Sprintf("%T", viewer.PolicyOf(ctx))
}

// Shared reads a row by an ent client's Get, once for all who ask for it with the same rights at the same time.
func Shared[T any](ctx context.Context, d *db.DB, get func(context.Context, string) (T, error), id string) (T, error) {
	return db.Once(ctx, d, fmt.Sprintf("%T %s %s", get, id, Rights(ctx)), func(ctx context.Context) (T, error) { return get(ctx, id) })
}
