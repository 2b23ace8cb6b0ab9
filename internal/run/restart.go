package run

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/samber/lo"

	"belfry/ent"
	entrun "belfry/ent/run"
	"belfry/ent/step"
	"belfry/internal/access"
	"belfry/internal/api/loader"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/id"
	"belfry/internal/target"
)

// restartable returns a run that the viewer may restart, with its schedule.
func restartable(ctx context.Context, c *ent.Client, runID string) (*ent.Run, error) {
	if _, err := access.ForWrite(ctx, "run", c.Run.Get, runID); err != nil {
		return nil, err
	}
	old, err := c.Run.Query().Where(entrun.ID(runID)).WithSchedule().Only(access.System(ctx))
	if err != nil {
		return nil, err
	}
	flawed, err := isFlawedPart(ctx, c, old)
	switch {
	case err != nil:
		return nil, err
	case !flawed && (!stopped(old) || !Delivered(old)):
		return nil, apperr.Conflict("only a failed or cancelled run of the schedule itself can be restarted")
	case old.RestartedAs != "":
		return nil, apperr.Conflict("this run has been restarted already, as %s", old.RestartedAs)
	case old.PrivateTo != "":
		return nil, apperr.Conflict("this run read the private sources of an earlier owner")
	case flawed:
		return old, nil
	}
	// If this is a part and its parent was restarted, that restart has already repeated it.
	parentRestarts, err := c.Run.Query().Where(entrun.ID(old.ParentID), entrun.RestartedAsNEQ("")).
		Select(entrun.FieldRestartedAs).Strings(access.System(ctx))
	if err != nil {
		return nil, err
	}
	if len(parentRestarts) > 0 {
		return nil, apperr.Conflict("this run has been restarted already, as %s", parentRestarts[0])
	}
	return old, nil
}

func stopped(r *ent.Run) bool {
	return r.Status == entrun.StatusFAILED || r.Status == entrun.StatusCANCELLED
}

// isFlawedPart reports whether a run is a part that completed, but has a warning or a message that was given up.
func isFlawedPart(ctx context.Context, c *ent.Client, r *ent.Run) (bool, error) {
	if r.ParentID == "" || r.Status != entrun.StatusCOMPLETED {
		return false, nil
	}
	if Warned(r) {
		return true, nil
	}
	return c.Run.Query().Where(entrun.ID(r.ID), Undelivered).Exist(access.System(ctx))
}

// Restartable returns a run if the viewer may restart it.
func (s *Service) Restartable(ctx context.Context, runID string) (*ent.Run, error) {
	return restartable(ctx, s.db.Read, runID)
}

// RestartID returns the id of the run that restarted one, or nothing. A part that did not complete is restarted with its parent too.
func (s *Service) RestartID(ctx context.Context, r *ent.Run) (string, error) {
	if r.RestartedAs != "" || r.ParentID == "" || !stopped(r) {
		return r.RestartedAs, nil
	}
	return loader.One(ctx, "restarts", r.ParentID, func(ctx context.Context, ids []string) (map[string]string, error) {
		parents, err := s.db.Read.Run.Query().Where(db.IDIn(ids)).Select(entrun.FieldRestartedAs).All(access.System(ctx))
		return lo.Associate(parents, func(p *ent.Run) (string, string) { return p.ID, p.RestartedAs }), err
	})
}

// Restart starts a run for the same moment as a failed or cancelled one. The new run gets the old one's files,
// and reuses those of its finished steps whose input is the same. For a part, a row that is not nil replaces the old one's.
func (s *Service) Restart(ctx context.Context, tx *db.Tx, runID string, row json.RawMessage) (*ent.Run, error) {
	old, err := restartable(AsStored(ctx), tx.Client, runID)
	if err != nil {
		return nil, err
	}
	if _, err := Runnable(ctx, tx, old.ScheduleID); err != nil {
		return nil, err
	}
	// Check again now that the schedule is locked, in case someone else has just restarted the run.
	if _, err := restartable(ctx, tx.Client, runID); err != nil {
		return nil, err
	}
	origin := entrun.OriginRESTART
	if old.ParentID != "" {
		origin = entrun.OriginPART
	}
	if row != nil {
		old.Parameters = row
		old.PartName = PartName(row)
	}
	runs, err := s.Start(ctx, tx, Request{
		ScheduleID: old.ScheduleID, Origin: origin, RestartOf: old.ID,
		At: old.ScheduledAt, DatedAt: old.DatedAt,
		ParentID: old.ParentID, PartName: old.PartName, Parameters: old.Parameters,
		Event: old.Event, EventChain: old.EventChain, Private: old.Private,
	})
	if err != nil {
		return nil, err
	}
	tx.Publish(Changed(old))
	if _, err := tx.Exec(ctx, "UPDATE runs SET restarted_as = $2 WHERE id = $1", old.ID, runs[0].ID); err != nil {
		return nil, err
	}
	return runs[0], copyFiles(ctx, tx, old.ID, runs[0].ID)
}

func copyFiles(ctx context.Context, tx *db.Tx, from, to string) error {
	const columns = "created_at, kind, name, title, media_type, size, drawing, formats, content"
	files, err := tx.Strings(ctx, "SELECT id FROM attachments WHERE run_id = $1 AND kind <> 'DOCUMENT' ORDER BY id", from)
	if err != nil {
		return err
	}
	const copyOne = "INSERT INTO attachments (id, run_id, " + columns + ") SELECT $1, $2, " + columns + " FROM attachments WHERE id = $3"
	for _, fileID := range files {
		if _, err := tx.Exec(ctx, copyOne, id.New("att"), to, fileID); err != nil {
			return err
		}
	}
	return nil
}

// Repeats names the actions that a run has done or begun, and that a restart may do a second time.
func (s *Service) Repeats(ctx context.Context, kinds target.Kinds, runID string) ([]string, error) {
	old, err := restartable(ctx, s.db.Read, runID)
	if apperr.As(err) != nil {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	schedule := old.Edges.Schedule
	keeper, ok := target.As[target.Keeper](kinds[schedule.TargetKind])
	if !ok || (old.Private && !access.Manages(ctx, schedule.OwnerID)) {
		return nil, nil
	}
	ctx = access.System(ctx)
	next := *old
	next.ID = ""
	next.RestartOf = old.ID
	next.FinishedAt = nil
	a := &target.Attempt{DB: s.db, Run: &next, Schedule: schedule}
	earlier, err := a.Earlier(ctx)
	if err != nil {
		return nil, err
	}
	// A tool's step with no input was stored without saying whether it acts, so it is assumed to.
	mayAct := step.Or(step.Acts(true), step.And(step.Kind("tool"), step.Input(""), step.NameNEQ("create_chart")))
	acted, err := s.db.Read.Step.Query().
		Where(step.RunIDIn(earlier...), mayAct, step.StatusIn(step.StatusCOMPLETED, step.StatusRUNNING), step.Error("")).
		Order(step.ByID()).
		Select(without(step.Columns, step.FieldOutput)...).
		All(ctx)
	if err != nil || len(acted) == 0 {
		return nil, err
	}
	keeps, err := keeper.Keeps(ctx, a)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, s := range acted {
		if !keeps(s) && !slices.Contains(names, s.Name) {
			names = append(names, s.Name)
		}
	}
	return names, nil
}
