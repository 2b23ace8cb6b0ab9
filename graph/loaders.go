package graph

import (
	"context"
	"fmt"
	"slices"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"

	"belfry/ent"
	"belfry/ent/user"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/load"
	"belfry/internal/run"
)

// maxRecentRuns is the most runs in Schedule.recentRuns.
const maxRecentRuns = 30

// orNil makes null of a row that does not exist, or that the viewer may not read.
func orNil[T any](row *T, err error) (*T, error) { return row, ent.MaskNotFound(err) }

// loadOwner returns the user who owns a thing. What has no owner is the first admin's.
func (r *Resolver) loadOwner(ctx context.Context, ownerID string) (*ent.User, error) {
	return load.One(access.System(ctx), "owners", ownerID, func(ctx context.Context, ids []string) (map[string]*ent.User, error) {
		users, err := r.DB.Read.User.Query().Where(user.IDIn(ids...)).All(ctx)
		byID := make(map[string]*ent.User, len(users))
		for _, u := range users {
			byID[u.ID] = u
		}
		if err == nil && slices.Contains(ids, "") {
			byID[""], err = r.DB.Read.User.Query().Order(ent.Desc(user.FieldAdmin), ent.Asc(user.FieldID)).First(ctx)
		}
		return byID, err
	})
}

// loadSchedule returns nil for a schedule that the viewer may not read.
func (r *Resolver) loadSchedule(ctx context.Context, id string) (*ent.Schedule, error) {
	return load.Row(ctx, "schedules", id, func(s *ent.Schedule) string { return s.ID }, r.Schedules.Find)
}

func (r *Resolver) loadInstances(ctx context.Context) (int, error) {
	return load.One(ctx, "instances", "", func(ctx context.Context, _ []string) (map[string]int, error) {
		n, err := r.Schedules.Instances(ctx)
		return map[string]int{"": n}, err
	})
}

func (r *Resolver) loadTarget(ctx context.Context, s *ent.Schedule) (*api.ScheduleTarget, error) {
	name, err := load.One(ctx, "names of "+string(s.TargetKind), s.TargetID, func(ctx context.Context, ids []string) (map[string]string, error) {
		return r.Schedules.TargetNames(ctx, s.TargetKind, ids)
	})
	return &api.ScheduleTarget{Kind: s.TargetKind, ID: s.TargetID, Name: api.NilIfZero(name), Config: s.TargetConfig}, err
}

func (r *Resolver) loadRecentRuns(ctx context.Context, scheduleID string, n int, started bool) ([]*ent.Run, error) {
	if n < 0 {
		return nil, apperr.Invalid("first", "must not be negative")
	}
	if n > maxRecentRuns {
		return nil, apperr.Limit("first", "a schedule shows at most %d recent runs; ask `runs` for more", maxRecentRuns)
	}
	detail := runDetail(ctx)
	return load.Many(ctx, fmt.Sprint("recent runs ", n, started, detail), scheduleID, func(r *ent.Run) string { return r.ScheduleID },
		func(ctx context.Context, ids []string) ([]*ent.Run, error) {
			return r.Runs.Recent(ctx, ids, n, started, detail)
		})
}

// runDetail reports whether the runs below the present field are asked for anything that needs their large columns.
func runDetail(ctx context.Context) run.Detail {
	return run.Detail(selects(graphql.GetFieldContext(ctx).Field.Selections, "result", "data", "event", "resultDiff", "renderedMessages"))
}

// selects reports whether a selection has one of the fields, directly or under `nodes`.
func selects(set ast.SelectionSet, names ...string) bool {
	return slices.ContainsFunc(set, func(selection ast.Selection) bool {
		switch s := selection.(type) {
		case *ast.Field:
			return slices.Contains(names, s.Name) || (s.Name == "nodes" && selects(s.SelectionSet, names...))
		case *ast.InlineFragment:
			return selects(s.SelectionSet, names...)
		case *ast.FragmentSpread:
			return selects(s.Definition.SelectionSet, names...)
		}
		return false
	})
}
