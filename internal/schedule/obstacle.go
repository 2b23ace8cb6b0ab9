package schedule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"belfry/ent"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/access/ownable"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/run"
	"belfry/internal/target"
	"belfry/internal/trigger"
)

// Checker answers "could this run?" for the badge, the counter, saving, copying and transfer. It remembers its
// answers, so it serves one moment. With a context from Tx.Context it sees that transaction.
type Checker struct {
	*Service
	owners  map[string]*access.Viewer
	answers map[[4]string]i18n.Text
}

// Checker returns one that knows nothing yet.
func (s *Service) Checker() *Checker {
	return &Checker{Service: s, owners: map[string]*access.Viewer{}, answers: map[[4]string]i18n.Text{}}
}

// ForTarget says why a schedule's target would not run for someone; it is empty when it would.
func (c *Checker) ForTarget(ctx context.Context, v *access.Viewer, row *ent.Schedule) (i18n.Text, error) {
	key := [4]string{fmt.Sprint(v.ID, v.Admin), string(row.TargetKind), row.TargetID, string(row.TargetConfig)}
	if answer, known := c.answers[key]; known || c.kinds[row.TargetKind] == nil {
		return answer, nil
	}
	err := c.kinds[row.TargetKind].Check(access.As(ctx, v), c.db.Read, row)
	if failure, ok := errors.AsType[*target.Failure](err); ok {
		c.answers[key], err = failure.Message, nil
	} else if err == nil {
		c.answers[key] = ""
	}
	return c.answers[key], err
}

// owner is nil for one who is disabled.
func (c *Checker) owner(ctx context.Context, id string) (*access.Viewer, error) {
	if _, known := c.owners[id]; !known {
		found, err := access.Viewers(ctx, c.db.Read, id)
		if c.owners[id] = found[id]; err != nil {
			return nil, err
		}
	}
	return c.owners[id], nil
}

// obstacle says why a schedule would not run, or never be started, for its owner.
func (c *Checker) obstacle(ctx context.Context, row *ent.Schedule) (i18n.Text, error) {
	if row.OwnerID == "" {
		return "", nil
	}
	owner, err := c.owner(ctx, row.OwnerID)
	if refusal := access.MaySchedule(owner); err != nil || refusal != nil {
		return i18n.Say(target.NoOwner, refusal), err
	}
	if _, followed, own := trigger.RunEvent(row.EventName); own && followed != "" {
		if there, err := c.db.Read.Schedule.Query().Where(entschedule.ID(followed)).Exist(access.As(ctx, owner)); !there {
			return goneLeader, err
		}
	}
	return c.ForTarget(ctx, owner, row)
}

var goneLeader = i18n.Say("The schedule that it follows is deleted, or no longer shared with its owner.")

// vet notes the obstacle of a schedule that is being saved, and refuses a target that someone else chose and its owner may not use.
func (c *Checker) vet(ctx context.Context, e Edit) (err error) {
	row := e.Schedule
	if row.Obstacle, err = c.obstacle(ctx, row); err != nil || row.Obstacle == "" || e.Old == nil {
		return err
	}
	editor, owner := access.From(ctx), c.owners[row.OwnerID]
	if editor == nil || owner == nil || editor.ID == owner.ID || reflect.DeepEqual(target.RefOf(row), target.RefOf(e.Old)) {
		return nil
	}
	why, err := c.Lacks(ctx, owner, row)
	if why != "" {
		return apperr.Invalid("target", "would not run for %s, who owns the schedule: %s", owner.Name, why)
	}
	return err
}

// Lacks is ForTarget for what lies with this person's rights. A target that would run for nobody passes.
func (c *Checker) Lacks(ctx context.Context, v *access.Viewer, row *ent.Schedule) (i18n.Text, error) {
	if row.AudienceDatabaseID != "" {
		if _, err := c.db.Read.Database.Get(access.As(ctx, v), row.AudienceDatabaseID); ent.IsNotFound(err) {
			return i18n.Say("The database of its audience is deleted, or not shared with them."), nil
		}
	}
	why, err := c.ForTarget(ctx, v, row)
	if why == "" {
		return "", err
	}
	admin := *v
	admin.Admin = true
	if same, err := c.ForTarget(ctx, &admin, row); err != nil || same == why {
		return "", err
	}
	return why, nil
}

