package engine

import (
	"context"
	"errors"
	"log/slog"
	"slices"

	entrun "belfry/ent/run"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/run"
)

// commit stores outcomes and claims runs in one transaction, and answers every ticket. While the database is
// unavailable, it keeps trying. After any other error it tries ticket by ticket, so that one run cannot harm the others.
func (d *dispatcher) commit(ctx context.Context, ended, picked []*ticket) {
	err := d.tryCommit(ctx, ended, picked)
	for ctx.Err() == nil && (db.Unavailable(err) || errors.Is(err, context.DeadlineExceeded)) {
		report(ctx, "could not start or end runs", err)
		// The picked tickets go back to their lanes, because their ticks may count as missed once the database is back.
		for _, t := range picked {
			d.lanes.release(t)
		}
		d.loaded.put(picked...)
		picked = nil
		if !sleep(ctx, errorPause) || len(ended) == 0 {
			break
		}
		err = d.tryCommit(ctx, ended, nil)
	}
	switch {
	case err == nil || len(ended)+len(picked) == 0:
	case ctx.Err() == nil && len(ended)+len(picked) > 1:
		for _, t := range ended {
			d.commit(ctx, []*ticket{t}, nil)
		}
		for _, t := range picked {
			d.commit(ctx, nil, []*ticket{t})
		}
	case ctx.Err() == nil && len(ended) == 1 && ended[0].outcome.hasResult():
		t := ended[0]
		slog.Error("could not store a result", "run", t.runID, "error", err)
		t.attempt = nil
		t.outcome = ending(t, entrun.StatusFAILED, run.ReasonError, i18n.Say("The result could not be stored. The server's log says why."))
		d.commit(ctx, ended, nil)
	default:
		slog.Error("could not start or end a run; the reaper will take it back", "runs", append(runIDs(ended), runIDs(picked)...), "error", err)
		for _, t := range ended {
			d.leases.end(t.lease)
		}
		for _, t := range picked {
			d.lanes.release(t)
		}
		answerAll(ended, nil)
		answerAll(picked, nil)
	}
}

func (d *dispatcher) tryCommit(ctx context.Context, ended, picked []*ticket) error {
	// SQLite's driver starts a goroutine for each statement whose context can end. So there, only the transaction gets the timeout.
	limited, cancel := context.WithTimeout(db.Urgent(ctx), d.settings.ExecutorTimeout)
	defer cancel()
	ctx = limited
	if !d.db.Postgres() {
		ctx = context.WithoutCancel(ctx)
	}
	ctx = access.System(ctx)
	var started map[*ticket]start
	err := d.db.Tx(limited, func(tx *db.Tx) (err error) {
		if err := tx.ByKey(ctx); err != nil {
			return err
		}
		all := slices.Concat(ended, picked)
		if err := tx.Lock(ctx, entschedule.Table, run.Distinct(all, func(t *ticket) string { return t.schedule.ID })...); err != nil {
			return err
		}
		if err := d.finish(ctx, tx, ended); err != nil {
			return err
		}
		started, err = d.claim(ctx, tx, picked)
		return err
	})
	if err != nil {
		return errors.Join(err, limited.Err())
	}
	for _, t := range picked {
		if s, ok := started[t]; ok {
			t.run = s.run
			t.lease = d.leases.begin(s.run, s.until)
			t.answer <- reply{started: true}
		} else {
			d.lanes.release(t)
			t.answer <- reply{}
		}
	}
	for _, t := range ended {
		d.leases.end(t.lease)
		if retry := t.outcome.retry; retry != nil {
			t.answer <- reply{err: &Retry{At: retry.at, Code: retry.code}}
		} else {
			t.answer <- reply{}
		}
	}
	return nil
}
