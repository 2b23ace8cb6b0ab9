package schedule

import (
	"context"
	"maps"
	"slices"

	"belfry/ent"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/access/ownable"
	"belfry/internal/api"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/id"
	"belfry/internal/target/uses"
	"belfry/internal/trigger"
)

// maxNamed is the most schedules that Breaks names.
const maxNamed = 20

// Change is a change that is about to be made, with the schedules that it could stop.
type Change struct {
	thingID  string
	affected []selection
}

// Foresee finds the schedules that a change of one thing could stop. thingID is empty when it is not known.
// Call it before the change's transaction, so that reading all schedules holds up no other write.
func (s *Service) Foresee(ctx context.Context, thingID string) (Change, error) {
	change := Change{thingID: thingID, affected: allSchedules}
	// What cannot be shared, such as a group or a provider, is in no list, and may stand behind any use.
	shareable, err := ownable.Readable(ctx, s.db.Read, db.Clean(thingID))
	if err != nil || !shareable || change.ofSchedule() {
		return change, err
	}
	ids, err := matching(ctx, s.db.Conn, s.db.Read, s.kinds, func(all uses.List) bool { return all.MayDependOn(thingID) })
	change.affected = withIDs(s.db.Conn, ids)
	return change, err
}

func (c Change) ofSchedule() bool { return id.Prefix(c.thingID) == "sch" }

// Breaks counts the schedules that would run before a change's transaction and not after it, and names some that the viewer may read.
func (s *Service) Breaks(ctx context.Context, tx *db.Tx, change Change) (total int, named []*api.BrokenSchedule, err error) {
	// A context that does not carry the transaction sees the state before it.
	before := access.System(ctx)
	after := access.System(tx.Context(ctx))

	affected, err := s.affectedBy(before, tx, change)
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

// affectedBy selects the schedules to check after a change. A mere edit of a schedule affects no other, since its followers
// need nothing but the right to read it. ctx must not carry the transaction.
func (s *Service) affectedBy(ctx context.Context, tx *db.Tx, change Change) ([]selection, error) {
	if !change.ofSchedule() {
		return change.affected, nil
	}
	changedID := change.thingID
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
	// The schedule is deleted or shared differently, which matters to those that list it as their leader.
	var ids []string
	err = scan(ctx, s.db.Conn, s.kinds, mayHaveLeader, func(row *ent.Schedule, list uses.List) error {
		if slices.Contains(list.IDs(), changedID) {
			ids = append(ids, row.ID)
		}
		return nil
	})
	return withIDs(tx.Conn, ids), err
}

// Followers returns the schedules that wait for the runs of one, as far as the viewer may read them.
func (s *Service) Followers(ctx context.Context, scheduleID string) ([]*ent.Schedule, error) {
	return s.db.Read.Schedule.Query().Where(following(scheduleID)).Order(entschedule.BySortName()).Limit(api.MaxPage).All(ctx)
}

func following(scheduleID string) Predicate {
	return entschedule.EventNameIn(trigger.RunCompleted+":"+scheduleID, trigger.RunFailed+":"+scheduleID)
}
