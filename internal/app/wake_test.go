package app_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	entschedule "belfry/ent/schedule"
	"belfry/internal/app"
	"belfry/internal/app/apptest"
	"belfry/internal/db"
	"belfry/internal/db/dbtest"
	"belfry/internal/llm"
	"belfry/internal/llm/llmtest"
	"belfry/internal/target"
)

// napper is a target that parks until a moment, and says so each time.
type napper struct {
	target.Kind
	until  time.Time
	parked chan struct{}
}

func (n *napper) Run(_ context.Context, _ *target.Attempt) (*target.Result, error) {
	if n.until.IsZero() {
		n.until = time.Now().Add(2 * time.Second)
	}
	if !time.Now().Before(n.until) {
		return &target.Result{Text: "Awake"}, nil
	}
	n.parked <- struct{}{}
	return nil, target.Wait("napping", n.until, "It naps.")
}

func TestARunThatIsWokenJustBeforeItsOwnTimeGoesOn(t *testing.T) {
	t.Parallel()
	dbtest.EachLocation(t, func(t *testing.T, at db.Location) {
		kind := &napper{parked: make(chan struct{}, 10)}
		s := apptest.StartWith(t, at, func(a *app.App) {
			kind.Kind = a.Resolver.Kinds[entschedule.TargetKindHANDLER]
			a.Resolver.Kinds[entschedule.TargetKindHANDLER] = kind
		}, "BELFRY_SCHEDULER_LEASE_DURATION=10m") // far longer than the test waits
		id := s.RunNow(s.CreateSchedule(obj{"target": apptest.NewReceiver(t, nil).Target()}))
		<-kind.parked
		// By then the engine has the job for the run's own time, which the waking makes stale.
		time.Sleep(700 * time.Millisecond)
		_, err := s.Runs.CallBack(t.Context(), id)
		require.NoError(t, err)
		assert.EqualValues(t, 1, s.AwaitRun(id, "COMPLETED").Get("attempts").Int())
	})
}

// parkForProvider fills a provider, and leaves the runs in its line nothing but a waking to go on by.
func parkForProvider(t *testing.T, s *apptest.Server) (runID string, release chan struct{}) {
	const rows = 8
	release = make(chan struct{})
	model := llmtest.Script(t, llmtest.Reply{Text: "Hi", Hold: release})
	modelID := s.CreateModel(model, obj{"providerId": s.CreateProvider(model, llm.OpenAICompatible, obj{"maxConcurrentCalls": 1})})
	runID = s.RunNow(s.CreateSchedule(obj{"prompt": "Hi", "target": obj{"modelId": modelID}, "audienceRows": numberedRows(rows)}))
	s.Until("all but two are parked", func() bool {
		return len(partsOf(s.Client, runID).Get(`#(status=="WAITING")#`).Array()) == rows-2
	})
	execSQL(t, s.DB, "UPDATE runs SET due_at = NULL WHERE status = 'WAITING'")
	return runID, release
}

func TestRunsThatWaitForAProviderGoOnAfterARestart(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		runID, release := parkForProvider(t, s)
		s.Stop()
		close(release)
		// The stopping server may have called some of them back, but not all.
		s.Restart().AwaitRun(runID, "COMPLETED")
	})
}

func TestRunsThatWaitForAProviderAreWokenWhenAnotherInstanceLeaves(t *testing.T) {
	t.Parallel()
	at := dbtest.Postgres(t)
	leaving := apptest.Start(t, at)
	staying := apptest.Start(t, at)
	id := staying.RunNow(staying.CreateSchedule(obj{"target": apptest.NewReceiver(t, nil).Target()}))
	staying.AwaitRun(id, "COMPLETED")
	// As if it stood in the line of the instance that leaves.
	execSQL(t, staying.DB, "UPDATE runs SET status = 'WAITING', reason_code = $2, resuming = true, finished_at = NULL WHERE id = $1", id, target.ProviderBusy)
	leaving.Stop()
	staying.AwaitRun(id, "COMPLETED")
}

func TestAnAnswerIsStoredBeforeItsSlotGoesToTheNextCall(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		const rows, slots = 60, 3
		model := llmtest.Start(t, func(r llmtest.Request) llmtest.Reply {
			var stored int
			err := s.DB.QueryRow(t.Context(), "SELECT count(*) FROM steps WHERE kind = 'model' AND status = 'COMPLETED'").Scan(&stored)
			assert.NoError(t, err)
			assert.LessOrEqual(t, r.Number-stored, slots, "a crash now would repeat more calls than there are slots")
			return llmtest.Say("Hi")
		})
		modelID := s.CreateModel(model, obj{"providerId": s.CreateProvider(model, llm.OpenAICompatible, obj{"maxConcurrentCalls": slots})})
		s.AwaitRun(s.RunNow(s.CreateSchedule(obj{"prompt": "Hi", "target": obj{"modelId": modelID}, "audienceRows": numberedRows(rows)})), "COMPLETED")
		assert.Len(t, model.Requests(), rows)
	})
}
