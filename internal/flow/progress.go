package flow

import (
	"context"
	"encoding/json"
	"slices"

	"belfry/ent"
	"belfry/ent/step"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/flow/plan"
	"belfry/internal/tmpl"
)

// maxShown is how many characters of a step's output the graph shows.
const maxShown = 4000

// gravity orders states from the mildest to the gravest. A step with several items shows the gravest of theirs.
var gravity = []api.FlowStepStatus{
	api.FlowStepStatusPending, api.FlowStepStatusSkipped, api.FlowStepStatusCompleted,
	api.FlowStepStatusWaiting, api.FlowStepStatusRunning, api.FlowStepStatusCancelled, api.FlowStepStatusFailed,
}

// Progress returns, by run, the states of the steps of those runs that ran a flow and whose content the viewer may see.
func (s *Service) Progress(ctx context.Context, runIDs []string) (map[string]*api.FlowRun, error) {
	rows, err := s.DB.Read.Step.Query().Where(step.RunIDIn(runIDs...), step.KindIn("flow", "step")).
		WithRun(func(q *ent.RunQuery) { q.Select("finished_at", "schedule_id") }).All(ctx)
	if err != nil {
		return nil, err
	}
	// journals has each run's entries by their keys.
	journals := map[string]map[string]*ent.Step{}
	for _, row := range rows {
		if journals[row.RunID] == nil {
			journals[row.RunID] = map[string]*ent.Step{}
		}
		journals[row.RunID][row.Key] = row
	}
	progress := map[string]*api.FlowRun{}
	for _, runID := range runIDs {
		journal := journals[runID]
		begun := journal[planKey(runID)]
		var def stored
		if begun == nil || json.Unmarshal(begun.Output, &def) != nil {
			continue
		}
		graph, err := plan.Compile(def.Definition)
		if err != nil {
			continue // the run's reason says why
		}
		editor, err := s.mayEditBoth(ctx, begun.Edges.Run.ScheduleID, def.FlowID)
		if err != nil {
			return nil, err
		}
		progress[runID] = &api.FlowRun{}
		for _, node := range graph.Nodes {
			shown := stateOf(node, begun.Edges.Run.FinishedAt != nil, journal)
			if !editor {
				shown.Output = nil
			}
			progress[runID].Steps = append(progress[runID].Steps, shown)
		}
		liftToLoops(progress[runID].Steps)
	}
	return progress, nil
}

// liftToLoops gives a for-each step, whose own work is only to list the items, the gravest state of the steps inside it.
func liftToLoops(steps []*api.FlowStepRun) {
	for _, loop := range steps {
		for _, inner := range steps {
			if api.Or(inner.Inside, "") == loop.Key && slices.Index(gravity, inner.Status) > slices.Index(gravity, loop.Status) {
				loop.Status = inner.Status
			}
		}
	}
}

// mayEditBoth reports whether the viewer may see the outputs of steps, which can hold what the flow's secrets fetched.
// A journal of release 0.2 has no flowID. The schedule's present flow then counts, but only for the schedule's owner.
func (s *Service) mayEditBoth(ctx context.Context, scheduleID, flowID string) (bool, error) {
	schedule, err := s.DB.Read.Schedule.Get(access.Writable(ctx), scheduleID)
	if err != nil || access.From(ctx).Admin {
		return err == nil, ent.MaskNotFound(err)
	}
	if flowID == "" && access.Manages(ctx, schedule.OwnerID) {
		flowID = schedule.TargetID
	}
	editable, err := s.Editable(ctx, []string{flowID})
	return len(editable) > 0, err
}

// stateOf sums up a step's entries in the journal, of which it has one for each item inside a for-each step.
func stateOf(node *plan.Node, runEnded bool, journal map[string]*ent.Step) *api.FlowStepRun {
	shown := &api.FlowStepRun{
		Key: node.Key, Kind: node.Action.Kind(), Needs: node.Needs, Status: api.FlowStepStatusPending,
		When: api.NilIfZero(node.When), Unless: api.NilIfZero(node.Unless), Inside: api.NilIfZero(node.Inside),
	}
	items := 1
	if node.Inside != "" {
		items = plan.MaxItems
	}
	for item := range items {
		row := journal[node.JournalKey(item)]
		if row == nil {
			continue
		}
		status := api.FlowStepStatus(row.Status)
		if runEnded && row.FinishedAt == nil {
			status = api.FlowStepStatusCancelled
		}
		if slices.Index(gravity, status) > slices.Index(gravity, shown.Status) {
			shown.Status = status
			shown.Message = api.NilIfZero(row.Error)
		}
		if shown.StartedAt == nil {
			shown.StartedAt = &row.StartedAt
		}
		if row.FinishedAt != nil && row.FinishedAt.After(api.Or(shown.FinishedAt, row.StartedAt.Add(-1))) {
			shown.FinishedAt = row.FinishedAt
		}
		if row.Status != step.StatusCOMPLETED {
			continue
		}
		shown.Finished++
		if shown.Output == nil {
			shown.Output = new(tmpl.Shorten(plan.Readable(shown.Kind, row.Output), maxShown))
		}
	}
	return shown
}