// obstacles finds, by schedule, the obstacles of those with one of the targets, or with nil of all.
// Schedules that share an owner and a target share the answer, unless they have a route or follow another.
func (c *Checker) obstacles(ctx context.Context, targetIDs []string) (map[string]i18n.Text, error) {
	only, args := "true", []any{}
	if targetIDs != nil {
		only, args = c.db.In("target_id", "$1"), []any{c.db.List(targetIDs)}
	}
	const own = "SELECT id, owner_id, target_kind, target_id, event_name, COALESCE(CAST(target_config AS text), '') FROM schedules WHERE "
	cases, err := db.Collect(ctx, c.db.Conn, func(s *ent.Schedule) []any {
		return []any{&s.ID, &s.OwnerID, &s.TargetKind, &s.TargetID, &s.EventName, (*[]byte)(&s.TargetConfig)}
	}, "SELECT DISTINCT '', owner_id, target_kind, target_id, '', '' FROM schedules WHERE target_kind NOT IN ('SCRIPT', 'WATCH') AND "+only+
		" UNION ALL "+own+"target_kind IN ('SCRIPT', 'WATCH') AND "+only+
		" UNION ALL "+own+"event_name > '' AND event_name LIKE 'run.%:%' AND "+only, args...)
	found := map[string]i18n.Text{}
	for i := 0; err == nil && i < len(cases); i++ {
		row := &cases[i]
		var why i18n.Text
		if why, err = c.obstacle(ctx, row); why == "" || err != nil {
			continue
		}
		ids := []string{row.ID}
		if row.ID == "" {
			ids, err = c.db.Strings(ctx, "SELECT id FROM schedules WHERE target_kind = $1 AND target_id = $2 AND owner_id = $3", string(row.TargetKind), row.TargetID, row.OwnerID)
		}
		for _, id := range ids {
			found[id] = why
		}
	}
	return found, err
}

// Recheck stores the obstacles that have come or gone, and returns their number.
func (s *Service) Recheck(ctx context.Context) (int, error) {
	ctx, began := access.System(ctx), time.Now()
	found, err := s.Checker().obstacles(ctx, nil)
	if err != nil {
		return 0, err
	}
	stored, err := db.Collect(ctx, s.db.Conn, func(r *ent.Schedule) []any { return []any{&r.ID, &r.Obstacle} }, "SELECT id, obstacle FROM schedules WHERE obstacle <> ''")
	for _, was := range stored {
		if why := found[was.ID]; why == was.Obstacle {
			delete(found, was.ID)
		} else {
			found[was.ID] = why
		}
	}
	for ids := range slices.Chunk(slices.Sorted(maps.Keys(found)), armBatch) {
		err = cmp.Or(err, s.db.Tx(ctx, func(tx *db.Tx) error {
			var rows db.Rows
			for _, id := range ids {
				rows.Add(id, found[id])
				tx.Publish(run.ScheduleChanged(id))
			}
			// One that was saved meanwhile has a newer answer.
			_, err := tx.Exec(ctx, "UPDATE schedules SET obstacle = v.why FROM "+tx.Table("$1", "id text", "why text")+" v WHERE schedules.id = v.id AND updated_at < $2", rows, began)
			return err
		}))
	}
	return len(found), err
}

// maxNamed is the most schedules that Breaks names.
const maxNamed = 20

// Breaks counts the schedules that would run before a transaction and not after it, and names some that the viewer may read.
// changedID is the thing that it changed, or empty.
func (s *Service) Breaks(ctx context.Context, tx *db.Tx, changedID string) (total int, named []*api.BrokenSchedule, err error) {
	var targets []string
	if ownable.IsPart(changedID) {
		if targets, err = ownable.Users(ctx, tx.Conn, changedID); err != nil {
			return 0, nil, err
		}
	}
	// The readers do not see the transaction.
	before, err := s.Checker().obstacles(access.System(ctx), targets)
	if err != nil {
		return 0, nil, err
	}
	after, err := s.Checker().obstacles(access.System(tx.Context(ctx)), targets)
	maps.DeleteFunc(after, func(id string, _ i18n.Text) bool { return before[id] != "" })
	if err != nil || len(after) == 0 {
		return 0, nil, err
	}
	broken := tx.Schedule.Query().Where(db.IDIn(slices.Collect(maps.Keys(after))), entschedule.StateNEQ(entschedule.StateENDED))
	if total, err = broken.Clone().Count(access.System(ctx)); err != nil {
		return 0, nil, err
	}
	rows, err := broken.Order(entschedule.BySortName()).Limit(maxNamed).All(ctx)
	for _, row := range rows {
		named = append(named, &api.BrokenSchedule{ID: row.ID, Name: row.Name, Reason: after[row.ID]})
	}
	return total, named, err
}

// Followers returns the schedules that wait for the runs of one, as far as the viewer may read them.
func (s *Service) Followers(ctx context.Context, scheduleID string) ([]*ent.Schedule, error) {
	return s.db.Read.Schedule.Query().Where(following(scheduleID)).Order(entschedule.BySortName()).Limit(api.MaxPage).All(ctx)
}

func following(scheduleID string) Predicate {
	return entschedule.EventNameIn(trigger.RunCompleted+":"+scheduleID, trigger.RunFailed+":"+scheduleID)
}
