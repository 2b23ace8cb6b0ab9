package schedule

import (
	"context"
	"slices"
	"strings"
	"time"

	"entgo.io/ent/dialect"
	"entgo.io/ent/dialect/sql"
	"entgo.io/ent/dialect/sql/sqljson"

	"belfry/ent"
	"belfry/ent/predicate"
	entrun "belfry/ent/run"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/run"
)

// Predicate narrows a query of schedules.
type Predicate = predicate.Schedule

// maxSearch is the longest search, in characters.
const maxSearch = 500

// Find returns those of the schedules that exist and that the viewer may read.
func (s *Service) Find(ctx context.Context, ids []string) ([]*ent.Schedule, error) {
	rows, err := s.db.Read.Schedule.Query().Where(db.IDIn(ids)).All(ctx)
	for _, row := range rows {
		// Each part of an audience reads its schedule, and so does each of their deliveries.
		row.AudienceRows = s.db.Intern(row.ID, row.AudienceRows)
	}
	return rows, err
}

// Editable says which of the schedules the viewer may change.
func (s *Service) Editable(ctx context.Context, ids []string) (map[string]bool, error) {
	found, err := s.db.Read.Schedule.Query().Where(db.IDIn(ids)).IDs(access.Writable(ctx))
	editable := make(map[string]bool, len(found))
	for _, id := range found {
		editable[id] = true
	}
	return editable, err
}

// Matching returns the conditions of a filter, which may be nil.
func (s *Service) Matching(ctx context.Context, f *api.ScheduleFilter) ([]Predicate, error) {
	if f == nil {
		return nil, nil
	}
	search := strings.ToLower(strings.TrimSpace(api.Or(f.Search, "")))
	if err := apperr.Text("filter.search", search, maxSearch); err != nil {
		return nil, err
	}
	now := time.Now()
	var match []Predicate
	when := func(given bool, p Predicate) {
		if given {
			match = append(match, p)
		}
	}
	if search != "" {
		found, err := s.searching(ctx, search)
		match = append(match, found)
		if err != nil {
			return nil, err
		}
	}
	when(len(f.States) > 0, entschedule.StateIn(f.States...))
	when(len(f.Sources) > 0, fromSources(f.Sources))
	when(f.OwnerID != nil, entschedule.OwnerID(api.Or(f.OwnerID, "")))
	when(f.TargetID != nil, entschedule.TargetID(api.Or(f.TargetID, "")))
	when(f.Ids != nil, db.IDIn(f.Ids))
	when(f.Tag != nil, func(q *sql.Selector) { q.Where(sqljson.ValueContains(entschedule.FieldTags, *f.Tag)) })
	when(api.Or(f.Alarm, false), inAlarm)
	when(api.Or(f.Running, false), withRun(run.Running()))
	when(api.Or(f.Failed24h, false), withRun(run.FailedLately(now)))
	when(api.Or(f.Overdue, false), withRun(run.Overdue(now)))
	if f.NotRunnable == nil && api.Or(f.Infrastructure, true) {
		return match, nil
	}
	broken, err := s.notRunnable(ctx, now)
	if err != nil {
		return nil, err
	}
	when(api.Or(f.NotRunnable, false), broken)
	when(!api.Or(f.NotRunnable, true), entschedule.Not(broken))
	if !api.Or(f.Infrastructure, true) {
		hidden, err := s.db.Read.Schedule.Query().Where(entschedule.SourceEQ(entschedule.SourceSYSTEM),
			entschedule.StateNEQ(entschedule.StateDEAD_LETTER), entschedule.FailureStreak(0), entschedule.Not(broken)).IDs(ctx)
		return append(match, entschedule.IDNotIn(hidden...)), err
	}
	return match, nil
}

// fromSources matches the schedules of some sources. Nearly all are users', so a set with that source is put as
// what it leaves out: SQLite would otherwise read them all through the index on source, and sort them for one page.
func fromSources(sources []entschedule.Source) Predicate {
	if !slices.Contains(sources, entschedule.SourceUSER) {
		return entschedule.SourceIn(sources...)
	}
	others := []entschedule.Source{entschedule.SourceAGENT, entschedule.SourceSYSTEM}
	return entschedule.SourceNotIn(slices.DeleteFunc(others, func(s entschedule.Source) bool { return slices.Contains(sources, s) })...)
}

