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
	if err == nil && why == "" {
		// Otherwise the names might come from a flow that is not shared.
		why, err = c.lacksParameters(ctx, row, list)
	}
	if err != nil {
		return "", err
	}
	stopped, err := c.atGates(ctx, row, list)
	return sentences(why, stopped), err
}

// lacksParameters names the parameters that a schedule's ticks would have no value for.
func (c *Checker) lacksParameters(ctx context.Context, row *ent.Schedule, list uses.List) (i18n.Text, error) {
	all, err := c.survey.Expand(ctx, list)
	var reasons []i18n.Text
	for _, missing := range MissingParameters(row, all) {
		reasons = append(reasons, i18n.Say("{{params.%s}} has no value. Give the schedule this parameter.", missing.Name))
	}
	return sentences(reasons...), err
}

// atGates says what the gates have against a schedule.
func (c *Checker) atGates(ctx context.Context, row *ent.Schedule, list uses.List) (i18n.Text, error) {
	all, err := c.survey.Expand(ctx, list)
	if err != nil {
		return "", err
	}
	var reasons []i18n.Text
	for _, gate := range c.gates {
		why, err := gate(ctx, row, all)
		if err != nil {
			return "", err
		}
		reasons = append(reasons, why)
	}
	return sentences(reasons...), nil
}

// sentences joins the reasons that are not empty.
func sentences(reasons ...i18n.Text) i18n.Text {
	return i18n.Join(slices.DeleteFunc(reasons, func(why i18n.Text) bool { return why == "" }), " ")
}

// vet notes the obstacle of a schedule that is being saved. It refuses a target that someone else chose and its owner may not use.
func (c *Checker) vet(ctx context.Context, e Edit) error {
	row := e.Schedule
	list, err := c.usesOfEdit(ctx, e)
	if err != nil {
		return err
	}
	row.Obstacle, err = c.obstacle(ctx, row, list, nil)
	if err != nil || row.Obstacle == "" || e.Old == nil {
		return err
	}
	editor := access.From(ctx)
	owner := c.owners[row.OwnerID]
	if editor == nil || owner == nil || editor.ID == owner.ID || reflect.DeepEqual(target.RefOf(row), target.RefOf(e.Old)) {
		return nil
	}
	rights := uses.Inquiry{Owner: owner, Reader: editor, OnlyRights: true}
	why, err := c.survey.Obstacles(ctx, c.kinds[row.TargetKind].Uses(target.RefOf(row)), rights)
	if err != nil || why == "" {
		return err
	}
	return apperr.Invalid("target", "would not run for %s, who owns the schedule: %s", owner.Name, why)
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
