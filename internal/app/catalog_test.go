package app_test

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/app/apptest"
	"belfry/internal/llm/llmtest"
)

func warehouseOf400Tables(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "shop.db")
	script := `BEGIN;
CREATE TABLE customers (id integer PRIMARY KEY, country text);
CREATE TABLE orders (
  id integer PRIMARY KEY,
  customer_id integer REFERENCES customers(id),
  state text,
  net real -- official
);
CREATE TABLE t_rf (order_id integer, amount real);
INSERT INTO orders VALUES (1, 1, 'shipped', 5);`
	for i := range 397 {
		script += fmt.Sprintf("CREATE TABLE a_survey_answers_%d (customer_id int, question text, answer text, asked_at text, channel text);", i)
	}
	file, err := sql.Open("sqlite3", path)
	require.NoError(t, err)
	defer file.Close()
	_, err = file.Exec(script + "COMMIT;")
	require.NoError(t, err)
	return "sqlite:" + path
}

func TestAnAgentsFirstRequestHasTheTablesThatItsTaskNeeds(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	database := createNamed(s.Client, "Database", obj{"name": "sales", "url": warehouseOf400Tables(t), "notes": []obj{{"table": "t_rf", "text": "Refunds"}}})
	calls := []llmtest.Reply{
		llmtest.Call("find_tables", `{"database":"sales","words":"survey"}`),
		llmtest.Call("describe_tables", `{"database":"sales","tables":["order"]}`),
		llmtest.Call("column_values", `{"database":"sales","table":"orders","column":"STATE"}`),
		querying("SELECT sum(nett) FROM orders"),
		querying("SELECT count(*) AS n FROM orders WHERE state = 'Shipped'"),
	}
	model := llmtest.Start(t, func(r llmtest.Request) llmtest.Reply {
		if n := len(r.Results()); n < len(calls) {
			return calls[n]
		}
		return llmtest.Say("Nothing was shipped.")
	})
	id := routine(s, model, obj{"databaseIds": []string{database}}, obj{
		"prompt": "Report yesterday's orders and refunds by customer country.", "trigger": obj{"cron": obj{"expression": "0 9 1 1 *", "timeZone": "Asia/Seoul"}},
	})
	s.AwaitRun(s.RunNow(id), "COMPLETED")
	requests := model.Requests()
	for _, want := range []string{
		"- orders(id INTEGER PRIMARY KEY, customer_id INTEGER REFERENCES customers.id,", "net: official", "- customers(id", "- t_rf(order_id", "Note from the owner: Refunds",
		"It has 400 tables", "time zone UTC, but the report's days are those of Asia/Seoul",
	} {
		assert.Contains(t, requests[0].System, want)
	}
	results := requests[len(calls)].Results()
	for i, want := range []string{"- a_survey_answers_", "the nearest are: orders", `["shipped"]`, "The nearest are: net", `The nearest values are ["shipped"]`} {
		assert.Contains(t, results[i].Text, want)
	}

	s.Do(`mutation($id: ID!) { updateDatabase(id: $id, input: {tables: ["orders", "t_*"]}) { id } }`, obj{"id": database})
	calls = nil
	s.AwaitRun(s.RunNow(id), "COMPLETED")
	s.AwaitRun(s.RunNow(id), "COMPLETED")
	later := model.Requests()[len(requests):]
	assert.NotContains(t, later[0].System, "survey")
	assert.NotContains(t, later[0].Tools, "find_tables")
	stable, _, _ := strings.Cut(later[0].System, "It is ")
	assert.Contains(t, stable, "Refunds")
	assert.True(t, strings.HasPrefix(later[1].System, stable), "the prompt's start is the same in each run")
}
