package timeline

import (
	"context"
	"time"

	"belfry/ent"
	entrun "belfry/ent/run"
	"belfry/internal/api"
	"belfry/internal/db"
	"belfry/internal/run"
	"belfry/internal/schedule/timeline/axis"
)

const (
	// A schedule with this many runs in a window is dense: its runs are counted by slot, up to maxCounted each.
	dense      = 300
	maxCounted = 200
	// maxNotable bounds the failed and unfinished runs that are read for all dense schedules.
	maxNotable = 20_000
	runColumns = "SELECT r.id, r.schedule_id, r.scheduled_at, r.started_at, r.finished_at, r.status, r.reason_code, r.alarm FROM "
)

func runFields(r *ent.Run) []any {
	return []any{&r.ID, &r.ScheduleID, &r.ScheduledAt, &r.StartedAt, &r.FinishedAt, &r.Status, &r.ReasonCode, &r.Alarm}
}

// past returns, by schedule, the marks of the runs that have come due. Whoever may read a schedule may see that it ran.
func (s *Service) past(ctx context.Context, schedules []*ent.Schedule, slots axis.Axis, now time.Time) (map[string][]*api.TimelineMark, error) {
	until := slots.End()
	if now.Before(until) {
		until = now
	}
	var ids db.Rows
	for _, row := range schedules {
		ids.Add(row.ID)
	}
	some := "SELECT id FROM runs" + s.DB.Using("run_tick") + " WHERE schedule_id = v.id AND scheduled_at >= $2" +
		" AND scheduled_at < $3 ORDER BY scheduled_at LIMIT $4"
	from := " v CROSS JOIN runs r WHERE r.id IN (" + some + ")"
	if s.DB.Postgres() {
		from = " v, LATERAL (" + some + ") x JOIN runs r ON r.id = x.id"
	}
	runs, err := db.Collect(ctx, s.DB.Conn, runFields, runColumns+s.DB.Table("$1", "id text")+from, ids, slots.Start(), until, dense)
	if err != nil {
		return nil, err
	}
	counts := map[string]int{}
	var crowded []string
	for i := range runs {
		counts[runs[i].ScheduleID]++
		if counts[runs[i].ScheduleID] == dense {
			crowded = append(crowded, runs[i].ScheduleID)
		}
	}
	marks := &board{slots: slots, now: now, byPlace: map[place]*api.TimelineMark{}, bySchedule: map[string][]*api.TimelineMark{}}
	for i := range runs {
		if counts[runs[i].ScheduleID] < dense {
			marks.add(&runs[i])
		}
	}
	if len(crowded) > 0 {
		err = s.count(ctx, marks, crowded, until)
	}
	return marks.bySchedule, err
}

// count marks dense schedules by reading the index alone, and of their runs only those that did not complete or raised an alarm.
func (s *Service) count(ctx context.Context, marks *board, ids []string, until time.Time) error {
	for _, which := range []string{
		"runs WHERE status IN ('FAILED', 'MISSED', 'PENDING', 'RUNNING', 'WAITING')",
		"runs WHERE status IN ('SKIPPED', 'CANCELLED')",
		"runs" + s.DB.Using("run_alarm") + " WHERE alarm AND status = 'COMPLETED'",
	} {
		notable, err := db.Collect(ctx, s.DB.Conn, runFields, runColumns+"(SELECT * FROM "+which+`
			AND scheduled_at >= $2 AND scheduled_at < $3) r WHERE `+s.DB.In("r.schedule_id || ''", "$1")+" LIMIT $4", s.DB.List(ids), marks.slots.Start(), until, maxNotable)
		if err != nil {
			return err
		}
		for i := range notable {
			marks.add(&notable[i])
		}
	}
	var cells db.Rows
	for _, id := range ids {
		for slot := 0; slot < marks.slots.Len() && marks.slots[slot].Before(until); slot++ {
			cells.Add(id, slot, marks.slots[slot], marks.slots[slot+1])
		}
	}
	type tally struct {
		place
		runs int
	}
	tallies, err := db.Collect(ctx, s.DB.Conn, func(t *tally) []any { return []any{&t.scheduleID, &t.slot, &t.runs} },
		`SELECT v.id, v.slot, (SELECT count(*) FROM (SELECT 1 FROM runs`+s.DB.Using("run_tick")+`
			WHERE schedule_id = v.id AND scheduled_at >= v.since AND scheduled_at < v.until AND scheduled_at < $2 LIMIT $3) counted)
		FROM `+s.DB.Table("$1", "id text", "slot bigint", "since timestamptz", "until timestamptz")+" v", cells, until, maxCounted)
	for _, t := range tallies {
		if t.runs > 0 {
			t.kind = api.TimelineMarkKindPast
			mark := marks.at(t.place)
			marks.widen(mark, t.slot)
			mark.Count, mark.AtLeast = max(mark.Count, t.runs), t.runs == maxCounted
		}
	}
	return err
}

// place is where runs share a mark.
type place struct {
	scheduleID string
	slot       int
	kind       api.TimelineMarkKind
}

type board struct {
	slots      axis.Axis
	now        time.Time
	byPlace    map[place]*api.TimelineMark
	bySchedule map[string][]*api.TimelineMark
}

func (b *board) at(p place) *api.TimelineMark {
	if b.byPlace[p] == nil {
		b.byPlace[p] = &api.TimelineMark{Kind: p.kind}
		b.bySchedule[p.scheduleID] = append(b.bySchedule[p.scheduleID], b.byPlace[p])
	}
	return b.byPlace[p]
}

// widen makes a mark stand for its whole slot.
func (b *board) widen(mark *api.TimelineMark, slot int) {
	if mark.Kind == api.TimelineMarkKindPast {
		mark.Kind = api.TimelineMarkKindRuns
	}
	mark.Start = b.slots[slot]
	mark.End = b.slots[slot+1]
	mark.RunID = nil
	mark.Status = nil
}

// end makes a finished run as long as it took. Up to its real end, one that was backfilled or caught up would cover days.
func (b *board) end(r *ent.Run) time.Time {
	if r.FinishedAt == nil {
		return b.now
	}
	return r.ScheduledAt.Add(r.FinishedAt.Sub(api.Or(r.StartedAt, *r.FinishedAt)))
}

func (b *board) add(r *ent.Run) {
	p := place{scheduleID: r.ScheduleID, slot: b.slots.Index(r.ScheduledAt), kind: api.TimelineMarkKindPast}
	if r.Status == entrun.StatusPENDING {
		p.kind = api.TimelineMarkKindDue
	} else if r.FinishedAt == nil {
		p.kind = api.TimelineMarkKindRunning
	}
	mark := b.at(p)
	mark.Count++
	if mark.Count == 1 {
		mark.Start = r.ScheduledAt
		mark.End = b.end(r)
		mark.RunID = &r.ID
		mark.Status = &r.Status
	} else {
		b.widen(mark, p.slot)
	}
	switch {
	case r.Status == entrun.StatusFAILED || r.Status == entrun.StatusMISSED:
		mark.Failed++
	case r.Status == entrun.StatusSKIPPED || r.Status == entrun.StatusCANCELLED:
		mark.Skipped++
	case r.Alarm:
		mark.Alarms++
	case run.Warned(r):
		mark.Warnings++
	}
}
