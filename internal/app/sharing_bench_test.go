package app_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"belfry/ent/run"
	"belfry/ent/schedule"
	"belfry/ent/user"
	"belfry/internal/app/apptest"
	"belfry/internal/db"
	"belfry/internal/db/dbtest"
	"belfry/internal/llm/llmtest"
)

const listQuery = `query($filter: ScheduleFilter, $order: ScheduleOrder) {
	health { active running failures24h deadLetter overdue notRunnable }
	schedules(first: 50, filter: $filter, order: $order) { totalCount nodes {
		id name tags state summary nextRunAt canEdit owner { name } target { kind name } problems { reason }
		lastRun { status finishedAt } recentRuns { status }
	} }
}`

// percentile is in milliseconds.
func percentile(times []time.Duration, percent int) float64 {
	slices.Sort(times)
	return float64(times[(len(times)*percent+99)/100-1].Microseconds()) / 1000
}

// numberSeries is a table t of the numbers from first to last, in the column n.
func numberSeries(first, last int) string {
	return fmt.Sprintf("WITH RECURSIVE t(n) AS (SELECT %d UNION ALL SELECT n + 1 FROM t WHERE n < %d) ", first, last)
}

// cloneRows copies a row once for each number, with SQL expressions in the place of some columns.
func cloneRows(s *apptest.Server, numbers, table string, columns []string, id string, changed map[string]string) {
	values := make([]string, len(columns))
	for i, column := range columns {
		if values[i] = changed[column]; values[i] == "" {
			values[i] = `o."` + column + `"`
		}
	}
	mustExec(s, numbers+`INSERT INTO `+table+` ("`+strings.Join(columns, `", "`)+`") SELECT `+strings.Join(values, ", ")+
		` FROM t, `+table+` o WHERE o.id = $1`, id)
}

// BenchmarkSharedList times the first page of an ordinary user's schedules, with the health counters, over HTTP.
// The baseline is the same user with the same 260 schedules, before the rest of the company is added.
func BenchmarkSharedList(b *testing.B) {
	for _, database := range []struct {
		name string
		open func(testing.TB) db.Location
	}{{"sqlite", dbtest.SQLite}, {"postgres", dbtest.Postgres}} {
		b.Run(database.name, func(b *testing.B) {
			s := apptest.Start(b, database.open(b))
			ada, template := s.User("Ada"), s.User("Template")
			original := template.CreateSchedule(askingModel(s.CreateModel(llmtest.Script(b, llmtest.Say("Fine")))))
			done := template.AwaitRun(template.RunNow(original), "COMPLETED").Get("id").Str
			group := createThing(s.Client, "Group", apptest.V{"name": "Finance", "userIds": []string{ada.UserID}})
			unit := createThing(s.Client, "OrgUnit", apptest.V{"name": "Europe"})
			updateUser(s, ada, apptest.V{"orgUnitId": unit})

			addUsers := func(first, last int) {
				cloneRows(s, numberSeries(first, last), "users", user.Columns, template.UserID, map[string]string{"id": "'usr_' || n", "email": "n || '@example.com'"})
			}
			// Each has a run, and is shared with one principal.
			addSchedules := func(first, last int, owner, principal string) {
				numbers := numberSeries(first, last)
				cloneRows(s, numbers, "schedules", schedule.Columns, original, map[string]string{
					"id": "'sch_' || n", "owner_id": owner, "name": "'Report ' || n", "search_text": "'report ' || n",
				})
				cloneRows(s, numbers, "runs", run.Columns, done, map[string]string{"id": "'run_' || n", "schedule_id": "'sch_' || n"})
				mustExec(s, numbers+`INSERT INTO grants (id, created_at, resource_id, principal_id, access)
					SELECT 'grt_' || n, o.created_at, 'sch_' || n, `+principal+`, 'READ' FROM t, schedules o WHERE o.id = $1`, original)
			}
			addUsers(0, 24)
			addSchedules(0, 9, "'"+ada.UserID+"'", "'usr_1'")
			addSchedules(10, 159, "'usr_' || (n % 25)", "'"+group+"'")
			addSchedules(160, 209, "'usr_' || (n % 25)", "'"+unit+"'")
			addSchedules(210, 259, "'usr_' || (n % 25)", "'grp_everyone'")

			measure := func(b *testing.B) {
				views := []apptest.V{{}, {"order": "NAME"}, {"order": "UPDATED"}, {"filter": apptest.V{"search": "report"}}}
				var times []time.Duration
				for b.Loop() {
					began := time.Now()
					page := ada.Do(listQuery, views[len(times)%len(views)])
					times = append(times, time.Since(began))
					require.Equal(b, "[260,50]", page.Get("schedules.[totalCount,nodes.#]").Raw)
				}
				b.ReportMetric(percentile(times, 50), "p50-ms")
				b.ReportMetric(percentile(times, 95), "p95-ms")
			}
			b.Run("baseline", measure)
			addUsers(25, 9_999)
			addSchedules(260, 99_999, "'usr_' || (n % 10000)", "'usr_' || ((n + 1) % 10000)")
			if s.DB.Postgres() {
				mustExec(s, "ANALYZE") // as autovacuum does within a minute
			}
			b.Run("company", measure)
		})
	}
}
