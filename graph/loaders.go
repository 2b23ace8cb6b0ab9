package graph

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"

	"belfry/ent"
	"belfry/ent/user"
	"belfry/internal/access"
	"belfry/internal/access/ownable"
	"belfry/internal/api"
	"belfry/internal/api/loader"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/run"
)

// maxRecentRuns is the most runs in Schedule.recentRuns.
const maxRecentRuns = 30

// loadOwner returns the user who owns a thing. What has no owner is the first admin's.
func (r *Resolver) loadOwner(ctx context.Context, ownerID string) (*ent.User, error) {
	return loader.One(access.System(ctx), "owners", ownerID, func(ctx context.Context, ids []string) (map[string]*ent.User, error) {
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
	return loader.Row(ctx, "schedules", id, func(s *ent.Schedule) string { return s.ID }, r.Schedules.Find)
}

func (r *Resolver) loadInstances(ctx context.Context) (int, error) {
	return loader.One(ctx, "instances", "", func(ctx context.Context, _ []string) (map[string]int, error) {
		n, err := r.Schedules.Instances(ctx)
		return map[string]int{"": n}, err
	})
}

func (r *Resolver) loadTarget(ctx context.Context, s *ent.Schedule) (*api.ScheduleTarget, error) {
	name, err := loader.One(ctx, "names of "+string(s.TargetKind), s.TargetID, func(ctx context.Context, ids []string) (map[string]string, error) {
		return r.Schedules.TargetNames(ctx, s.TargetKind, ids)
	})
	return &api.ScheduleTarget{Kind: s.TargetKind, ID: s.TargetID, Name: api.NilIfZero(name), Config: r.Kinds.ShownConfig(s)}, err
}

func (r *Resolver) loadRecentRuns(ctx context.Context, scheduleID string, n int, started bool) ([]*ent.Run, error) {
	if n < 0 {
		return nil, apperr.Invalid("first", "must not be negative")
	}
	if n > maxRecentRuns {
		return nil, apperr.Limit("first", "a schedule shows at most %d recent runs; ask `runs` for more", maxRecentRuns)
	}
	detail := runDetail(ctx)
	return loader.Many(ctx, fmt.Sprint("recent runs ", n, started, detail), scheduleID, func(r *ent.Run) string { return r.ScheduleID },
		func(ctx context.Context, ids []string) ([]*ent.Run, error) {
			return r.Runs.Recent(ctx, ids, n, started, detail)
		})
}

// pageOfRuns reads a page of the history with the columns that the present field asks for.
func (r *Resolver) pageOfRuns(ctx context.Context, first *int, after *string, filter *api.RunFilter) (*api.RunPage, error) {
	page, err := r.Runs.Page(ctx, first, after, filter, runDetail(ctx))
	if err != nil {
		return nil, err
	}
	if selects(graphql.GetFieldContext(ctx).Field.Selections, "event") {
		return page, run.EventsFit(page)
	}
	return page, nil
}

// runDetail reports whether the runs below the present field are asked for anything that needs their large columns.
func runDetail(ctx context.Context) run.Detail {
	return run.Detail(selects(graphql.GetFieldContext(ctx).Field.Selections, "result", "data", "dataText", "event", "renderedMessages", "figures"))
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

func (r *Resolver) loadModel(ctx context.Context, id string) (*ent.Model, error) {
	return loader.Row(ctx, "models", id, func(m *ent.Model) string { return m.ID }, r.Providers.FindModels)
}

func (r *Resolver) loadModelsOf(ctx context.Context, providerID string) ([]*ent.Model, error) {
	return loader.Many(ctx, "models of providers", providerID, func(m *ent.Model) string { return m.ProviderID }, r.Providers.ModelsOf)
}

// loadRunByID returns nil for a run that the viewer may not read.
func (r *Resolver) loadRunByID(ctx context.Context, id string) (*ent.Run, error) {
	detail := runDetail(ctx)
	return loader.Row(ctx, fmt.Sprint("runs by id ", detail), id, func(r *ent.Run) string { return r.ID },
		func(ctx context.Context, ids []string) ([]*ent.Run, error) {
			return r.Runs.Find(ctx, detail, 0, db.IDIn(ids))
		})
}

// withNames puts names in place of the ids that a field refers to. An id that someone typed into a text stays, as anyone could type any.
func (r *Resolver) withNames(ctx context.Context, field string, value *string) (*string, error) {
	if value == nil || !strings.HasSuffix(strings.TrimSuffix(field, "s"), "Id") {
		return value, nil
	}
	named, err := ownable.WithNames(ctx, r.DB.Conn, *value)
	return &named, err
}
