package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"time"

	"belfry/internal/client"
	"belfry/test/cluster"
)

// receiver keeps how late each call arrived.
type receiver struct {
	*httptest.Server
	mu       sync.Mutex
	lateness sample
}

func newReceiver() *receiver {
	r := &receiver{}
	r.Server = httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		late := time.Since(must(time.Parse(time.RFC3339Nano, request.Header.Get("Belfry-Scheduled-At"))))
		r.mu.Lock()
		defer r.mu.Unlock()
		r.lateness = append(r.lateness, late)
	}))
	return r
}

// await returns the lateness of the next n calls.
func (r *receiver) await(n int) (arrived sample) {
	for began := time.Now(); len(arrived) < n; time.Sleep(200 * time.Millisecond) {
		if time.Since(began) > 5*time.Minute {
			panic(fmt.Sprintf("only %d of %d calls arrived", len(arrived), n))
		}
		r.mu.Lock()
		arrived, r.lateness = append(arrived, r.lateness...), nil
		r.mu.Unlock()
	}
	return arrived
}

// load is Width calls at each of Ticks whole seconds.
type load struct{ Width, Ticks int }

// start leaves time to store the load.
func (l load) start() time.Time {
	return time.Now().Add(5*time.Second + time.Duration(l.Width)*time.Millisecond).Truncate(time.Second)
}

var steadyLoad = load{Width: 50, Ticks: 30}

func (b *bench) onBelfry(instance *cluster.Instance, l load) sample {
	first := l.start()
	must(instance.Create(b.ctx, l.Width, b.receiver.URL, func(int) client.Vars {
		return client.Vars{"trigger": client.Vars{"interval": client.Vars{"every": 1000}}, "startAt": first, "maxRuns": l.Ticks}
	}))
	return b.receiver.await(l.Width * l.Ticks)
}

func steady(b *bench) {
	report("floor", b.onBaseline(steadyLoad, false))
	report("plain River", b.onBaseline(steadyLoad, true))
	report("Belfry", b.onBelfry(b.serve(b.location()), steadyLoad))
}

// watches measures steady ticks for a minute: alone, and among 10,000 watches that check once in it and find nothing.
// By default they all check as the minute begins; counted from their start dates, they are spread over it.
func watches(b *bench) {
	const n = 10_000
	minute := load{Width: 30, Ticks: 60} // with the watches, within what one owner may have
	report("ticks alone", b.onBelfry(b.serve(b.location()), minute))
	for _, anchor := range []string{"START", "CLOCK"} {
		b.clean()
		var checks atomic.Int64
		source := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			checks.Add(1)
			w.Header().Set("Content-Type", "application/json")
			_, _ = w.Write([]byte(`{"refunds": 3}`))
		}))
		b.cleanups = append(b.cleanups, source.Close)
		instance := b.serve(b.location())
		first, watch := load{Width: n}.start(), client.Vars{"source": client.Vars{"http": client.Vars{"method": "GET", "url": source.URL}}, "condition": "body.refunds > 20"}
		must(instance.Create(b.ctx, n, "", func(i int) client.Vars {
			start := first.Add(time.Duration(i) * time.Minute / n)
			if anchor == "CLOCK" {
				start = first
			}
			return client.Vars{"trigger": client.Vars{"interval": client.Vars{"every": 60_000, "anchor": anchor}}, "startAt": start, "target": client.Vars{"watch": watch}}
		}))
		time.Sleep(time.Until(first))
		before, _ := usage(instance)
		report("among 10,000 watches, from "+anchor, b.onBelfry(instance, minute))
		after, _ := usage(instance)
		took := time.Since(first).Seconds()
		if checks.Load() < n {
			panic(fmt.Sprintf("only %d of %d watches checked", checks.Load(), n))
		}
		report("  meanwhile", fmt.Sprintf("%d checks in %.0f s, %.0f%% of a core", checks.Load(), took, (after-before)*100/took))
	}
}

func burst(b *bench) {
	for _, width := range []int{1000, 10_000} {
		l := load{Width: width, Ticks: 1}
		floor := sample{b.onBaseline(l, false).at(1), b.onBaseline(l, false).at(1), b.onBaseline(l, false).at(1)}.at(.5)
		compare := func(what string, last time.Duration) {
			report(fmt.Sprintf("%d at once, %s", width, what), fmt.Sprintf("last after %v, %.1f× the floor", last, float64(last)/float64(floor)))
			b.clean()
		}
		compare("floor", floor)
		compare("plain River", b.onBaseline(l, true).at(1))
		compare("Belfry", b.onBelfry(b.serve(b.location()), l).at(1))
		compare("Belfry after rest", b.onBelfry(b.rested(), l).at(1))
	}
}

// rested is an instance with a little history, whose statistics and query plans date from a time with no work.
func (b *bench) rested() *cluster.Instance {
	at := b.location()
	instance := b.serve(at)
	b.storeRuns(at, must(instance.Create(b.ctx, 100, b.receiver.URL, daily)))
	time.Sleep(10 * time.Second)
	return instance
}

// daily spreads schedules over the hours that the benchmark does not reach.
func daily(n int) client.Vars {
	cron := fmt.Sprintf("%d %d * * *", n%60, (time.Now().UTC().Hour()+2+n%20)%24)
	return client.Vars{"trigger": client.Vars{"cron": client.Vars{"expression": cron}}, "description": "Sums up yesterday's orders for one branch."}
}

func create(b *bench) {
	const n = 10_000
	_, insert := plainRiver(b.ctx, b.location())
	began := time.Now()
	insert(time.Now().Add(time.Hour), load{Width: n, Ticks: 1}, b.receiver.URL)
	report("plain River, 10,000 jobs", time.Since(began).Round(time.Millisecond))
	instance := b.serve(b.location())
	began = time.Now()
	must(instance.Create(b.ctx, n, b.receiver.URL, daily))
	report("Belfry, 10,000 schedules", time.Since(began).Round(time.Millisecond))
}
