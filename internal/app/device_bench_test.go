//go:build unix

package app_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"github.com/stretchr/testify/require"

	"belfry/internal/app/apptest"
	"belfry/internal/db"
	"belfry/internal/db/dbtest"
	"belfry/internal/runner/wire"
)

// deviceSlot speaks the runner's protocol on a WebSocket of its own, and starts no process.
type deviceSlot struct {
	conn    *wire.Conn
	started chan deviceStart
	running string
}

type deviceStart struct {
	id string
	at time.Time
}

func deviceConnect(b *testing.B, s *apptest.Server, d *deviceRunner) *deviceSlot {
	socket, _, err := websocket.DefaultDialer.DialContext(b.Context(), "ws"+strings.TrimPrefix(s.URL, "http")+wire.Path, http.Header{"Authorization": {"Bearer " + d.token}})
	require.NoError(b, err)
	slot := &deviceSlot{conn: wire.NewConn(socket), started: make(chan deviceStart, 1)}
	b.Cleanup(slot.conn.Close)
	require.NoError(b, slot.conn.Send(wire.Message{Hello: &wire.Hello{Session: d.id, Interpreters: []string{wire.Sh}}}))
	go func() {
		defer close(slot.started)
		for m, err := slot.conn.Receive(); err == nil; m, err = slot.conn.Receive() {
			if m.Offer != "" {
				_ = slot.conn.Send(wire.Message{Accept: m.Offer}) // Receive fails too
			} else if m.Start != nil {
				slot.started <- deviceStart{m.Start.ID, time.Now()}
			}
		}
	}()
	go func() {
		for slot.conn.Send(wire.Message{Heartbeat: true}) == nil {
			time.Sleep(wire.HeartbeatInterval)
		}
	}()
	return slot
}

// await returns when the slot's next script arrived.
func (slot *deviceSlot) await(b *testing.B) time.Time {
	start, open := <-slot.started
	require.True(b, open, "the connection has ended")
	slot.running = start.id
	return start.at
}

// BenchmarkDeviceRefill times a full fleet with 100 scripts waiting: from a runner's report that its script
// has ended to that runner's receipt of the next one. The baseline is a fleet of one.
func BenchmarkDeviceRefill(b *testing.B) {
	for _, database := range []struct {
		name string
		open func(testing.TB) db.Location
	}{{"sqlite", dbtest.SQLite}, {"postgres", dbtest.Postgres}} {
		for _, size := range []struct{ runners, atOnce int }{{1, 1}, {200, 1}, {200, 10}} {
			b.Run(fmt.Sprintf("%s/runners=%d/at_once=%d", database.name, size.runners, size.atOnce), func(b *testing.B) {
				f := newFleet(apptest.Start(b, database.open(b)))
				slots := make([]*deviceSlot, size.runners)
				for i := range slots {
					slots[i] = deviceConnect(b, f.Server, deviceEnroll(f.Server, fmt.Sprint("device ", i), f.pool, 1))
				}
				id := f.schedule(f.gate("Gate", false))
				for range size.runners + 99 {
					f.RunNow(id)
				}
				for _, slot := range slots {
					slot.await(b)
				}
				f.queue(id)

				var times []time.Duration
				for b.Loop() {
					freed := slots[len(times)%len(slots):][:size.atOnce]
					began := time.Now()
					for _, slot := range freed {
						require.NoError(b, slot.conn.Send(wire.Message{Done: &wire.Done{ID: slot.running, Ending: wire.Exited}}))
					}
					for _, slot := range freed {
						times = append(times, slot.await(b).Sub(began))
					}
					for range freed {
						f.RunNow(id)
					}
				}
				b.ReportMetric(percentile(times, 50), "p50-ms")
				b.ReportMetric(percentile(times, 99), "p99-ms")
			})
		}
	}
}
