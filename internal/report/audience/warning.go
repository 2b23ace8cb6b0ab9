package audience

import (
	"context"
	"strings"

	"github.com/samber/lo"

	"belfry/ent"
	entrun "belfry/ent/run"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/run"
	"belfry/internal/target"
)

// maxNamedRows is the most rows that one sentence of a warning names.
const maxNamedRows = 10

// Review brings the warning of a completed run up to date with its parts. Call it when one of them has been
// redone, or its message was given up or is sent again. It needs no rights, and ignores an empty id.
func Review(ctx context.Context, tx *db.Tx, parentID string) error {
	if parentID == "" {
		return nil
	}
	ctx = access.System(ctx)
	// With the lock, a run that is just completing either sees the caller's change, or is seen as completed here.
	if err := tx.Lock(ctx, entrun.Table, parentID); err != nil {
		return err
	}
	parent, err := db.OrNil(tx.Run.Query().Where(entrun.ID(parentID), entrun.StatusEQ(entrun.StatusCOMPLETED)).
		Select(entrun.FieldScheduleID, entrun.FieldMeta).Only(ctx))
	if err != nil || parent == nil {
		return err
	}
	warning, err := warningOf(ctx, tx.Client, parentID, target.MetaOf(parent).Parts)
	if err != nil {
		return err
	}
	return run.SetWarning(ctx, tx, parent, api.Or(warning, api.RunReason{}))
}

// warningOf says which of a run's parts were not made, have a warning or were not delivered. It is nil if all is well.
func warningOf(ctx context.Context, c *ent.Client, parentID string, total int) (*api.RunReason, error) {
	parent, err := c.Run.Query().Where(entrun.ID(parentID)).
		Select(entrun.FieldScheduleID, entrun.FieldScheduledAt, entrun.FieldPrivate).Only(ctx)
	if err != nil {
		return nil, err
	}
	parts := func(which run.Predicate) ([]*ent.Run, error) {
		return c.Run.Query().Where(run.PartsOf(parent.ScheduleID, parent.ScheduledAt, parentID), entrun.FinishedAtNotNil(), which).
			Order(entrun.ByID()).Select(entrun.FieldStatus, entrun.FieldReasonCode, entrun.FieldPartName, entrun.FieldPrivate).All(ctx)
	}
	withReason, err := parts(entrun.Or(entrun.StatusNEQ(entrun.StatusCOMPLETED), entrun.ReasonCodeNEQ("")))
	if err != nil {
		return nil, err
	}
	undelivered, err := parts(entrun.And(entrun.StatusEQ(entrun.StatusCOMPLETED), run.Undelivered))
	if err != nil {
		return nil, err
	}
	unmade := lo.Filter(withReason, func(p *ent.Run, _ int) bool { return p.Status != entrun.StatusCOMPLETED })
	warned := lo.Filter(withReason, func(p *ent.Run, _ int) bool { return run.Warned(p) })

	code := run.ReasonPartsWarned
	var sentences []i18n.Text
	if len(unmade) > 0 {
		code = run.ReasonPartsFailed
		sentences = append(sentences, i18n.Say("%d of %d reports were not made.", len(unmade), total), namesOf(parent, unmade))
	}
	if len(warned) > 0 {
		sentences = append(sentences, i18n.Say("%d of %d reports have a warning.", len(warned), total), namesOf(parent, warned))
	}
	if len(undelivered) > 0 {
		sentences = append(sentences, i18n.Say("%d of %d reports were not delivered.", len(undelivered), total), namesOf(parent, undelivered))
	}
	if len(sentences) == 0 {
		return nil, nil
	}
	return &api.RunReason{Code: code, Message: i18n.Join(lo.Compact(sentences), " ")}, nil
}

// namesOf names the rows of some parts. It leaves out a private one unless the parent is private too, since others read that one's reason.
func namesOf(parent *ent.Run, parts []*ent.Run) i18n.Text {
	var names []string
	for _, part := range parts {
		if part.PartName != "" && (parent.Private || !part.Private) {
			names = append(names, part.PartName)
		}
	}
	if len(names) == 0 {
		return ""
	}
	names = lo.Slice(names, 0, maxNamedRows)
	if len(names) < len(parts) {
		names = append(names, "…")
	}
	return i18n.Say("This concerns %s.", strings.Join(names, ", "))
}
