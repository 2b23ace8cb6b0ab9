//go:build unix

package app_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"belfry/internal/app/apptest"
)

func TestALinkedTableFollowsAScriptsFile(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		f := newFleet(s)
		f.runner("One", 1)
		writing := func(amount string) string {
			return `printf '` + ordersOf(amount) + `' > "$BELFRY_OUTPUT_DIR/orders.csv"`
		}
		script := createThing(s.Client, "Script", obj{"name": "Export", "source": writing("111")})
		export := f.schedule(script)
		runScript := func(source, status string) string {
			s.Do(`mutation($id: ID!, $source: String) { updateScript(id: $id, input: {source: $source}) { id } }`, obj{"id": script, "source": source})
			return s.AwaitRun(s.RunNow(export), status).Get("finishedAt").Str
		}
		ended := runScript(writing("111"), "COMPLETED")
		source := obj{"scheduleId": export, "file": "orders.csv"}
		database := linkOrders(s.Client, "", source)
		assert.Equal(t, ended, firstLink(s.Client, database).Get("dataAsOf").Str)
		assert.Equal(t, "scheduleId", s.User("Ann").Refused(linkTable, obj{"input": obj{"table": "t", "url": "", "scheduleId": export, "file": "orders.csv"}}).Field)

		report := scheduleOfSteps(s.Client, 0, linkedQuery("sum", database, sumOfOrders))
		failure := func() string { return s.AwaitRun(s.RunNow(report), "FAILED").Get("reason.message").Str }
		runScript(writing("222")+"; exit 1", "FAILED")
		assert.Contains(t, failure(), "did not complete")
		runScript("echo nothing", "COMPLETED")
		assert.Contains(t, failure(), "no file of that name")
		runScript(writing("333"), "COMPLETED")
		assert.Contains(t, resultOfRun(s.Client, report), "333")

		mustExec(s, "UPDATE runs SET private = true WHERE schedule_id = $1", export)
		assert.Contains(t, failure(), "must be private too")
		s.Do(`mutation($id: ID!) { pauseSchedule(id: $id) { id } }`, obj{"id": export})
		assert.Contains(t, failure(), "has stopped")
	})
}