// containing matches text as it is: no character of a search is a wildcard.
func containing(text string) Predicate {
	return func(q *sql.Selector) {
		function := "instr("
		if q.Dialect() == dialect.Postgres {
			function = "strpos("
		}
		q.Where(sql.P(func(b *sql.Builder) {
			b.WriteString(function + q.C(entschedule.FieldSearchText) + ", ").Arg(text).WriteString(") > 0")
		}))
	}
}

// withRun matches the schedules that have a run that matches.
func withRun(match run.Predicate) Predicate {
	return func(q *sql.Selector) {
		runs := sql.Dialect(q.Dialect()).Select(entrun.FieldScheduleID).From(sql.Table(entrun.Table))
		match(runs)
		q.Where(sql.In(q.C(entschedule.FieldID), runs))
	}
}

// Page returns a page of the schedules that the viewer may read.
func (s *Service) Page(ctx context.Context, first *int, after *string, filter *api.ScheduleFilter, order *api.ScheduleOrder) (*api.SchedulePage, error) {
	size, err := api.PageSize(first)
	if err != nil {
		return nil, err
	}
	match, err := s.Matching(ctx, filter)
	if err != nil {
		return nil, err
	}
	cursor, err := api.ParseCursor(after, 2)
	if err != nil {
		return nil, err
	}
	q := s.db.Read.Schedule.Query().Where(match...).Limit(size + 1)
	key := func(*ent.Schedule) string { return "" }
	switch api.Or(order, api.ScheduleOrderCreated) {
	case api.ScheduleOrderCreated:
		q.Order(ent.Desc(entschedule.FieldID))
		if cursor != nil {
			q.Where(entschedule.IDLT(cursor[1]))
		}
	case api.ScheduleOrderName:
		key = func(row *ent.Schedule) string { return row.SortName }
		q.Order(ent.Asc(entschedule.FieldSortName, entschedule.FieldID))
		if cursor != nil {
			q.Where(entschedule.SortNameGTE(cursor[0]), entschedule.Or(entschedule.SortNameGT(cursor[0]), entschedule.IDGT(cursor[1])))
		}
	case api.ScheduleOrderUpdated:
		key = func(row *ent.Schedule) string { return row.UpdatedAt.Format(time.RFC3339Nano) }
		q.Order(ent.Desc(entschedule.FieldUpdatedAt, entschedule.FieldID))
		if cursor != nil {
			at, err := time.Parse(time.RFC3339Nano, cursor[0])
			if err != nil {
				return nil, api.ErrCursor
			}
			q.Where(entschedule.UpdatedAtLTE(at), entschedule.Or(entschedule.UpdatedAtLT(at), entschedule.IDLT(cursor[1])))
		}
	}
	rows, err := q.All(ctx)
	page := &api.SchedulePage{Count: func(ctx context.Context) (int, error) { return s.count(ctx, filter, match) }}
	if cursor == nil && len(rows) <= size {
		// A search that finds little has read every schedule once already.
		page.Count = func(context.Context) (int, error) { return len(rows), nil }
	}
	page.Nodes, page.PageInfo = api.Paginate(rows, size, func(row *ent.Schedule) string { return api.Cursor(key(row), row.ID) })
	return page, err
}

// Tags returns the tags of the schedules that the viewer may read.
func (s *Service) Tags(ctx context.Context) ([]string, error) {
	var sets []struct {
		Tags []string `json:"tags"`
	}
	err := s.db.Read.Schedule.Query().Unique(true).Select(entschedule.FieldTags).Scan(ctx, &sets)
	var tags []string
	for _, set := range sets {
		tags = append(tags, set.Tags...)
	}
	slices.Sort(tags)
	tags = slices.Compact(tags)
	return tags[:min(len(tags), api.MaxPage)], err
}
