package run

import (
	"context"
	"time"

	"entgo.io/ent/dialect"
	"entgo.io/ent/dialect/sql"
	"entgo.io/ent/dialect/sql/sqljson"

	"belfry/ent"
	"belfry/ent/predicate"
	entrun "belfry/ent/run"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/db"
)

// Predicate narrows a query of runs.
type Predicate = predicate.Run

// OverdueAfter is how long past its time a run may wait before it counts as overdue.
const OverdueAfter = time.Minute

// brief is every column but those that can hold megabytes.
var brief = without(entrun.Columns, entrun.FieldResult, entrun.FieldData, entrun.FieldEvent, entrun.FieldFigures)

// Detail says whether to read the columns result, data, event and figures.
type Detail bool

// Find returns the runs that match and that the viewer may read, the latest first; limit 0 is all.
func (s *Service) Find(ctx context.Context, detail Detail, limit int, match ...Predicate) ([]*ent.Run, error) {
	q := s.db.Read.Run.Query().Where(match...).Order(ent.Desc(entrun.FieldScheduledAt, entrun.FieldID))
	if limit > 0 {
		q.Limit(limit)
	}
	if !detail {
		return q.Select(brief...).All(ctx)
	}
	ids, err := q.Clone().IDs(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.db.FitsPage(ctx, entrun.Table, entrun.FieldResult, ids); err != nil {
		return nil, err
	}
	return q.All(ctx)
}

// Page returns a page of the history.
func (s *Service) Page(ctx context.Context, first *int, after *string, filter *api.RunFilter, detail Detail) (*api.RunPage, error) {
	size, err := api.PageSize(first)
	if err != nil {
		return nil, err
	}
	match, err := s.listed(ctx, filter)
	if err != nil {
		return nil, err
	}
	if viewer := access.From(ctx); viewer != nil && !viewer.Admin && (filter == nil || filter.ScheduleID == nil) {
		// After a transfer, private runs stay with their former owner, who may no longer be able to read their schedule.
		match = append(match, entrun.PrivateToNEQ(viewer.ID))
	}
	page := &api.RunPage{Count: s.db.Read.Run.Query().Where(match...).Count}
	cursor, err := api.ParseCursor(after, 2)
	if err != nil {
		return nil, err
	}
	if cursor != nil {
		at, err := time.Parse(time.RFC3339Nano, cursor[0])
		if err != nil {
			return nil, api.ErrCursor
		}
		match = append(match, entrun.ScheduledAtLTE(at), entrun.Or(entrun.ScheduledAtLT(at), entrun.IDLT(cursor[1])))
	}
	rows, err := s.Find(ctx, detail, size+1, match...)
	page.Nodes, page.PageInfo = api.Paginate(rows, size, func(r *ent.Run) string {
		return api.Cursor(r.ScheduledAt.Format(time.RFC3339Nano), r.ID)
	})
	return page, err
}

// EventsFit refuses a page whose events are too much to send. Parts share theirs in memory, but an answer has it once for each.
func EventsFit(page *api.RunPage) error {
	size := 0
	for _, r := range page.Nodes {
		size += len(r.Event)
	}
	return db.FitsPage(entrun.Table, size)
}

// Matching returns the conditions of a filter, which may be nil.
func Matching(f *api.RunFilter) []Predicate {
	var match []Predicate
	if f == nil {
		return nil
	}
	if f.ScheduleID != nil {
		match = append(match, entrun.ScheduleID(*f.ScheduleID))
	}
	if len(f.Statuses) > 0 {
		match = append(match, entrun.StatusIn(f.Statuses...))
	}
	if f.From != nil {
		match = append(match, entrun.ScheduledAtGTE(*f.From))
	}
	if f.To != nil {
		match = append(match, entrun.ScheduledAtLTE(*f.To))
	}
	if api.Or(f.Due, false) {
		match = append(match, entrun.ScheduledAtLTE(time.Now()))
	}
	return match
}

// Running matches the runs under way.
func Running() Predicate { return entrun.StatusEQ(entrun.StatusRUNNING) }

// Going matches the runs that have started and not ended. It has literals in place of parameters, so that partial indexes apply.
func Going() Predicate {
	return func(s *sql.Selector) {
		s.Where(sql.ExprP(s.C("finished_at") + " IS NULL AND " + s.C("attempts") + " > 0"))
	}
}

// Alarming matches the runs that raised an alarm or reminded of one. It is written as its partial index is.
func Alarming() Predicate {
	return func(s *sql.Selector) { s.Where(sql.ExprP(s.C(entrun.FieldAlarm))) }
}

// NotAside matches the runs that have not LookedAside.
func NotAside() Predicate {
	return func(s *sql.Selector) { s.Where(sql.Not(sqljson.HasKey(entrun.FieldMeta, sqljson.Path("aside")))) }
}

// FailedLately matches the runs that failed in the 24 hours before now.
func FailedLately(now time.Time) Predicate {
	return entrun.And(
		func(s *sql.Selector) {
			failed := s.C("status") + " = 'FAILED'"
			if s.Dialect() == dialect.SQLite {
				failed = "likely(" + failed + ")" // or it would read every failure there is
			}
			s.Where(sql.ExprP(failed))
		},
		entrun.FinishedAtGT(now.Add(-24*time.Hour)),
	)
}

// Overdue matches the runs that should have started a while ago, here or on a device. A run for a past moment,
// such as a backfill, is overdue only once it has waited that long since it was created.
func Overdue(now time.Time) Predicate {
	limit := now.Add(-OverdueAfter)
	return entrun.And(entrun.StatusIn(entrun.StatusPENDING, entrun.StatusWAITING), entrun.ScheduledAtLT(limit),
		entrun.ReasonCodeNEQ(ReasonMaintenance),
		entrun.Or(entrun.Attempts(0), entrun.ReasonCode(ReasonDevice)),
		entrun.Or(entrun.OriginEQ(entrun.OriginTICK), entrun.CreatedAtLT(limit)))
}

// Recent returns up to n regular runs of each schedule that have come due, or with started, that have started.
func (s *Service) Recent(ctx context.Context, scheduleIDs []string, n int, started bool, detail Detail) ([]*ent.Run, error) {
	var rows db.Rows
	for _, id := range scheduleIDs {
		rows.Add(id)
	}
	latest := "SELECT id FROM runs" + s.db.Using("run_tick") + " WHERE schedule_id = v.id AND scheduled_at <= $2 AND " + regular
	if started {
		latest += " AND attempts > 0"
	}
	latest += " ORDER BY scheduled_at DESC LIMIT $3"
	schedules := s.db.Table("$1", "id text") + " v"
	query := "SELECT r.id FROM " + schedules + " CROSS JOIN runs r WHERE r.id IN (" + latest + ")"
	if s.db.Postgres() {
		query = "SELECT r.id FROM " + schedules + ", LATERAL (" + latest + ") r"
	}
	ids, err := s.db.Strings(ctx, query, rows, time.Now(), n)
	if err != nil || len(ids) == 0 {
		return nil, err
	}
	return s.Find(ctx, detail, 0, db.IDIn(ids))
}

// Unfinished matches the runs of a schedule that have not ended.
func Unfinished(scheduleID string) Predicate {
	return entrun.And(entrun.ScheduleID(scheduleID), entrun.FinishedAtIsNil())
}
