package flow

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"belfry/ent"
	"belfry/ent/step"
	"belfry/internal/api"
	"belfry/internal/flow/plan"
)

func TestARepeatedStepShowsTheGravestStateOfItsItems(t *testing.T) {
	node := &plan.Node{Step: plan.Step{Key: "ask", Inside: "each", Action: plan.Action{Model: &plan.Model{}}}}
	noon := time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)
	done := &ent.Step{Status: step.StatusCOMPLETED, FinishedAt: &noon, Output: []byte(`"yes"`)}
	failed := &ent.Step{Status: step.StatusFAILED, FinishedAt: &noon}
	running := &ent.Step{Status: step.StatusRUNNING}
	for name, c := range map[string]struct {
		items    []*ent.Step
		runEnded bool
		want     api.FlowStepStatus
		finished int
	}{
		"not begun":     {nil, false, api.FlowStepStatusPending, 0},
		"all done":      {[]*ent.Step{done, done}, true, api.FlowStepStatusCompleted, 2},
		"one at work":   {[]*ent.Step{done, running}, false, api.FlowStepStatusRunning, 1},
		"one cut short": {[]*ent.Step{done, running}, true, api.FlowStepStatusCancelled, 1},
		"one failed":    {[]*ent.Step{failed, running, done}, true, api.FlowStepStatusFailed, 1},
	} {
		journal := map[string]*ent.Step{}
		for i, item := range c.items {
			journal[node.JournalKey(i)] = item
		}
		shown := stateOf(node, c.runEnded, journal)
		assert.Equal(t, c.want, shown.Status, name)
		assert.Equal(t, c.finished, shown.Finished, name)
	}
}
