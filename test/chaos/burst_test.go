//go:build unix

package chaos

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/app/apptest"
	"belfry/internal/client"
	"belfry/internal/db"
	"belfry/internal/db/dbtest"
)

func TestAKillLateInABurstRepeatsAtMost300Calls(t *testing.T) {
	const runs, mostRepeats = 1500, 300
	dbtest.EachLocation(t, func(t *testing.T, at db.Location) {
		instance, s := killable(t, at)
		late := make(chan struct{})
		receiver := apptest.NewReceiver(t, func(n int, _ http.ResponseWriter, _ *http.Request) {
			if n == runs-200 {
				close(late)
			}
		})
		_, err := instance.Create(t.Context(), runs, receiver.URL, func(int) client.Vars { return client.Vars{"trigger": client.Vars{"event": client.Vars{"name": "go"}}} })
		require.NoError(t, err)
		go func() { _ = instance.Do(t.Context(), `mutation { publishEvent(name: "go") { id } }`, nil, nil) }() // the kill may cut off its answer
		select {
		case <-late:
		case <-time.After(apptest.Patience):
			t.Fatal("the burst never came")
		}
		instance.Kill()
		require.NoError(t, instance.Start())
		s.Until("all have completed", func() bool {
			return s.Do(`{ runs(filter: {statuses: [COMPLETED]}) { totalCount } }`).Get("runs.totalCount").Int() == runs
		})
		assert.LessOrEqual(t, len(receiver.Calls()), runs+mostRepeats)
	})
}
