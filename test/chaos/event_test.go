//go:build unix

package chaos

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/app/apptest"
	"belfry/internal/client"
	"belfry/test/cluster"
)

// sendEvents publishes numbered events until ctx ends, each again under its key until an instance
// accepts it. The function that it returns checks that each was worked by one run, in order.
func sendEvents(ctx context.Context, t *testing.T, instances []*cluster.Instance) (check func()) {
	receiver := apptest.NewReceiver(t, nil)
	admin := &apptest.Client{T: t, URL: instances[0].URL, Token: instances[0].Token}
	id := admin.CreateSchedule(apptest.V{
		"trigger": apptest.V{"event": apptest.V{"name": "numbered"}},
		"target":  apptest.V{"handler": apptest.V{"name": "http", "config": apptest.V{"url": receiver.URL, "body": "{{event.n}}"}}},
	})
	accepted := make(chan []string, 1)
	go func() {
		var sent []string
		defer func() { accepted <- sent }()
		random := rand.New(rand.NewPCG(*seed, 1))
		for unsure := false; (ctx.Err() == nil || unsure) && t.Context().Err() == nil; time.Sleep(200 * time.Millisecond) {
			n := fmt.Sprint(len(sent))
			limited, cancel := context.WithTimeout(t.Context(), time.Second)
			err := instances[random.IntN(len(instances))].Do(limited, `mutation($key: String, $payload: JSON) { publishEvent(name: "numbered", key: $key, payload: $payload) { id } }`,
				client.Vars{"key": n, "payload": client.Vars{"n": len(sent)}}, nil)
			cancel()
			if unsure = err != nil; !unsure {
				sent = append(sent, n)
			}
		}
	}()
	return func() {
		sent := <-accepted
		require.NotEmpty(t, sent)
		admin.Until("every event is worked", func() bool { return len(admin.History(id, "PENDING", "RUNNING")) == 0 })
		var worked []string
		keys := map[string]bool{}
		for _, call := range receiver.Calls() {
			// A repeat by a process that was frozen may come late.
			if keys[call.Header.Get("Idempotency-Key")] = true; !slices.Contains(worked, call.Body) {
				worked = append(worked, call.Body)
			}
		}
		assert.Equal(t, sent, worked, "an event is lost or out of order")
		assert.Len(t, keys, len(sent), "an event has two runs")
	}
}
