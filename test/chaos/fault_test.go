//go:build unix

package chaos

import (
	"math/rand/v2"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"belfry/internal/app/apptest"
	"belfry/internal/client"
	"belfry/internal/db"
	"belfry/internal/db/pgtemp"
	"belfry/test/cluster"
)

const (
	// A freeze and a cut outlast a lease and a pass of the reaper.
	freezeFor = 5 * time.Second
	cutFor    = 5 * time.Second
	// outageFor is long enough to miss ticks.
	outageFor = 12 * time.Second
)

// node is an instance under test.
type node struct {
	*cluster.Instance
	// link is nil on SQLite.
	link *link
}

// saboteur causes the faults. Each that stops an instance is aimed at one with a call in flight.
type saboteur struct {
	t       *testing.T
	store   *db.DB
	witness *witness
	random  *rand.Rand
	// server is nil on SQLite.
	server *pgtemp.Server
	nodes  []*node
	// byID finds a node by the id of one of its processes.
	byID  map[string]*node
	baits []*bait
}

// bait is a run whose first call the witness keeps open, so that a fault cannot miss it.
type bait struct {
	scheduleID string
	*heldCall
	// mustRepeat says that the fault leaves its first attempt no way to finish.
	mustRepeat bool
}

// serve starts one more instance, on PostgreSQL with a link of its own.
func (s *saboteur) serve(installation *cluster.Installation) {
	n := &node{}
	var settings []string
	if s.server != nil {
		n.link = newLink(s.t, s.server.URL)
		settings = append(settings, n.link.setting())
	}
	var err error
	n.Instance, err = installation.Serve(settings...)
	require.NoError(s.t, err)
	s.t.Cleanup(n.Kill)
	s.nodes = append(s.nodes, n)
	s.identify(n)
}

// identify learns the id of a process that has just started: it is the one that no other has.
func (s *saboteur) identify(n *node) {
	for _, id := range s.query("SELECT id FROM instances") {
		if s.byID[id] == nil {
			s.byID[id] = n
		}
	}
}

// query tries again after an error, since the test's own connections break with PostgreSQL too.
func (s *saboteur) query(query string, args ...any) (rows []string) {
	require.Eventually(s.t, func() bool {
		var err error
		rows, err = s.store.Strings(s.t.Context(), query, args...)
		return err == nil
	}, apptest.Patience, 20*time.Millisecond)
	return rows
}

// aim starts a bait, and returns it with the instance that is making its call.
func (s *saboteur) aim() (*bait, *node) {
	b := &bait{}
	s.baits = append(s.baits, b)
	b.heldCall = s.witness.hold(len(s.baits))
	// An instance may still be finding its way back to the database. A lost answer leaves a bait too many, which does no harm.
	require.Eventually(s.t, func() bool {
		_, err := s.nodes[0].Create(s.t.Context(), 1, b.url, func(int) client.Vars {
			return client.Vars{"trigger": client.Vars{"once": time.Now().Add(time.Second)}, "policy": client.Vars{"catchUp": "ALL", "maxRetries": 100, "retryDelay": 0}}
		})
		return err == nil
	}, apptest.Patience, 100*time.Millisecond)
	var first call
	select {
	case first = <-b.arrived:
	case <-time.After(apptest.Patience):
		s.t.Fatal("the bait's call never came")
	}
	b.scheduleID = first.scheduleID
	if s.server == nil {
		return b, s.nodes[0]
	}
	holder := s.query("SELECT attempted_by[array_upper(attempted_by, 1)] FROM river_job WHERE id = (SELECT job_id FROM runs WHERE id = $1)", first.runID)
	require.Len(s.t, holder, 1)
	require.Contains(s.t, s.byID, holder[0])
	return b, s.byID[holder[0]]
}

func (s *saboteur) killFor(length time.Duration) {
	b, victim := s.aim()
	b.mustRepeat = true
	// The repeat can come sooner than the witness notices that the first call has closed.
	s.witness.stalled(victim.Kill)
	b.release()
	time.Sleep(length)
	require.NoError(s.t, victim.Start())
	s.identify(victim)
}

func (s *saboteur) kill() { s.killFor(0) }

// freeze stops an instance while its call is answered, so that it wakes with a result that is no longer its own to write.
// Then others have their turn, as one of them may be the leader.
func (s *saboteur) freeze() {
	b, victim := s.aim()
	s.freezeOne(victim, b.release)
	for _, other := range s.nodes {
		if other != victim && s.random.IntN(2) == 0 {
			s.freezeOne(other, func() {})
		}
	}
}

func (s *saboteur) freezeOne(victim *node, meanwhile func()) {
	s.witness.stalled(func() {
		require.NoError(s.t, victim.Process.Signal(syscall.SIGSTOP))
		meanwhile()
		time.Sleep(freezeFor)
		require.NoError(s.t, victim.Process.Signal(syscall.SIGCONT))
	})
}

// cut takes the database from an instance, which lives on. Its call stays open until it hangs up by itself.
func (s *saboteur) cut() {
	b, victim := s.aim()
	b.mustRepeat = true
	victim.link.cut(cutFor)
	b.release()
}

// outage leaves no instance working: it crashes PostgreSQL, or keeps the one on SQLite dead.
func (s *saboteur) outage() {
	if s.server == nil {
		s.killFor(outageFor)
		return
	}
	b, _ := s.aim()
	require.NoError(s.t, s.server.Crash())
	b.release()
	require.NoError(s.t, s.server.Resume())
}

// rewind moves cursors back, as if an instance had armed these ticks a second time.
func (s *saboteur) rewind(ids []string, to time.Time) {
	// It fails while the test's own connection is broken.
	_ = s.store.Tx(s.t.Context(), func(tx *db.Tx) error {
		_, err := tx.Exec(s.t.Context(), "UPDATE schedules SET next_tick_at = $2 WHERE next_tick_at > $2 AND "+tx.In("id", "$1"), tx.List(ids), to)
		return err
	})
}

// checkBaits accounts for the runs at which the faults were aimed.
func (s *saboteur) checkBaits() {
	for _, b := range s.baits {
		runs := settled(s.t, s.nodes[0].Instance, b.scheduleID, func(storedRun) bool { return true })
		require.Len(s.t, runs, 1, "a tick has two runs")
		r := runs[0]
		s.witness.check(s.t, tick{b.scheduleID, r.ScheduledAt.Unix()}, r)
		if b.mustRepeat {
			require.Greater(s.t, r.Attempts, 1, "a fault did not meet its run")
		}
	}
}
