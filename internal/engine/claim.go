package engine

import (
	"context"
	"database/sql"
	"slices"
	"time"

	"belfry/ent"
	entrun "belfry/ent/run"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/maintenance"
	"belfry/internal/run"
)

// start is a run as its claim left it, and the end of its lease on this process's clock.
type start struct {
	run   *ent.Run
	until time.Time
}

// turn identifies one wait of a run. A run gets a new turn when it is woken or claimed. The ticket of
// its earlier turn may still be in the engine, and must then start nothing.
type turn struct {
	runID string
	epoch int
	jobID int64
}

func (t *ticket) turn() turn { return turn{runID: t.runID, epoch: t.run.Epoch, jobID: t.jobID} }

// standing is what the database says of a waiting run at the moment of its claim.
type standing struct {
	turn
	editedAt time.Time
	state    entschedule.State
	tryAt    sql.NullTime
	// The schedule's run whose turn is next, if any.
	firstID, firstOrigin sql.NullString
	// The schedule's run that is going, if any.
	goingOrigin           sql.NullString
	goingSince, goingTick sql.NullTime
	goingHeldUp           sql.NullBool
	// deviceBusy says that the schedule lets runs overlap, and that one of them waits for a device.
	deviceBusy bool
}

// claim starts, queues, skips or misses the runs of tickets, whose schedules are locked.
func (e *Engine) claim(ctx context.Context, tx *db.Tx, tickets []*ticket) (map[*ticket]start, error) {
	if len(tickets) == 0 {
		return nil, nil
	}
	tickets, standings, err := e.check(ctx, tx, tickets)
	if err != nil {
		return nil, err
	}
	var starting []*ticket
	var queued []run.Held
	var promote []string
	var endings []run.Ended
	begun := map[string]bool{}
	windows, err := maintenance.Pinned(ctx, tx)
	if err != nil {
		return nil, err
	}
	var postponed []run.Ended
	for _, t := range tickets {
		s := standings[t.runID]
		alreadyBegun := begun[t.schedule.ID]
		v := e.judge(t, s, alreadyBegun)
		v = e.maintained(windows, t, s, v, alreadyBegun)
		switch v.action {
		case actionPostpone:
			postponed = append(postponed, v.ending)
		case actionEnd:
			endings = append(endings, v.ending)
		case actionQueue:
			queued = append(queued, run.Held{Run: t.run, Origin: v.origin, HeldUp: v.heldUp})
			promote = append(promote, t.schedule.ID)
		case actionReplace:
			if err := e.replaceEarlier(ctx, tx, t); err != nil {
				return nil, err
			}
			fallthrough
		case actionStart:
			t.run.Origin = v.origin
			starting = append(starting, t)
			begun[t.schedule.ID] = begun[t.schedule.ID] || run.Regular(t.run)
		}
	}
	started, err := e.begin(ctx, tx, starting)
	if err != nil {
		return nil, err
	}
	if err := run.Hold(ctx, tx, queued); err != nil {
		return nil, err
	}
	overtaken, err := hold(ctx, tx, postponed)
	if err != nil {
		return nil, err
	}
	if _, err := e.runs.End(ctx, tx, append(endings, overtaken...)...); err != nil {
		return nil, err
	}
	return started, run.Promote(ctx, tx, promote)
}

// replaceEarlier cancels the runs that a ticket's run replaces. Backfills and catch-ups that have not started are kept.
func (e *Engine) replaceEarlier(ctx context.Context, tx *db.Tx, t *ticket) error {
	_, err := e.runs.Abort(ctx, tx, t.schedule.ID, run.ReasonReplaced, i18n.Say("A newer run replaced it."),
		entrun.IDNEQ(t.runID),
		entrun.ScheduledAtLTE(t.run.ScheduledAt),
		entrun.OriginNotIn(run.Irregular...),
		entrun.Or(entrun.AttemptsGT(0), entrun.OriginNotIn(entrun.OriginBACKFILL, entrun.OriginCATCH_UP)),
	)
	return err
}

