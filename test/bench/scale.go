package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/procfs"

	entschedule "belfry/ent/schedule"
	"belfry/internal/client"
	"belfry/internal/db"
	"belfry/test/cluster"
)

const row = `id name state summary nextRunAt runCount failureCount canEdit problems { kind } target { name } owner { name } recentRuns { status }`

var screens = []struct{ name, query string }{
	{"list", `{ schedules(filter: {infrastructure: false}) { totalCount nodes { ` + row + ` } } }`},
	{"search", `{ schedules(filter: {infrastructure: false, search: "report 4711"}) { totalCount nodes { ` + row + ` } } }`},
	{"search, two syllables", `{ schedules(filter: {infrastructure: false, search: "매출"}) { totalCount nodes { ` + row + ` } } }`},
	{"history", `query($id: ID) { runs(filter: {scheduleId: $id}) { totalCount nodes { id status scheduledAt reason { code } } } }`},
	{"all history", `{ runs { nodes { id status scheduledAt schedule { name } } } }`},
	{"health", `{ health { role active running failures24h deadLetter overdue notRunnable } }`},
}

// scale measures an installation with 100 schedules, as the baseline, and then with 100,000. Each schedule has ten runs.
func scale(b *bench) { b.sizes(1, 100, 100_000) }

// million has 1,000 schedules with their runs, and copies of them with other names.
func million(b *bench) { b.sizes(1000, 1000) }

// multiply copies each schedule in the database, which is quicker than the API. One in 10,000 gets a Korean name.
func (b *bench) multiply(at db.Location, times int) {
	d := must(db.Open(b.ctx, at))
	columns, values := `"`+strings.Join(entschedule.Columns, `", "`)+`"`, slices.Clone(entschedule.Columns)
	name := "CASE WHEN name = 'Report 7' AND $2 THEN '일일 매출보고 ' ELSE '' END || name || $1"
	changed := map[string]string{
		"id":          "'sch_' || $1 || substr(id, 8)",
		"name":        name,
		"sort_name":   "lower(" + name + ")",
		"search_text": "lower(" + name + " || ' ' || description)",
	}
	for i, column := range values {
		values[i] = cmp.Or(changed[column], `"`+column+`"`)
	}
	ids := must(d.Strings(b.ctx, "SELECT id FROM schedules WHERE source = 'USER'"))
	for n := 1; n < times; n++ {
		check(d.Tx(b.ctx, func(tx *db.Tx) error {
			_, err := tx.Exec(b.ctx, "INSERT INTO schedules ("+columns+") SELECT "+strings.Join(values, ", ")+" FROM schedules WHERE "+tx.In("id", "$3"), fmt.Sprintf("%03d", n+70), n%10 == 0, tx.List(ids))
			return err
		}))
	}
	check(d.Close())
}

func (b *bench) sizes(times int, sizes ...int) {
	for _, n := range sizes {
		at := b.location()
		instance := b.serve(at)
		ids := must(instance.Create(b.ctx, n, b.receiver.URL, daily))
		instance.Kill()
		b.multiply(at, times)
		b.storeRuns(at, ids)
		label := func(what string) string { return fmt.Sprintf("%d schedules, %s", n*times, what) }

		began := time.Now()
		check(instance.Start())
		report(label("ready"), time.Since(began).Round(time.Millisecond))
		time.Sleep(5 * time.Second)
		const idle = 15
		before, _ := usage(instance)
		time.Sleep(idle * time.Second)
		after, _ := usage(instance)
		report(label("idle"), fmt.Sprintf("%.1f%% of a core", (after-before)*100/idle))
		for _, screen := range screens {
			took := make(sample, 40)
			for i := range took {
				began := time.Now()
				check(instance.Do(b.ctx, screen.query, client.Vars{"id": ids[i]}, nil))
				took[i] = time.Since(began)
			}
			report(label(screen.name), took)
		}
		report(label("lateness"), b.onBelfry(instance, steadyLoad))
		_, peak := usage(instance)
		report(label("peak resident"), peak)
		b.clean()
	}
}

func usage(instance *cluster.Instance) (cpuSeconds float64, peak string) {
	process := must(procfs.NewProc(instance.Process.Pid))
	status := must(process.NewStatus())
	return must(process.Stat()).CPUTime(), fmt.Sprintf("%d MiB (%d of them mapped from files)", status.VmHWM>>20, status.RssFile>>20)
}

// storeRuns gives each schedule a run on each of the last ten days, of which one in a hundred failed.
func (b *bench) storeRuns(at db.Location, ids []string) {
	d := must(db.Open(b.ctx, at))
	n := 0
	for batch := range slices.Chunk(ids, 5000) {
		var rows db.Rows
		for _, id := range batch {
			for day := range 10 {
				n++
				status := "COMPLETED"
				if n%101 == 0 {
					status = "FAILED"
				}
				rows.Add(fmt.Sprintf("run_%026d", n), id, time.Now().AddDate(0, 0, -day).Add(-time.Duration(n%86400)*time.Second), status)
			}
		}
		check(d.Tx(b.ctx, func(tx *db.Tx) error {
			_, err := tx.Exec(b.ctx, `INSERT INTO runs (id, schedule_id, status, scheduled_at, created_at, started_at, finished_at, origin, attempts, result)
				SELECT id, schedule, status, at, at, at, at, 'TICK', 1, '200 OK' FROM `+tx.Table("$1", "id text", "schedule text", "at timestamptz", "status text")+" v", rows)
			return err
		}))
	}
	if d.Postgres() {
		// As autovacuum would have, had the rows come over ten days.
		must(d.Writer().ExecContext(b.ctx, "VACUUM ANALYZE"))
		must(d.Writer().ExecContext(b.ctx, "CHECKPOINT"))
	}
	check(d.Close())
}
