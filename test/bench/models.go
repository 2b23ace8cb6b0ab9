package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"belfry/internal/client"
	"belfry/internal/db"
	"belfry/test/cluster"
)

// job is the main job on an instance: a model that answers after a wait, and a webhook that gets each result.
type job struct {
	*cluster.Instance
	target   client.Vars
	hook     string
	arrivals chan time.Time
}

func (b *bench) create(instance *cluster.Instance, what string, input client.Vars) string {
	return must(client.Get[struct{ ID string }](b.ctx, instance, fmt.Sprintf("mutation($in: Create%sInput!) { create%[1]s(input: $in) { id } }", what), client.Vars{"in": input})).ID
}

// newJob leaves the provider's limit at its default unless it is given. The model asks for one query where it is offered tools.
func (b *bench) newJob(at db.Location, answer string, wait time.Duration, limit *int) *job {
	j := &job{Instance: b.serve(at), arrivals: make(chan time.Time, 10_000)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/hook" {
			j.arrivals <- time.Now()
			return
		}
		delta, reason := fmt.Sprintf(`{"content":%q}`, answer), "stop"
		if asked := must(io.ReadAll(r.Body)); bytes.Contains(asked, []byte(`"tools"`)) && !bytes.Contains(asked, []byte(`"tool_call_id"`)) {
			delta, reason = `{"tool_calls":[{"index":0,"id":"1","function":{"name":"query_database","arguments":"{\"database\":\"Sales\",\"sql\":\"SELECT sum(total) FROM sales\"}"}}]}`, "tool_calls"
		}
		time.Sleep(wait)
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":%s,\"finish_reason\":%q}],\"usage\":{\"prompt_tokens\":90,\"completion_tokens\":20}}\n\ndata: [DONE]\n\n", delta, reason)
	}))
	b.cleanups = append(b.cleanups, server.CloseClientConnections, func() { _ = server.Listener.Close() })
	provider := b.create(j.Instance, "Provider", client.Vars{"name": "Local", "kind": "OPENAI_COMPATIBLE", "baseUrl": server.URL, "maxConcurrentCalls": limit})
	j.hook, j.target = server.URL+"/hook", client.Vars{"modelId": b.create(j.Instance, "Model", client.Vars{"providerId": provider, "name": "m", "inputPrice": 1, "outputPrice": 1})}
	return j
}

// schedule makes n schedules that are due at one moment, and returns that.
func (j *job) schedule(ctx context.Context, n int) time.Time {
	at := load{Width: n}.start().Add(time.Duration(n) * time.Millisecond / 2).Truncate(time.Second)
	must(j.Create(ctx, n, "", func(int) client.Vars {
		return client.Vars{"trigger": client.Vars{"once": at}, "target": j.target, "prompt": "Sum up the sales of {{yesterday}}.", "notifications": []client.Vars{{"url": j.hook}}}
	}))
	return at
}

func (j *job) last(n int) (at time.Time) {
	for i := range n {
		select {
		case at = <-j.arrivals:
		case <-time.After(2 * time.Minute):
			panic(fmt.Sprintf("only %d of %d results arrived", i, n))
		}
	}
	return at
}

const shortAnswer = "Sales were **1,500,003 €**, most of it in the West."

// compare reports a burst beside as many bare calls as it makes, and how late 50 http ticks a second are meanwhile.
func (b *bench) compare(what string, n, callsEach int, prepare func() *job) {
	l := load{Width: n * callsEach, Ticks: 1}
	floor := sample{b.onBaseline(l, false).at(1), b.onBaseline(l, false).at(1), b.onBaseline(l, false).at(1)}.at(.5)
	j := prepare()
	at, ticks := j.schedule(b.ctx, n), max(2, n*callsEach/4000)
	must(j.Create(b.ctx, steadyLoad.Width, b.receiver.URL, func(int) client.Vars {
		return client.Vars{"trigger": client.Vars{"interval": client.Vars{"every": 1000}}, "startAt": at, "maxRuns": ticks}
	}))
	time.Sleep(time.Until(at))
	before, _ := usage(j.Instance)
	last := j.last(n).Sub(at)
	after, _ := usage(j.Instance)
	report(fmt.Sprint(n, " ", what), fmt.Sprintf("last after %v, %.1f× the floor of %v; %.2f ms of processor each", last.Round(time.Millisecond), float64(last)/float64(floor), floor, (after-before)*1000/float64(n)))
	report("  http ticks meanwhile", b.receiver.await(steadyLoad.Width*ticks))
	b.clean()
}

func modelBursts(b *bench) {
	for _, n := range []int{2000, 10_000} {
		b.compare("model runs, delivered", n, 2, func() *job { return b.newJob(b.location(), shortAnswer, 0, nil) })
	}
	const n = 2000
	at := b.location()
	j := b.newJob(at, strings.Repeat("Sales were good. ", 241), 0, nil)
	j.schedule(b.ctx, n)
	before := b.size(at)
	j.last(n)
	time.Sleep(2 * time.Second)
	report("disk for a 4 KB answer", fmt.Sprintf("%.1f KB", float64(b.size(at)-before)/n/1000))
}

// size is that of the tables and their indexes, without free pages and dead rows.
func (b *bench) size(at db.Location) (size int) {
	d := must(db.Open(b.ctx, at))
	query := "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
	if d.Postgres() {
		must(d.Writer().ExecContext(b.ctx, "VACUUM FULL"))
		query = "SELECT pg_database_size(current_database())"
	}
	check(errors.Join(d.QueryRow(b.ctx, query).Scan(&size), d.Close()))
	return size
}

func agentBurst(b *bench) {
	for _, n := range []int{2000, 10_000} {
		b.compare("agent runs, delivered", n, 3, func() *job {
			j := b.newJob(b.location(), shortAnswer, 0, nil)
			database := b.sales(j.Instance, 2)
			j.target = client.Vars{"agentId": b.create(j.Instance, "Agent", client.Vars{"name": "Analyst", "modelId": j.target["modelId"], "databaseIds": []string{database}})}
			return j
		})
	}
}

func slowModel(b *bench) {
	const n, wait = 5000, 10 * time.Second
	j := b.newJob(b.location(), shortAnswer, wait, new(0))
	at := j.schedule(b.ctx, n)
	last := j.last(n).Sub(at)
	_, peak := usage(j.Instance)
	report("5,000 calls of 10 s, no limit", fmt.Sprintf("last after %v; the peak is %s", last.Round(time.Millisecond), peak))
}

// takeover times a run's second call from the SIGKILL of the process that made its first.
func takeover(b *bench) {
	calls := make(chan time.Time, 2)
	hanging := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		calls <- time.Now()
		must(io.Copy(io.Discard, r.Body))
		<-r.Context().Done()
	}))
	b.cleanups = append(b.cleanups, hanging.Close)
	instance := b.serve(b.location())
	must(instance.Create(b.ctx, 1, hanging.URL, func(int) client.Vars { return client.Vars{"trigger": client.Vars{"once": time.Now().Add(time.Second)}} }))
	<-calls
	killed := time.Now()
	instance.Kill()
	check(instance.Start())
	report("takeover, with a lease of 15 s", (<-calls).Sub(killed).Round(time.Millisecond))
}
