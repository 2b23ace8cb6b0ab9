package schedule

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/ent"
	entschedule "belfry/ent/schedule"
	"belfry/internal/api"
	"belfry/internal/target"
)

func TestEveryColumnIsStored(t *testing.T) {
	m := ent.NewClient().Schedule.UpdateOneID("sch_1").Mutation()
	require.NoError(t, store(m, blank()))
	written := append(m.Fields(), m.ClearedFields()...)
	assert.ElementsMatch(t, entschedule.Columns, append(written, entschedule.FieldID, entschedule.FieldCreatedAt, entschedule.FieldUpdatedAt))
}

func TestADefaultThatFollowsTheTriggerOrTargetYieldsToAChoice(t *testing.T) {
	s := &Service{kinds: target.Kinds{entschedule.TargetKindAGENT: asking{}}}
	defaulted := func(in *api.UpdateScheduleInput) *ent.Schedule {
		row := blank()
		row.EventName, row.TargetKind = "order.paid", entschedule.TargetKindAGENT
		s.applyDefaults(Edit{Schedule: row, Input: in})
		return row
	}
	silent := defaulted(&api.UpdateScheduleInput{})
	assert.Equal(t, entschedule.OverlapQUEUE, silent.Overlap)
	assert.Equal(t, entschedule.AutonomyASK, silent.Autonomy)

	chosen := defaulted(&api.UpdateScheduleInput{Autonomy: new(entschedule.AutonomyFULL), Policy: &api.PolicyInput{Overlap: new(entschedule.OverlapSKIP)}})
	assert.Equal(t, entschedule.OverlapSKIP, chosen.Overlap)
	assert.Equal(t, entschedule.AutonomyFULL, chosen.Autonomy)
}

type asking struct{ target.Kind }

func (asking) Traits() target.Traits { return target.Traits{Asks: true} }
