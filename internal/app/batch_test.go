package app_test

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/app"
	"belfry/internal/app/apptest"
	"belfry/internal/db"
	"belfry/internal/db/dbtest"
	"belfry/internal/run"
)

// refusing is an observer that fails on the runs of one schedule.
type refusing struct{ name string }

func (o refusing) RunsEnded(_ context.Context, _ *db.Tx, ended []run.Ended) error {
	if slices.ContainsFunc(ended, func(e run.Ended) bool { return e.Schedule.Name == o.name }) {
		return errors.New("refused")
	}
	return nil
}

func TestOneBadRunInABatchCostsTheOthersNothing(t *testing.T) {
	t.Parallel()
	dbtest.EachLocation(t, func(t *testing.T, at db.Location) {
		const runs = 20
		s := apptest.StartWith(t, at, func(a *app.App) { a.Runs.Observe(refusing{"7"}) })
		// All are answered at once, so that their ends share a commit.
		all := make(chan struct{})
		var arrived atomic.Int32
		receiver := apptest.NewReceiver(t, func(int, http.ResponseWriter, *http.Request) {
			if arrived.Add(1) == runs {
				close(all)
			}
			<-all
		})
		var ids []string
		for i := range runs {
			ids = append(ids, s.RunNow(s.CreateSchedule(obj{"name": strconv.Itoa(i), "target": receiver.Target()})))
		}
		for _, id := range ids {
			require.EqualValues(t, 1, s.AwaitRun(id, "COMPLETED").Get("attempts").Int())
		}
		assert.Len(t, receiver.Calls(), runs)
	})
}
