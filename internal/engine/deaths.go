package engine

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"belfry/internal/db"
)

// sweepSignsAfter is how long after its start an instance removes the signs that dead ones have left. By then it has read them.
const sweepSignsAfter = time.Minute

// endLeases is the statement that ends all leases. Its parameter is longAgo.
func endLeases(tx *db.Tx) string {
	return "UPDATE runs" + tx.Using("run_going") +
		" SET lease_until = $1 WHERE finished_at IS NULL AND attempts > 0 AND lease_until IS NOT NULL"
}

var longAgo = time.Unix(0, 0)

// outliveLastServer ends the leases in a SQLite database. It has one server at a time, so whoever held them is dead.
func (e *Engine) outliveLastServer(ctx context.Context) error {
	if e.db.Postgres() {
		return nil
	}
	return e.db.Tx(ctx, func(tx *db.Tx) error {
		_, err := tx.Exec(ctx, endLeases(tx), longAgo)
		return err
	})
}

// showLife lets the other instances on this machine see when this one dies. It must come before the first heartbeat.
func (e *Engine) showLife() (stop func()) {
	if !e.db.Postgres() {
		return func() {}
	}
	release, err := e.signs.Hold(e.instance)
	if err != nil {
		slog.Warn("could not lock a file for this instance; if it crashes, its runs will wait for their leases to end", "error", err)
	}
	sweep := time.AfterFunc(sweepSignsAfter, e.signs.Sweep)
	return func() {
		sweep.Stop()
		release()
	}
}

// NoticeDeaths takes over from the instances that are certainly dead, without waiting for their leases.
func (e *Engine) NoticeDeaths(ctx context.Context) (int, error) {
	dead, err := e.deadInstances(ctx)
	if db.Unavailable(err) {
		return 0, nil // the heartbeat reports the trouble
	}
	if err != nil || len(dead) == 0 {
		return 0, err
	}
	err = e.db.Tx(ctx, func(tx *db.Tx) error {
		if _, err := tx.Exec(ctx, "UPDATE instances SET stopped = true WHERE id = ANY($1)", dead); err != nil {
			return err
		}
		const holder = "(SELECT attempted_by[array_upper(attempted_by, 1)] FROM river_job j WHERE j.id = runs.job_id)"
		_, err := tx.Exec(ctx, endLeases(tx)+" AND "+holder+" = ANY($2)", longAgo, dead)
		return err
	})
	if err != nil {
		return 0, err
	}
	for _, id := range dead {
		e.signs.Forget(id)
	}
	e.recallNow.send()
	return e.Reap(ctx)
}

// deadInstances returns the instances that may still have leases, and whose process has ended.
//
// Closed connections alone prove nothing, since an instance that is cut off from the database goes on with its
// calls. But they are required too, because a dead instance's last commit may still be on its way.
func (e *Engine) deadInstances(ctx context.Context) ([]string, error) {
	// A draining instance still renews its leases but no longer updates seen_at, so the drain's length is added.
	since := e.lastBeat.Load().sharedNow().Add(-e.settings.LeaseDuration - e.settings.DrainTimeout)
	unconnected, err := e.db.Strings(ctx, `SELECT id FROM instances WHERE named AND seen_at > $2
		AND NOT EXISTS (SELECT 1 FROM pg_stat_activity WHERE application_name = $1 || id)`, db.SessionPrefix, since)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(unconnected, func(id string) bool { return !e.signs.Died(id) }), nil
}
