//go:build unix

// Package chaos kills, freezes, cuts off and edits real instances, and then accounts for every tick and event.
package chaos

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"belfry/internal/client"
	"belfry/internal/db"
	"belfry/internal/db/dbtest"
	"belfry/internal/db/pgtemp"
	"belfry/test/cluster"
)

var (
	duration = flag.Duration("duration", 25*time.Second, "how long the faults go on")
	seed     = flag.Uint64("seed", 1, "chooses the faults")
	binary   = flag.String("binary", "../../bin/belfry", "the binary to test")
)

const (
	schedules = 12
	// The first few schedules are never edited, and have their cursors moved back instead.
	rewound = 3
)

func TestChaos(t *testing.T) {
	t.Run("sqlite", func(t *testing.T) {
		t.Parallel()
		storm(t, db.Location{Dir: t.TempDir()}, 1, nil)
	})
	t.Run("postgres", func(t *testing.T) {
		t.Parallel()
		server, err := pgtemp.Start(true)
		if errors.Is(err, pgtemp.ErrNotInstalled) {
			t.Skip(err)
		}
		require.NoError(t, err)
		t.Cleanup(func() { _ = server.Remove() })
		storm(t, db.Location{URL: server.URL, Dir: t.TempDir()}, 3, server)
	})
}

func storm(t *testing.T, at db.Location, count int, server *pgtemp.Server) {
	installation, err := cluster.Install(*binary, at, "BELFRY_LOG_LEVEL=error+1",
		"BELFRY_SCHEDULER_LEASE_DURATION=3s", "BELFRY_SCHEDULER_REAPER_INTERVAL=500ms", "BELFRY_SCHEDULER_MAX_ATTEMPTS=100",
		"BELFRY_SCHEDULER_MATERIALIZATION_WINDOW=5s", "BELFRY_SCHEDULER_MATERIALIZATION_INTERVAL=1s")
	require.NoError(t, err)
	seen, random := newWitness(t), rand.New(rand.NewPCG(*seed, uint64(count)))
	s := &saboteur{t: t, store: dbtest.Open(t, at), witness: seen, random: random, server: server, byID: map[string]*node{}}
	instances := make([]*cluster.Instance, count)
	for i := range instances {
		s.serve(installation)
		instances[i] = s.nodes[i].Instance
	}
	first := time.Now().Add(5 * time.Second).Truncate(time.Second)
	last := first.Add(*duration).Truncate(time.Second)
	ids, err := instances[0].Create(t.Context(), schedules, seen.url, func(n int) client.Vars {
		policy := client.Vars{"overlap": []string{"ALLOW", "SKIP"}[n%2], "catchUp": []string{"ALL", "LATEST", "NONE"}[n%3], "maxRetries": 100, "retryDelay": 0}
		if n < rewound {
			policy["catchUp"] = "ALL"
		}
		return client.Vars{"trigger": client.Vars{"interval": client.Vars{"every": 1000}}, "startAt": first, "endAt": last, "policy": policy}
	})
	require.NoError(t, err)

	editing, stop := context.WithDeadline(t.Context(), last)
	defer stop()
	go edit(editing, instances, ids[rewound:])
	checkEvents := sendEvents(editing, t, instances)
	// Each round has every fault once, and the first begins with the shorter ones.
	faults := []func(){func() { s.rewind(ids[:rewound], first) }, s.kill, s.freeze, s.outage}
	if server != nil {
		faults = slices.Insert(faults, 2, s.cut)
	}
	time.Sleep(time.Until(first))
	for more := true; more; more = time.Now().Before(last) {
		for _, fault := range faults {
			time.Sleep(time.Duration(500+random.IntN(1000)) * time.Millisecond)
			fault()
		}
		random.Shuffle(len(faults), func(i, j int) { faults[i], faults[j] = faults[j], faults[i] })
	}
	account(t, instances[0], seen, ids, first, last)
	s.checkBaits()
	checkEvents()
}

func edit(ctx context.Context, instances []*cluster.Instance, ids []string) {
	random := rand.New(rand.NewPCG(*seed, 0))
	for n := 0; ctx.Err() == nil; n++ {
		limited, cancel := context.WithTimeout(ctx, time.Second)
		// An edit may well meet a dead instance.
		_ = instances[random.IntN(len(instances))].Do(limited, `mutation($id: ID!, $text: String) { updateSchedule(id: $id, input: {prompt: $text}) { id } }`,
			client.Vars{"id": ids[random.IntN(len(ids))], "text": fmt.Sprint(n)}, nil)
		cancel()
		time.Sleep(100 * time.Millisecond)
	}
}
