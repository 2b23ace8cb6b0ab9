package fleet

import (
	"context"

	"belfry/ent"
	"belfry/internal/access"
	"belfry/internal/apperr"
)

const maxDescription = 2000

// IsPoolAdmin reports whether the viewer is an admin or the owner of a pool.
func IsPoolAdmin(ctx context.Context, c *ent.Client) (bool, error) {
	viewer, err := access.User(ctx)
	if err != nil || viewer.Admin {
		return err == nil, err
	}
	return c.Pool.Query().Exist(access.Writable(ctx))
}

// PoolAdmin returns the viewer, and refuses one who is neither an admin nor the owner of a pool.
func PoolAdmin(ctx context.Context, c *ent.Client) (*access.Viewer, error) {
	is, err := IsPoolAdmin(ctx, c)
	if err == nil && !is {
		err = apperr.Forbidden("only an admin or the owner of a pool may do this")
	}
	return access.From(ctx), err
}

// CheckLabels returns the name as it is to be stored.
func CheckLabels(name, description string) (string, error) {
	name, err := apperr.Name("name", name)
	if err != nil {
		return "", err
	}
	return name, apperr.Text("description", description, maxDescription)
}

// UniquelyNamed explains the one constraint that a checked row can still break.
func UniquelyNamed[T any](row *T, err error) (*T, error) {
	if ent.IsConstraintError(err) {
		return nil, apperr.Invalid("name", "is taken")
	}
	return row, err
}
