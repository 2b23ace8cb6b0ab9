package main

import (
	"database/sql"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"belfry/internal/client"
	"belfry/test/cluster"
)

// sales connects a database with so many orders, and returns its id.
func (b *bench) sales(instance *cluster.Instance, orders int) string {
	dir := must(os.MkdirTemp("", "belfry-bench-"))
	b.cleanups = append(b.cleanups, func() { _ = os.RemoveAll(dir) })
	file := filepath.Join(dir, "sales.db")
	sales := must(sql.Open("sqlite3", file))
	must(sales.ExecContext(b.ctx, `CREATE TABLE sales (id integer PRIMARY KEY, day text, region text, total int);
		WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?)
		INSERT INTO sales SELECT i, date('2026-01-01', (i % 365) || ' days'), 'Region ' || (i % 97), 500000 * i % 1999999 + i FROM n`, orders))
	check(sales.Close())
	return b.create(instance, "Database", client.Vars{"name": "Sales", "url": "sqlite:" + file})
}

// sendTable runs a dashboard of one table at once, delivered to the job's webhook, and returns the run's id.
func (b *bench) sendTable(j *job, database, query string, audience client.Vars) string {
	panel := client.Vars{"title": "Orders", "kind": "TABLE", "databaseId": database, "query": query}
	id := b.create(j.Instance, "Schedule", client.Vars{
		"name": "Orders", "trigger": client.Vars{"once": "2100-01-01T00:00:00Z"}, "audience": audience,
		"target":        client.Vars{"dashboardId": b.create(j.Instance, "Dashboard", client.Vars{"name": "Orders", "panels": []client.Vars{panel}})},
		"notifications": []client.Vars{{"url": j.hook, "attach": []string{"CSV", "XLSX"}}},
	})
	return must(client.Get[struct{ ID string }](b.ctx, j, `mutation($id: ID!) { runNow(scheduleId: $id) { id } }`, client.Vars{"id": id})).ID
}

// parts times a report for each of 1,000 rows, beside one for a single row.
func parts(b *bench) {
	for _, n := range []int{1, 1000} {
		j := b.newJob(b.location(), "", 0, nil)
		database := b.sales(j.Instance, n)
		began := time.Now()
		b.sendTable(j, database, "SELECT * FROM sales WHERE id = {{params.id}}", client.Vars{"databaseId": database, "query": "SELECT id FROM sales"})
		report(fmt.Sprint("an audience of ", n), "last after "+j.last(n).Sub(began).Round(time.Millisecond).String())
		b.clean()
	}
}

// files measures the memory that a table of 1,000,000 rows takes on its way into a CSV and an XLSX, beside one of 1,000.
func files(b *bench) {
	for _, n := range []int{1000, 1_000_000} {
		j := b.newJob(b.location(), "", 0, nil)
		database, began := b.sales(j.Instance, n), time.Now()
		id := b.sendTable(j, database, "SELECT * FROM sales", nil)
		done := func(what string, began time.Time) {
			_, peak := usage(j.Instance)
			report(what, fmt.Sprintf("%v; the peak so far is %s", time.Since(began).Round(time.Millisecond), peak))
		}
		j.last(1)
		done(fmt.Sprint(n, " rows, delivered"), began)
		type file struct{ Format, URL string }
		run := must(client.Get[struct{ ReportFiles []file }](b.ctx, j, `query($id: ID!) { run(id: $id) { reportFiles { format url } } }`, client.Vars{"id": id}))
		for _, f := range run.ReportFiles {
			began := time.Now()
			request := must(http.NewRequestWithContext(b.ctx, http.MethodGet, j.URL+f.URL, nil))
			request.Header.Set("Authorization", "Bearer "+j.Token)
			response := must(http.DefaultClient.Do(request))
			size := must(io.Copy(io.Discard, response.Body))
			check(response.Body.Close())
			if response.StatusCode != http.StatusOK {
				panic(response.Status)
			}
			done(fmt.Sprintf("  as %s of %d KiB", f.Format, size>>10), began)
		}
		b.clean()
	}
}
