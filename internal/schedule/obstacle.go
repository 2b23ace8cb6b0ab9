package schedule

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"time"

	"belfry/ent"
	"belfry/internal/access"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/run"
	"belfry/internal/target"
	"belfry/internal/target/uses"
)

// Gate is a further check of a schedule, given all that it uses. It says what stops the schedule, or returns an empty text.
type Gate func(ctx context.Context, row *ent.Schedule, all uses.List) (i18n.Text, error)

// Checker answers "could this run?" for the badge, the warning before a change, saving, copying and transfer.
// It caches its answers, so it serves one moment.
type Checker struct {
	*Service
	conn   db.Conn
	survey *uses.Survey
	gates  []Gate
	owners map[string]*access.Viewer
}

// Checker returns one that sees what is committed, or with a context from Tx.Context that transaction.
func (s *Service) Checker() *Checker {
	c := &Checker{
		Service: s,
		conn:    s.db.Conn,
		survey:  uses.NewSurvey(s.db.Conn, s.db.Read, s.tables),
		owners:  map[string]*access.Viewer{},
	}
	for _, x := range s.extensions {
		if x.NewGate != nil {
			c.gates = append(c.gates, x.NewGate())
		}
	}
	return c
}

// owner is nil for one who is disabled.
func (c *Checker) owner(ctx context.Context, id string) (*access.Viewer, error) {
	return uses.Cached(c.owners, id, func() (*access.Viewer, error) {
		found, err := access.Viewers(ctx, c.db.Read, id)
		return found[id], err
	})
}

// obstacle says why a schedule would not run for its owner. It names things only to reader, who may be nil.
func (c *Checker) obstacle(ctx context.Context, row *ent.Schedule, list uses.List, reader *access.Viewer) (i18n.Text, error) {
	if row.OwnerID == "" {
		return "", nil
	}
	owner, err := c.owner(ctx, row.OwnerID)
	if err != nil {
		return "", err
	}
	if refusal := access.MaySchedule(owner); refusal != nil {
		return i18n.Say(target.NoOwner, refusal), nil
	}
	why, err := c.survey.Obstacles(ctx, list, uses.Inquiry{Owner: owner, Reader: reader})
	if err != nil {
		return "", err
	}
	all, err := c.survey.Expand(ctx, list)
	if err != nil {
		return "", err
	}
	reasons := []i18n.Text{why}
	for _, gate := range c.gates {
		why, err := gate(ctx, row, all)
		if err != nil {
			return "", err
		}
		reasons = append(reasons, why)
	}
	reasons = slices.DeleteFunc(reasons, func(why i18n.Text) bool { return why == "" })
	if len(reasons) == 0 {
		return "", nil
	}
	return i18n.Join(reasons, " "), nil
}

// vet notes the obstacle of a schedule that is being saved. It refuses a target that someone else chose and its owner may not use.
func (c *Checker) vet(ctx context.Context, e Edit) error {
	row := e.Schedule
	list := append(declared(c.kinds, row), inputUses(e.Input.Notifications)...)
	if e.Old != nil && e.Input.Notifications == nil {
		notified, err := notificationUses(ctx, c.conn, []string{row.ID})
		if err != nil {
			return err
		}
		list = append(list, notified[row.ID]...)
	}
	var err error
	row.Obstacle, err = c.obstacle(ctx, row, list, nil)
	if err != nil || row.Obstacle == "" || e.Old == nil {
		return err
	}
	editor := access.From(ctx)
	owner := c.owners[row.OwnerID]
	if editor == nil || owner == nil || editor.ID == owner.ID || reflect.DeepEqual(target.RefOf(row), target.RefOf(e.Old)) {
		return nil
	}
	why, err := c.survey.Obstacles(ctx, c.kinds[row.TargetKind].Uses(target.RefOf(row)), rightsOf(ctx, owner))
	if err != nil || why == "" {
		return err
	}
	return apperr.Invalid("target", "would not run for %s, who owns the schedule: %s", owner.Name, why)
}

// rightsOf asks what v may not use, for the context's viewer to read.
func rightsOf(ctx context.Context, v *access.Viewer) uses.Inquiry {
	return uses.Inquiry{Owner: v, Reader: access.From(ctx), OnlyRights: true}
}

// Lack is what keeps one schedule from running for someone.
type Lack struct {
	ScheduleName string
	Why          i18n.Text
}

// Lacks lists, for each of the schedules, all that it uses and v may not. The things that the context's viewer may
// read are named. What would stop a schedule for anyone is left out.
func (c *Checker) Lacks(ctx context.Context, v *access.Viewer, scheduleIDs ...string) ([]Lack, error) {
	return c.lacks(ctx, rightsOf(ctx, v), scheduleIDs...)
}

// LacksInCopy is Lacks for a copy that v would get.
func (c *Checker) LacksInCopy(ctx context.Context, v *access.Viewer, scheduleID string) ([]Lack, error) {
	inquiry := rightsOf(ctx, v)
	inquiry.ForCopy = true
	return c.lacks(ctx, inquiry, scheduleID)
}

func (c *Checker) lacks(ctx context.Context, inquiry uses.Inquiry, scheduleIDs ...string) ([]Lack, error) {
	var lacks []Lack
	err := scan(ctx, c.conn, c.kinds, withIDs(c.conn, scheduleIDs), func(row *ent.Schedule, list uses.List) error {
		why, err := c.survey.Obstacles(ctx, list, inquiry)
		if why != "" {
			lacks = append(lacks, Lack{ScheduleName: row.Name, Why: why})
		}
		return err
	})
	return lacks, err
}

// Recheck stores the obstacles that have come or gone, and returns their number.
func (s *Service) Recheck(ctx context.Context) (int, error) {
	ctx = access.System(ctx)
	began := time.Now()
	checker := s.Checker()
	changed := map[string]i18n.Text{}
	err := scan(ctx, s.db.Conn, s.kinds, allSchedules, func(row *ent.Schedule, list uses.List) error {
		why, err := checker.obstacle(ctx, row, list, nil)
		if why != row.Obstacle {
			changed[row.ID] = why
		}
		return err
	})
	if err != nil {
		return 0, err
	}
	for ids := range slices.Chunk(slices.Sorted(maps.Keys(changed)), armBatch) {
		err := s.db.Tx(ctx, func(tx *db.Tx) error {
			var rows db.Rows
			for _, id := range ids {
				rows.Add(id, changed[id])
				tx.Publish(run.ScheduleChanged(id))
			}
			// A schedule that was saved meanwhile has a newer answer.
			_, err := tx.Exec(ctx, "UPDATE schedules SET obstacle = v.why FROM "+tx.Table("$1", "id text", "why text")+
				" v WHERE schedules.id = v.id AND updated_at < $2", rows, began)
			return err
		})
		if err != nil {
			return 0, err
		}
	}
	return len(changed), nil
}
