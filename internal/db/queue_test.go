package db_test

import (
	"context"
	"testing"
	"time"

	"github.com/riverqueue/river"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/db"
	"belfry/internal/db/dbtest"
)

type laterJob struct{}

func (laterJob) Kind() string { return "later" }

func TestAJobWithATimeDoesNotWaitForRiversLeader(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *db.DB) {
		require.NoError(t, d.Tx(t.Context(), func(tx *db.Tx) error {
			_, err := tx.EnqueueMany(t.Context(), []river.InsertManyParams{{Args: laterJob{}, InsertOpts: &river.InsertOpts{ScheduledAt: time.Now().Add(time.Hour)}}})
			return err
		}))
		states, err := d.Strings(t.Context(), "SELECT state FROM river_job WHERE scheduled_at > created_at")
		require.NoError(t, err)
		assert.Equal(t, []string{"available"}, states)
	})
}

type endingJob struct{ Snooze bool }

func (endingJob) Kind() string { return "ending" }

func TestACompletedJobIsDeletedAndAnotherIsKept(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *db.DB) {
		workers := river.NewWorkers()
		river.AddWorker(workers, river.WorkFunc(func(_ context.Context, job *river.Job[endingJob]) error {
			if job.Args.Snooze {
				return river.JobSnooze(time.Hour)
			}
			return nil
		}))
		queue, release, err := d.NewQueue(t.Context(), &river.Config{Workers: workers, Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: 10}}})
		require.NoError(t, err)
		defer release()
		snoozed, cancel := queue.Subscribe(river.EventKindJobSnoozed)
		defer cancel()
		_, err = queue.InsertMany(t.Context(), []river.InsertManyParams{{Args: endingJob{}}, {Args: endingJob{Snooze: true}}, {Args: endingJob{}}})
		require.NoError(t, err)
		require.NoError(t, queue.Start(t.Context()))
		<-snoozed
		require.NoError(t, queue.Stop(t.Context()))
		left, err := d.Strings(t.Context(), "SELECT id || ' ' || state FROM river_job")
		require.NoError(t, err)
		assert.Equal(t, []string{"2 scheduled"}, left)
	})
}
