package private

import (
	"context"
	"time"

	"github.com/samber/lo"

	entrun "belfry/ent/run"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/id"
	"belfry/internal/run"
	"belfry/internal/schedule"
	"belfry/internal/target"
)

// noteUse remembers that a schedule has read a source which is not private.
func noteUse(ctx context.Context, a *target.Attempt, sourceID string) error {
	if !a.Once("use of " + sourceID) {
		return nil
	}
	known, err := db.Each(ctx, a.DB, "uses of "+sourceID, a.Schedule.ID, func(ctx context.Context, ids []string) (map[string]int, error) {
		using, err := a.DB.Strings(ctx, "SELECT schedule_id FROM source_uses WHERE "+a.DB.In("schedule_id", "$1")+" AND source_id = $2", a.DB.List(ids), sourceID)
		return lo.CountValues(using), err
	})
	if err != nil || known > 0 {
		return err
	}
	return a.Write(ctx, func(_ context.Context, tx *db.Tx) error {
		sourceUses.Add(tx, []any{id.New("sus"), a.Schedule.ID, sourceID, time.Now()})
		return nil
	})
}

var sourceUses = &db.Batch[[]any]{Store: func(ctx context.Context, tx *db.Tx, items [][]any) error {
	var rows db.Rows
	for _, item := range items {
		rows.Add(item...)
	}
	_, err := tx.Exec(ctx, "INSERT INTO source_uses (id, schedule_id, source_id, created_at) SELECT v.* FROM "+
		tx.Table("$1", "id text", "schedule text", "source text", "at timestamptz")+" v WHERE true ON CONFLICT DO NOTHING", rows)
	return err
}}

// Hide is called when a source is marked private. It marks all that the schedules which have used it
// have produced, and the runs that followed theirs.
func Hide(ctx context.Context, tx *db.Tx, kinds target.Kinds, sourceID string) error {
	users, err := schedule.Using(ctx, tx.Conn, tx.Client, kinds, sourceID)
	if err != nil {
		return err
	}
	schedules, err := tx.Strings(ctx, "SELECT schedule_id FROM source_uses WHERE source_id = $1 UNION SELECT id FROM schedules"+
		" WHERE "+tx.In("id", "$2"), sourceID, tx.List(users))
	if err != nil || len(schedules) == 0 {
		return err
	}
	var patterns db.Rows
	for _, id := range schedules {
		patterns.Add("%" + id + "%")
		tx.Publish(run.ScheduleChanged(id))
	}
	followed, err := tx.Strings(ctx, `UPDATE runs SET private = true WHERE NOT private AND event_chain IS NOT NULL
		AND EXISTS (SELECT 1 FROM `+tx.Table("$1", "pattern text")+` v WHERE CAST(event_chain AS text) LIKE v.pattern) RETURNING id`, patterns)
	if err != nil {
		return err
	}
	own, runs := tx.In("schedule_id", "$1"), "(SELECT id FROM runs WHERE "+tx.In("schedule_id", "$1")+" OR "+tx.In("id", "$2")+")"
	for _, statement := range []string{
		"UPDATE runs SET private = true WHERE attempts > 0 AND id IN " + runs,
		// Messages and notes outlive their runs.
		"UPDATE messages SET private = true WHERE run_id IN " + runs + " OR conversation_id IN (SELECT id FROM conversations WHERE " + own + ")",
		"UPDATE memories SET private = true WHERE run_id IN " + runs + " OR (run_id <> '' AND " + own + ")",
		// A title comes from a result.
		`UPDATE conversations SET private = true, title = (SELECT name FROM schedules WHERE id = schedule_id)
			WHERE ` + own + " OR id IN (SELECT conversation_id FROM runs WHERE id IN " + runs + ")",
	} {
		if _, err := tx.Exec(ctx, statement, tx.List(schedules), tx.List(followed)); err != nil {
			return err
		}
	}
	return nil
}

// Bequeath is called when schedules change hands. What is private in their history stays with the person
// whose it was, and their private runs that have not ended are cancelled.
func Bequeath(ctx context.Context, tx *db.Tx, runs *run.Service, scheduleIDs []string, fromID, toID string) error {
	own := tx.In("schedule_id", "$1")
	going, err := tx.Strings(ctx, "SELECT DISTINCT schedule_id FROM runs WHERE "+own+" AND private AND finished_at IS NULL", tx.List(scheduleIDs))
	if err != nil {
		return err
	}
	for _, scheduleID := range going {
		_, err := runs.Abort(ctx, tx, scheduleID, run.ReasonCancelled, i18n.Say("The schedule was transferred."), entrun.Private(true))
		if err != nil {
			return err
		}
	}
	for table, rows := range map[string]string{"runs": own, "memories": own, "messages": "conversation_id IN (SELECT id FROM conversations WHERE " + own + ")"} {
		_, err := tx.Exec(ctx, "UPDATE "+table+" SET private_to = CASE WHEN private_to = '' THEN $2 ELSE '' END WHERE private AND private_to IN ('', $3) AND "+rows,
			tx.List(scheduleIDs), fromID, toID)
		if err != nil {
			return err
		}
	}
	return nil
}