// check returns the tickets that are still valid, the earliest first, with the standing of each run.
// A ticket whose schedule was edited since it was loaded gets the new version.
func (e *Engine) check(ctx context.Context, tx *db.Tx, tickets []*ticket) ([]*ticket, map[string]standing, error) {
	var rows db.Rows
	for _, t := range tickets {
		rows.Add(t.runID, t.run.Epoch, t.jobID)
	}
	found, err := db.Collect(ctx, tx.Conn,
		func(s *standing) []any {
			return []any{
				&s.runID, &s.epoch, &s.jobID,
				&s.editedAt, &s.state, &s.tryAt,
				&s.firstID, &s.firstOrigin,
				&s.goingOrigin, &s.goingSince, &s.goingTick, &s.goingHeldUp,
				&s.deviceBusy,
			}
		},
		`SELECT r.id, r.epoch, r.job_id, s.updated_at, s.state, s.try_at, f.id, f.origin, o.origin, o.started_at, o.scheduled_at, o.held_up,
			CASE WHEN s.overlap = 'ALLOW' AND o.id IS NOT NULL THEN EXISTS (SELECT 1 FROM runs w`+tx.Using("run_going")+` WHERE w.schedule_id = s.id
				AND w.finished_at IS NULL AND w.attempts > 0 AND w.reason_code = '`+run.ReasonDevice+`') ELSE false END
		FROM `+tx.Table("$1", "id text", "epoch bigint", "job bigint")+` v CROSS JOIN runs r CROSS JOIN schedules s
		LEFT JOIN runs f ON f.id = `+run.FirstInLineSQL(tx.Conn, "r.schedule_id")+`
		LEFT JOIN runs o ON o.id = `+run.GoingSQL(tx.Conn, "r.schedule_id")+`
		WHERE r.id = v.id AND s.id = r.schedule_id AND r.epoch = v.epoch AND r.job_id = v.job AND r.due_at IS NOT NULL`, rows)
	if err != nil {
		return nil, nil, err
	}
	standings := index(found, func(s standing) string { return s.runID })
	valid := make([]*ticket, 0, len(tickets))
	seen := make(map[string]bool, len(tickets))
	edited := map[string]*ent.Schedule{}
	for _, t := range tickets {
		s := standings[t.runID]
		if s.turn != t.turn() || seen[t.runID] {
			continue
		}
		seen[t.runID] = true
		valid = append(valid, t)
		if s.editedAt.Equal(t.schedule.UpdatedAt) {
			continue
		}
		// The parts of an audience share one copy of their schedule, which holds all its rows.
		id := t.schedule.ID
		if edited[id] == nil {
			edited[id], err = tx.Schedule.Get(ctx, id)
			if err != nil {
				return nil, nil, err
			}
		}
		t.schedule = edited[id]
	}
	slices.SortStableFunc(valid, func(a, b *ticket) int { return a.run.ScheduledAt.Compare(b.run.ScheduledAt) })
	return valid, standings, nil
}

// begin gives runs their leases, and their tickets the owners' present rights.
func (e *Engine) begin(ctx context.Context, tx *db.Tx, tickets []*ticket) (map[*ticket]start, error) {
	if len(tickets) == 0 {
		return nil, nil
	}
	owners, err := access.Viewers(ctx, tx.Client, run.Distinct(tickets, func(t *ticket) string { return t.schedule.OwnerID })...)
	if err != nil {
		return nil, err
	}
	now := time.Now()
	started := make(map[*ticket]start, len(tickets))
	runs := make([]*ent.Run, len(tickets))
	for i, t := range tickets {
		runs[i] = run.Claimed(t.run, t.parent, t.schedule, now)
		t.owner = owners[t.schedule.OwnerID]
		started[t] = start{run: runs[i], until: now.Add(e.settings.LeaseDuration)}
	}
	return started, run.Begin(ctx, tx, runs, now, e.lastBeat.Load().sharedNow().Add(e.settings.LeaseDuration))
}
