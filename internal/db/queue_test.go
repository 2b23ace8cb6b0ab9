package db_test

import (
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
