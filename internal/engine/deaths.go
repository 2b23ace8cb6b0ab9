package engine

import (
	"cmp"
	"context"
	"strings"
	"time"

	"belfry/internal/db"
)

// deathAfter is how long an instance must have had no connection to count as dead. One that lives connects again sooner.
const deathAfter = 2 * time.Second

// deaths is what this instance has seen of the others' connections. It belongs to the one pass that looks.
type deaths struct {
	unconnectedSince map[string]time.Time
	// troubleAt is when the database last failed to answer, and so may have dropped everyone.
	troubleAt time.Time
}

const endLeases = "UPDATE runs SET lease_until = created_at WHERE finished_at IS NULL AND attempts > 0 AND lease_until IS NOT NULL"

// outliveLastServer ends the leases in a SQLite database. It has one server at a time, so whoever held them is dead.
func (e *Engine) outliveLastServer(ctx context.Context) error {
	if e.db.Postgres() {
		return nil
	}
	return e.db.Tx(ctx, func(tx *db.Tx) error {
		_, err := tx.Exec(ctx, strings.Replace(endLeases, "runs", "runs"+tx.Using("run_going"), 1))
		return err
	})
}

// NoticeDeaths takes over from the instances whose connections to PostgreSQL have closed, without waiting for their
// leases. A frozen one keeps its connections.
func (e *Engine) NoticeDeaths(ctx context.Context) (int, error) {
	unconnected, err := e.db.Strings(ctx, `SELECT id FROM instances WHERE named AND NOT stopped AND seen_at > $2
		AND NOT EXISTS (SELECT 1 FROM pg_stat_activity WHERE application_name = $1 || id)`, db.SessionPrefix, e.lastBeat.Load().sharedNow().Add(-e.settings.LeaseDuration))
	if err != nil || !e.lastBeat.Load().fresh() {
		e.deaths = deaths{troubleAt: time.Now()}
	}
	if time.Since(e.deaths.troubleAt) < e.settings.LeaseDuration {
		return 0, nil // the heartbeat reports the trouble
	}
	since := map[string]time.Time{}
	var dead []string
	for _, id := range unconnected {
		if since[id] = cmp.Or(e.deaths.unconnectedSince[id], time.Now()); time.Since(since[id]) >= deathAfter {
			dead = append(dead, id)
		}
	}
	if e.deaths.unconnectedSince = since; len(dead) == 0 {
		return 0, nil
	}
	err = e.db.Tx(ctx, func(tx *db.Tx) error {
		if _, err := tx.Exec(ctx, "UPDATE instances SET stopped = true WHERE id = ANY($1)", dead); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, endLeases+" AND (SELECT attempted_by[array_upper(attempted_by, 1)] FROM river_job j WHERE j.id = runs.job_id) = ANY($1)", dead)
		return err
	})
	if err != nil {
		return 0, err
	}
	return e.Reap(ctx)
}
