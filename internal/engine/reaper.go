package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"belfry/ent"
	entrun "belfry/ent/run"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/run"
)

var (
	leaseExpired = i18n.Say("The instance that ran it stopped answering.")
	keepsKilling = i18n.Mark("The instance died in %d attempts of this run, also when other suspects were kept apart. " +
		"The run probably needs more memory than the instance has.")
)

// hangUpTime is how long a holder whose lease has ended gets to close its calls, before they are repeated.
const hangUpTime = 500 * time.Millisecond

// Reap mends what a dead instance left behind, and returns the number of runs that it moved on.
func (e *Engine) Reap(ctx context.Context) (int, error) {
	ctx = access.System(ctx)
	total := 0
	var errs []error
	// The three are independent, so one that fails does not stop the others.
	for _, mend := range []func(context.Context) (int, error){e.takeBack, e.rearmOrphans, e.unblockQueues} {
		count, err := mend(ctx)
		total += count
		errs = append(errs, err)
	}
	return total, errors.Join(errs...)
}

// takeBack makes the runs whose lease has ended pending again, or fails those with no attempt left.
func (e *Engine) takeBack(ctx context.Context) (int, error) {
	total := 0
	for {
		p := e.lastBeat.Load()
		// When the database was away, the other instances get a moment to store their outcomes.
		if !p.fresh() || time.Since(p.steadySince) < e.beatEvery() {
			return total, nil
		}
		// The heartbeat's idea of the database's clock is ahead by however long its query took.
		now, err := e.db.Now(ctx)
		if err != nil {
			return total, err
		}
		expired := []run.Predicate{run.Going(), entrun.LeaseUntilLT(now.Add(-hangUpTime))}
		runs, err := e.db.Read.Run.Query().Where(expired...).Limit(e.settings.ReaperBatchSize).Select(entrun.FieldScheduleID).All(ctx)
		// A run that this instance is still working on can look expired after a jump of the clock.
		runs = slices.DeleteFunc(runs, func(r *ent.Run) bool {
			l := e.leases.get(r.ID)
			return l != nil && !l.lapsed()
		})
		if err != nil || len(runs) == 0 {
			return total, err
		}
		err = e.db.Tx(ctx, func(tx *db.Tx) error {
			ids := run.Distinct(runs, func(r *ent.Run) string { return r.ID })
			if err := tx.Lock(ctx, entschedule.Table, run.Distinct(runs, func(r *ent.Run) string { return r.ScheduleID })...); err != nil {
				return err
			}
			if err := tx.Lock(ctx, entrun.Table, ids...); err != nil {
				return err
			}
			runs, err := tx.Run.Query().Where(db.IDIn(ids)).Where(expired...).WithSchedule().All(ctx)
			if err != nil {
				return err
			}
			return e.expire(ctx, tx, runs)
		})
		total += len(runs)
		if err != nil {
			return total, err
		}
	}
}

func (e *Engine) expire(ctx context.Context, tx *db.Tx, runs []*ent.Run) error {
	var again []run.Setback
	var endings []run.Ended
	for _, r := range runs {
		if why, final := e.giveUp(r); final {
			endings = append(endings, run.As(r, r.Edges.Schedule, entrun.StatusFAILED, run.ReasonAttemptsExhausted, why))
		} else {
			again = append(again, run.Setback{Run: r, Due: time.Now(), Code: run.ReasonLeaseExpired, Message: leaseExpired})
		}
	}
	if err := run.Requeue(ctx, tx, again); err != nil {
		return err
	}
	_, err := e.runs.End(ctx, tx, endings...)
	return err
}

// giveUp reports whether a run whose process died is not to be taken over again, and why.
func (e *Engine) giveUp(r *ent.Run) (why i18n.Text, final bool) {
	if e.settings.MaxAttempts > 0 {
		return exhausted(r.Attempts, leaseExpired), r.Attempts >= e.settings.MaxAttempts
	}
	deaths := deathsOf(r)
	return i18n.Say(keepsKilling, deaths), deaths >= maxDeaths
}

// rearmOrphans gives a new job to each due run whose job is gone, or was fetched by an instance
// that seems dead. Should that instance be alive, its job finds nothing to do.
func (e *Engine) rearmOrphans(ctx context.Context) (int, error) {
	holder := "j.attempted_by->>'$[#-1]'"
	others := ""
	args := []any{time.Now().Add(run.Lead), time.Now(), e.instance}
	if e.db.Postgres() {
		holder = "j.attempted_by[array_upper(j.attempted_by, 1)]"
		others = " AND " + holder + " NOT IN (SELECT id FROM instances WHERE NOT stopped AND seen_at > $4)"
		args = append(args, e.lastBeat.Load().sharedNow().Add(-e.beatEvery()*3/2))
	}
	orphans, err := db.Collect(ctx, e.db.Conn, func(r *ent.Run) []any { return []any{&r.ID, &r.JobID} },
		`SELECT r.id, r.job_id FROM (
			SELECT id, job_id, due_at FROM runs WHERE status = 'PENDING' AND scheduled_at <= $1 AND attempts = 0 UNION ALL
			SELECT id, job_id, due_at FROM runs`+e.db.Using("run_going")+` WHERE finished_at IS NULL AND attempts > 0
		) r LEFT JOIN river_job j ON j.id = r.job_id
		WHERE r.due_at <= $1 AND (j.id IS NULL OR j.state IN ('completed', 'cancelled', 'discarded')
			OR (j.state IN ('retryable', 'scheduled') AND r.due_at < $2)
			OR (j.state = 'running' AND `+holder+` <> $3`+others+`))
		ORDER BY r.due_at`, args...)
	if err != nil {
		return 0, err
	}
	total := 0
	for batch := range slices.Chunk(orphans, e.settings.ReaperBatchSize) {
		jobs := make(map[string]int64, len(batch))
		for _, r := range batch {
			jobs[r.ID] = r.JobID
		}
		count, err := e.rearm(ctx, run.Queue, jobs)
		total += count
		if err != nil {
			return total, err
		}
	}
	return total, nil
}

// unblockQueues promotes the runs that wait behind one that was deleted instead of ending.
func (e *Engine) unblockQueues(ctx context.Context) (int, error) {
	stuck, err := e.db.Strings(ctx, `SELECT q.schedule_id FROM (
			SELECT DISTINCT schedule_id FROM runs WHERE status = 'PENDING' AND scheduled_at <= $1 AND due_at IS NULL
		) q JOIN schedules s ON s.id = q.schedule_id WHERE `+run.TakesEventsSQL+` AND `+run.GoingSQL(e.db.Conn, "q.schedule_id")+` IS NULL
		AND (SELECT due_at FROM runs WHERE id = `+run.FirstInLineSQL(e.db.Conn, "q.schedule_id")+`) IS NULL LIMIT $2`,
		time.Now(), e.settings.ReaperBatchSize)
	if err != nil || len(stuck) == 0 {
		return 0, err
	}
	return len(stuck), e.db.Tx(ctx, func(tx *db.Tx) error {
		if err := tx.Lock(ctx, entschedule.Table, stuck...); err != nil {
			return err
		}
		return run.Promote(ctx, tx, stuck)
	})
}
