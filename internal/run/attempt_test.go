package run

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/ent"
	entrun "belfry/ent/run"
	"belfry/internal/api"
)

func TestAClaimCostsAnAttemptUnlessItResumesOne(t *testing.T) {
	began, now := time.Unix(100, 0), time.Unix(200, 0)
	for name, c := range map[string]struct {
		before   ent.Run
		attempts int
		started  time.Time
	}{
		"first":                  {ent.Run{}, 1, now},
		"retry":                  {ent.Run{Attempts: 1, Epoch: 2, StartedAt: &began, ReasonCode: ReasonTimeout}, 2, began},
		"after a wait":           {ent.Run{Attempts: 1, Epoch: 2, StartedAt: &began, Resuming: true}, 1, began},
		"handed back, not begun": {ent.Run{Resuming: true}, 1, now},
	} {
		r := Claimed(&c.before, nil, &ent.Schedule{Version: 7}, now)
		assert.Equal(t, []any{entrun.StatusRUNNING, c.attempts, c.before.Epoch + 1, c.started, 7, ""},
			[]any{r.Status, r.Attempts, r.Epoch, *r.StartedAt, r.ScheduleVersion, r.ReasonCode}, name)
	}
}

func TestFailedAttemptsOfTheFirstFormatAreRead(t *testing.T) {
	attempts, err := FailedAttempts(&ent.Run{FailedAttempts: []byte(`[{"number":1,"endedAt":"2026-01-02T03:04:05Z","reason":{"code":"timeout","message":"Too slow."}}]`)})
	require.NoError(t, err)
	assert.Equal(t, []*api.FailedAttempt{{
		Number: 1, EndedAt: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC), Reason: &api.RunReason{Code: "timeout", Message: "Too slow."},
	}}, attempts)
}
