package schedule

import (
	"context"
	"maps"
	"slices"

	"belfry/ent"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/id"
	"belfry/internal/target/uses"
	"belfry/internal/trigger"
)

// maxNamed is the most schedules that Breaks names.
const maxNamed = 20

// Breaks counts the schedules that would run before a transaction and not after it, and names some that the viewer may read.
// changedID is the thing that the transaction changed, or empty.
func (s *Service) Breaks(ctx context.Context, tx *db.Tx, changedID string) (total int, named []*api.BrokenSchedule, err error) {
	// A context that does not carry the transaction sees the state before it.
	before := access.System(ctx)
	after := access.System(tx.Context(ctx))

	affected, err := s.affectedBy(before, tx, changedID)
	if err != nil {
		return 0, nil, err
	}
	broken, err := s.Checker().obstacles(after, affected)
	if err != nil || len(broken) == 0 {
		return 0, nil, err
	}
	already, err := s.Checker().obstacles(before, withIDs(tx.Conn, slices.Collect(maps.Keys(broken))))
	if err != nil {
		return 0, nil, err
	}
	maps.DeleteFunc(broken, func(id string, _ i18n.Text) bool { return already[id] != "" })

	rows, err := tx.Schedule.Query().Where(db.IDIn(slices.Collect(maps.Keys(broken)))).
		Order(entschedule.BySortName()).Limit(maxNamed).All(ctx)
	for _, row := range rows {
		named = append(named, &api.BrokenSchedule{ID: row.ID, Name: row.Name, Reason: broken[row.ID]})
	}
	return len(broken), named, err
}

// obstacles finds the obstacles of the selected schedules that have not ended, worded for the context's viewer.
func (c *Checker) obstacles(ctx context.Context, only []selection) (map[string]i18n.Text, error) {
	found := map[string]i18n.Text{}
	err := scan(ctx, c.conn, c.kinds, only, func(row *ent.Schedule, list uses.List) error {
		if row.State == entschedule.StateENDED {
			return nil
		}
		why, err := c.obstacle(ctx, row, list, access.From(ctx))
		if why != "" {
			found[row.ID] = why
		}
		return err
	})
	return found, err
}

// affectedBy selects at least the schedules that a change of one thing can stop. ctx must not carry the transaction.
func (s *Service) affectedBy(ctx context.Context, tx *db.Tx, changedID string) ([]selection, error) {
	switch id.Prefix(changedID) {
	case "sch":
		return s.affectedBySchedule(ctx, tx, changedID)
	case "usr":
		ids, err := tx.Strings(ctx, "SELECT id FROM schedules WHERE owner_id = $1", changedID)
		return withIDs(tx.Conn, ids), err
	case "tok", "cnv", "doc", "chn":
		// No schedule stops for the loss of a token, a conversation, a document or a channel.
		return nil, nil
	}
	return mayUse(ctx, s.db.Conn, uses.NewSurvey(s.db.Conn, s.db.Read, nil), s.kinds, changedID)
}

func (s *Service) affectedBySchedule(ctx context.Context, tx *db.Tx, changedID string) ([]selection, error) {
	const readers = "SELECT owner_id FROM schedules WHERE id = $1 UNION SELECT principal_id FROM grants WHERE resource_id = $1 ORDER BY 1"
	readersBefore, err := s.db.Strings(ctx, readers, changedID)
	if err != nil {
		return nil, err
	}
	readersAfter, err := tx.Strings(ctx, readers, changedID)
	if err != nil {
		return nil, err
	}
	if slices.Equal(readersBefore, readersAfter) {
		return withIDs(tx.Conn, []string{changedID}), nil
	}
	// The schedule is deleted or shared differently, which matters to those that have a leader.
	ids, err := tx.Strings(ctx, "SELECT id FROM schedules WHERE event_name <> '' OR after_schedule_ids IS NOT NULL")
	return withIDs(tx.Conn, ids), err
}

// Followers returns the schedules that wait for the runs of one, as far as the viewer may read them.
func (s *Service) Followers(ctx context.Context, scheduleID string) ([]*ent.Schedule, error) {
	return s.db.Read.Schedule.Query().Where(following(scheduleID)).Order(entschedule.BySortName()).Limit(api.MaxPage).All(ctx)
}

func following(scheduleID string) Predicate {
	return entschedule.EventNameIn(trigger.RunCompleted+":"+scheduleID, trigger.RunFailed+":"+scheduleID)
}
