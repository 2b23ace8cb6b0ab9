package schedule

import (
	"context"
	"slices"
	"strings"
	"time"

	"belfry/ent"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/db/live"
	"belfry/internal/i18n"
	"belfry/internal/run"
	"belfry/internal/target/uses"
)

// deleteBatch is the most rows of one table that go in the same transaction as their schedule.
const deleteBatch = 200

// bulky is what a schedule can have any number of, by table, children first.
var bulky = []struct{ table, ids string }{
	{"messages", "SELECT m.id FROM conversations c JOIN messages m ON m.conversation_id = c.id WHERE c.schedule_id = $1"},
	{"conversations", "SELECT id FROM conversations WHERE schedule_id = $1"},
	{"runs", "SELECT id FROM runs WHERE schedule_id = $1"},
}

// Delete removes a schedule with its history, and stops its runs. A long history goes first, in
// batches, with the schedule paused; if the process dies meanwhile, the schedule is left paused.
func (s *Service) Delete(ctx context.Context, scheduleID string) error {
	remove := func(tx *db.Tx, row *ent.Schedule, _ time.Time) (*ent.Schedule, error) {
		return nil, s.remove(ctx, tx, row)
	}
	left, err := s.change(ctx, scheduleID, func(tx *db.Tx, row *ent.Schedule, now time.Time) (*ent.Schedule, error) {
		if row.Source == entschedule.SourceSYSTEM {
			return nil, apperr.Conflict("a system schedule cannot be deleted; pause it instead")
		}
		if _, err := s.runs.Abort(ctx, tx, scheduleID, run.ReasonCancelled, i18n.Say("The schedule was deleted."), run.Going()); err != nil {
			return nil, err
		}
		for _, b := range bulky {
			if more, err := tx.Strings(ctx, b.ids+" LIMIT 1 OFFSET $2", scheduleID, deleteBatch); err != nil {
				return nil, err
			} else if len(more) > 0 {
				return row, s.pause(ctx, tx, row, now)
			}
		}
		return remove(tx, row, now)
	})
	if err != nil || left == nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	if err := s.clearHistory(ctx, scheduleID); err != nil {
		return err
	}
	_, err = s.change(ctx, scheduleID, remove)
	return err
}

func (s *Service) clearHistory(ctx context.Context, scheduleID string) error {
	for _, b := range bulky {
		if _, err := s.db.Purge(ctx, b.table, b.ids, scheduleID); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) remove(ctx context.Context, tx *db.Tx, row *ent.Schedule) error {
	for _, x := range s.extensions {
		if x.Deleting != nil {
			if err := x.Deleting(ctx, tx, row); err != nil {
				return err
			}
		}
	}
	if err := announceDeletion(ctx, tx, row); err != nil {
		return err
	}
	followers, err := tx.Schedule.Query().Where(following(row.ID)).IDs(access.System(ctx))
	if err != nil {
		return err
	}
	for _, id := range followers {
		tx.Publish(run.ScheduleChanged(id))
	}
	_, err = tx.Exec(ctx, "UPDATE schedules SET obstacle = $2 WHERE "+tx.In("id", "$1"), tx.List(followers), uses.Leader(row.ID).Missing)
	if err != nil {
		return err
	}
	return tx.Schedule.DeleteOneID(row.ID).Exec(access.System(ctx))
}

// announceDeletion removes a schedule's grants, and names in the change who could read it:
// once the row is gone, nothing else says who may hear of that.
func announceDeletion(ctx context.Context, tx *db.Tx, row *ent.Schedule) error {
	readers, err := tx.Strings(ctx, "DELETE FROM grants WHERE resource_id = $1 RETURNING principal_id", row.ID)
	tx.Publish(LostTo(row.ID, append(readers, row.OwnerID)...))
	return err
}

// LostTo is the change of a schedule that these principals could read, and perhaps no longer can.
func LostTo(scheduleID string, principalIDs ...string) live.Change {
	return live.Change{Topic: live.TopicSchedule, ID: scheduleID, Data: strings.Join(principalIDs, " ")}
}

// DeletedFor reports whether a change is of a schedule that the viewer could read until then.
func DeletedFor(v *access.Viewer, c live.Change) bool {
	return c.Data != "" && (v.Admin || slices.ContainsFunc(strings.Fields(c.Data), func(reader string) bool {
		return slices.Contains(v.Principals, reader)
	}))
}
