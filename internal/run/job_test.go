package run_test

import (
	"context"
	"testing"
	"time"

	"github.com/riverqueue/river"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/db"
	"belfry/internal/db/dbtest"
	"belfry/internal/run"
)

func TestOnlyJobsThatWereFetchedLongAgoArePurged(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *db.DB) {
		fetched, workers := make(chan struct{}), river.NewWorkers()
		river.AddWorker(workers, river.WorkFunc(func(context.Context, *river.Job[run.Job]) error {
			close(fetched)
			<-t.Context().Done()
			return nil
		}))
		queue, release, err := d.NewQueue(t.Context(), &river.Config{Workers: workers, Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: 1}}})
		require.NoError(t, err)
		_, err = queue.InsertMany(t.Context(), []river.InsertManyParams{{Args: run.Job{RunID: "fetched"}}, {Args: run.Job{RunID: "waiting"}}})
		require.NoError(t, err)
		require.NoError(t, queue.Start(t.Context()))
		t.Cleanup(func() {
			<-queue.Stopped()
			release()
		})
		<-fetched
		after := func(age time.Duration) []string {
			require.NoError(t, run.PurgeJobs(t.Context(), d, time.Now().Add(-age)))
			left, err := d.Strings(t.Context(), "SELECT state FROM river_job ORDER BY id")
			require.NoError(t, err)
			return left
		}
		assert.Equal(t, []string{"running", "available"}, after(time.Minute))
		assert.Equal(t, []string{"available"}, after(-time.Minute))
	})
}
