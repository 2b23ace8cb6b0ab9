//go:build unix

package chaos

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/client"
	"belfry/test/cluster"
)

type span struct{ from, to time.Time }

func (s span) overlaps(other span) bool { return s.from.Before(other.to) && other.from.Before(s.to) }

type call struct {
	span
	scheduleID, runID string
	attempt           int
}

type tick struct {
	scheduleID string
	at         int64
}

// witness is the outside receiver. It answers each call, after a while, with the number of its attempt.
type witness struct {
	url    string
	mu     sync.Mutex
	calls  map[tick][]call
	stalls []span
	// held holds, by path, the calls that are to be kept open and have not come yet.
	held map[string]*heldCall
}

// heldCall is the first call to an address. It stays open until it is released, or its caller hangs up.
type heldCall struct {
	url      string
	arrived  chan call
	released chan struct{}
}

func (h *heldCall) release() { close(h.released) }

func newWitness(t *testing.T) *witness {
	w := &witness{calls: map[tick][]call{}, held: map[string]*heldCall{}}
	server := httptest.NewServer(w)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	w.url = server.URL
	return w
}

func (w *witness) ServeHTTP(out http.ResponseWriter, r *http.Request) {
	c := call{span: span{from: time.Now()}, scheduleID: r.Header.Get("Belfry-Schedule-Id"), runID: r.Header.Get("Belfry-Run-Id")}
	c.attempt, _ = strconv.Atoi(r.Header.Get("Belfry-Attempt"))
	at, _ := time.Parse(time.RFC3339, r.Header.Get("Belfry-Scheduled-At"))
	var released <-chan struct{}
	answerAt := time.After(time.Duration(at.Unix()%3+1) * 500 * time.Millisecond)
	if held := w.takeHeld(r.URL.Path); held != nil {
		held.arrived <- c
		released, answerAt = held.released, nil
	}
	select {
	case <-answerAt:
	case <-released:
	case <-r.Context().Done():
	}
	c.to = time.Now()
	w.mu.Lock()
	defer w.mu.Unlock()
	key := tick{c.scheduleID, at.Unix()}
	w.calls[key] = append(w.calls[key], c)
	_, _ = io.WriteString(out, fmt.Sprint("attempt ", c.attempt))
}

// hold returns a new address, whose first call is kept open.
func (w *witness) hold(number int) *heldCall {
	path := fmt.Sprint("/held/", number)
	held := &heldCall{url: w.url + path, arrived: make(chan call, 1), released: make(chan struct{})}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.held[path] = held
	return held
}

func (w *witness) takeHeld(path string) *heldCall {
	w.mu.Lock()
	defer w.mu.Unlock()
	held := w.held[path]
	delete(w.held, path)
	return held
}

// stalled records a fault during which a process cannot end its calls, and gives it a second to do so.
func (w *witness) stalled(fault func()) {
	began := time.Now()
	fault()
	time.Sleep(time.Second)
	w.stalls = append(w.stalls, span{began, time.Now()})
}

type storedRun struct {
	ID, Status, Result       string
	Attempts, MissedCount    int
	ScheduledAt, MissedUntil time.Time
	FinishedAt               *time.Time
}

// settled returns a schedule's runs once the latest is its last, and all have ended.
func settled(t *testing.T, instance *cluster.Instance, id string, isLast func(storedRun) bool) (runs []storedRun) {
	require.Eventually(t, func() bool {
		var err error
		runs, err = client.List[storedRun](t.Context(), instance, `query($id: ID!, $first: Int, $after: Cursor) {
			runs(filter: {scheduleId: $id}, first: $first, after: $after) { pageInfo { hasNextPage endCursor }
			nodes { id status result attempts missedCount scheduledAt missedUntil finishedAt } } }`, client.Vars{"id": id}, 0, nil)
		return err == nil && len(runs) > 0 && isLast(runs[0]) &&
			!slices.ContainsFunc(runs, func(r storedRun) bool { return r.FinishedAt == nil })
	}, 3*time.Minute+*duration, 500*time.Millisecond, "the runs of %s never settled", id)
	return runs
}

// account compares the history and the calls with the whole seconds from first to last.
func account(t *testing.T, instance *cluster.Instance, w *witness, ids []string, first, last time.Time) {
	totals := map[string]int{}
	isLast := func(r storedRun) bool { return r.ScheduledAt.Equal(last) || r.MissedUntil.Equal(last) }
	for _, id := range ids {
		covering := map[int64][]storedRun{}
		for _, r := range settled(t, instance, id, isLast) {
			for i := range max(r.MissedCount, 1) {
				at := r.ScheduledAt.Unix() + int64(i)
				covering[at] = append(covering[at], r)
			}
		}
		assert.Len(t, covering, int(last.Unix()-first.Unix()+1))
		for at := first.Unix(); at <= last.Unix(); at++ {
			require.NotEmpty(t, covering[at], "a tick is unaccounted for: %s at second %d", id, at-first.Unix())
			require.Len(t, covering[at], 1, "a tick has two runs")
			r := covering[at][0]
			totals[r.Status]++
			totals["repeated attempts"] += max(r.Attempts-1, 0)
			w.check(t, tick{id, at}, r)
		}
	}
	t.Log(totals)
	assert.Positive(t, totals["COMPLETED"])
}

func (w *witness) check(t *testing.T, key tick, r storedRun) {
	w.mu.Lock()
	defer w.mu.Unlock()
	calls := w.calls[key]
	if r.Status != "COMPLETED" {
		require.Contains(t, []string{"MISSED", "SKIPPED"}, r.Status)
		require.Empty(t, calls)
		return
	}
	require.NotEmpty(t, calls)
	require.Equal(t, fmt.Sprint("attempt ", r.Attempts), r.Result, "an attempt that had lost its lease wrote the result")
	for i, c := range calls {
		require.Equal(t, r.ID, c.runID, "a tick has two runs")
		require.GreaterOrEqual(t, c.from.Unix(), key.at, "a call came early")
		for _, other := range calls[:i] {
			require.NotEqual(t, other.attempt, c.attempt, "an attempt called twice")
			// Only a frozen or killed process cannot hang up. One that has lost the database must have done so before its call is repeated.
			excused := slices.ContainsFunc(w.stalls, other.overlaps)
			assert.False(t, c.overlaps(other.span) && !excused, "a call of %s overlapped its repeat", r.ID)
		}
	}
}
