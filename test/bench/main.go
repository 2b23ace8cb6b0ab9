// Bench measures the built binary from outside, with default settings, by what arrives
// at a loopback server. Each case runs on both databases, beside its baselines.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"time"

	"belfry/internal/db"
	"belfry/internal/db/pgtemp"
	"belfry/test/cluster"
)

var (
	binary    = flag.String("binary", "bin/belfry", "the binary to measure")
	databases = flag.String("database", "", "sqlite or postgres; by default both")
	cases     = []struct {
		name string
		run  func(*bench)
	}{
		{"steady", steady}, {"burst", burst}, {"model", modelBursts}, {"agent", agentBurst}, {"slow", slowModel}, {"takeover", takeover},
		{"watches", watches}, {"audience", parts}, {"files", files}, {"create", create}, {"subscribers", subscribers}, {"scale", scale}, {"million", million},
	}
)

// bench is one case on one kind of database. A step that fails panics, and the clean-ups still run.
type bench struct {
	ctx      context.Context
	database string
	receiver *receiver
	cleanups []func()
}

func main() {
	if len(os.Args) > 1 && os.Args[1] == baselineCommand {
		runBaseline(os.Args[2])
		return
	}
	flag.Parse()
	for _, c := range cases {
		for _, database := range []string{"sqlite", "postgres"} {
			if (flag.NArg() == 0 || slices.Contains(flag.Args(), c.name)) && (*databases == "" || *databases == database) {
				fmt.Printf("\n%s on %s\n", c.name, database)
				measure(database, c.run)
			}
		}
	}
}

func measure(database string, run func(*bench)) {
	b := &bench{ctx: context.Background(), database: database, receiver: newReceiver()}
	defer b.receiver.Close()
	defer b.clean()
	defer func() {
		if cause := recover(); cause != nil {
			if err, ok := cause.(error); !ok || !errors.Is(err, pgtemp.ErrNotInstalled) {
				panic(cause)
			}
			log.Println("skipped:", cause)
		}
	}()
	run(b)
}

func (b *bench) clean() {
	for _, cleanup := range slices.Backward(b.cleanups) {
		cleanup()
	}
	b.cleanups = nil
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// location is an empty database that waits for the disk, as a real one does.
func (b *bench) location() db.Location {
	at := db.Location{Dir: must(os.MkdirTemp("", "belfry-bench-"))}
	b.cleanups = append(b.cleanups, func() { _ = os.RemoveAll(at.Dir) })
	if b.database == "postgres" {
		server := must(pgtemp.Start(true))
		at.URL, b.cleanups = server.URL, append(b.cleanups, func() { _ = server.Remove() })
	}
	return at
}

func (b *bench) serve(at db.Location) *cluster.Instance {
	instance := must(must(cluster.Install(*binary, at)).Serve())
	b.cleanups = append(b.cleanups, instance.Kill)
	return instance
}

type sample []time.Duration

func (s sample) at(quantile float64) time.Duration {
	slices.Sort(s)
	return s[int(quantile*float64(len(s)-1))].Round(100 * time.Microsecond)
}

func (s sample) String() string {
	return fmt.Sprintf("min %v, p50 %v, p95 %v, p99 %v, max %v", s.at(0), s.at(.5), s.at(.95), s.at(.99), s.at(1))
}

func report(what string, figure any) { fmt.Printf("  %-34s %v\n", what, figure) }
