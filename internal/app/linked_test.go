package app_test

import (
	"io"
	"maps"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"belfry/internal/app/apptest"
	"belfry/internal/db"
	"belfry/internal/db/dbtest"
	"belfry/internal/llm/llmtest"
)

const (
	linkTable   = `mutation($input: LinkTableInput!) { linkTable(input: $input) { id } }`
	updateLink  = `mutation($id: ID!, $input: UpdateLinkedTableInput!) { updateLinkedTable(id: $id, input: $input) { id } }`
	refreshLink = `mutation($id: ID!, $accept: Boolean) { refreshLinkedTable(id: $id, acceptColumns: $accept) { rows } }`
	sumOfOrders = "SELECT sum(amount) AS total FROM orders"
)

// linkSource serves a file that a test can change.
type linkSource struct {
	*apptest.Receiver
	mu     sync.Mutex
	answer http.HandlerFunc
}

func newLinkSource(t testing.TB, content string) *linkSource {
	source := &linkSource{}
	source.serve(content)
	source.Receiver = apptest.NewReceiver(t, func(_ int, w http.ResponseWriter, r *http.Request) {
		source.mu.Lock()
		answer := source.answer
		source.mu.Unlock()
		answer(w, r)
	})
	return source
}

func (l *linkSource) handle(answer http.HandlerFunc) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.answer = answer
}

func (l *linkSource) serve(content string) { l.handle(servingCSV(content)) }

func servingCSV(content string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/csv")
		_, _ = io.WriteString(w, content)
	}
}

func answeringStatus(status int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }
}

func ordersOf(amount string) string { return "Region,Amount\nNorth," + amount + "\n" }

// linkOrders links the table orders, which every run reads anew, and returns its database.
func linkOrders(c *apptest.Client, url string, more obj) string {
	c.T.Helper()
	input := obj{"table": "orders", "url": url, "maxAge": 0}
	maps.Copy(input, more)
	return c.Do(linkTable, obj{"input": input}).Get("linkTable.id").Str
}

func firstLink(c *apptest.Client, database string) gjson.Result {
	const fields = "id url headers { name value } canEdit rows readAt dataAsOf problem columnsChanged"
	return readQuery(c, "database", database, "linkedTables { "+fields+" }").Get("linkedTables.0")
}

func linkedQuery(key, database, sql string) obj {
	return obj{"key": key, "action": obj{"sql": obj{"databaseId": database, "query": sql}}}
}

func scheduleOfSteps(c *apptest.Client, retries int, steps ...obj) string {
	flow := createNamed(c, "Flow", obj{"name": "Read", "steps": steps})
	return c.CreateSchedule(obj{"target": obj{"flowId": flow}, "policy": obj{"overlap": "ALLOW", "maxRetries": retries, "retryDelay": 1000, "deadLetterAfter": 20}})
}

func copyOfOrders(c *apptest.Client, database string) string {
	return c.Do(`query($id: ID!, $sql: String!) { queryDatabase(id: $id, sql: $sql) { rows } }`, obj{"id": database, "sql": sumOfOrders}).Get("queryDatabase.rows.0.0").Raw
}

func resultOfRun(c *apptest.Client, schedule string) string {
	c.T.Helper()
	return c.AwaitRun(c.RunNow(schedule), "COMPLETED").Get("result").Str
}

func TestARunRefreshesALinkedTableThatIsTooOld(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		source := newLinkSource(t, ordersOf("111"))
		database := linkOrders(s.Client, source.URL, obj{"maxAge": 3_600_000})
		schedule := scheduleOfSteps(s.Client, 0, linkedQuery("sum", database, sumOfOrders))
		source.serve(ordersOf("222"))
		assert.Contains(t, resultOfRun(s.Client, schedule), "111")
		assert.Len(t, source.Calls(), 1)

		link := firstLink(s.Client, database)
		s.Do(updateLink, obj{"id": link.Get("id").Str, "input": obj{"maxAge": 0}})
		assert.Contains(t, resultOfRun(s.Client, schedule), "222")
		assert.NotEqual(t, link.Get("readAt").Str, firstLink(s.Client, database).Get("readAt").Str)

		s.Do(importTables, obj{"input": obj{"databaseId": database, "uploadId": uploadFile(s.Client, "stock.csv", "Item,Count\nBolt,7\n")}})
		resultOfRun(s.Client, scheduleOfSteps(s.Client, 0, linkedQuery("stock", database, "SELECT * FROM stock")))
		assert.Len(t, source.Calls(), 2, "a run that reads another table leaves the source alone")

		upload := obj{"databaseId": database, "onConflict": "REPLACE", "uploadId": uploadFile(s.Client, "orders.csv", ordersOf("9"))}
		assert.Contains(t, s.Refused(importTables, obj{"input": upload}).Message, "unlink it first")
		s.Do(`mutation($id: ID!) { deleteLinkedTable(id: $id, keepRows: true) }`, obj{"id": link.Get("id").Str})
		source.serve(ordersOf("333"))
		assert.Contains(t, resultOfRun(s.Client, schedule), "222")
	})
}

func TestABadSourceIsNeverAGreenRun(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		source := newLinkSource(t, ordersOf("111"))
		database := linkOrders(s.Client, source.URL, nil)
		schedule := scheduleOfSteps(s.Client, 0, linkedQuery("sum", database, sumOfOrders))
		cutShort := func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "100")
			_, _ = io.WriteString(w, ordersOf("2"))
		}
		for _, bad := range []struct {
			says   string
			answer http.HandlerFunc
		}{
			{"404", answeringStatus(http.StatusNotFound)},
			{"unexpected EOF", cutShort},
			{"web page", servingCSV("<!DOCTYPE html><title>Sign in</title>")},
			{"is empty", servingCSV("")},
			{"no rows", servingCSV("Region,Amount\n")},
			{"dateOrder", servingCSV("Region,Amount,Day\nNorth,5,01/02/2027\n")},
			{"no longer hold numbers", servingCSV("Region,Amount\nNorth,2027-01-02\n")},
			{"no longer has these columns: region", servingCSV("Area,Amount\nNorth,5\n")},
		} {
			source.handle(bad.answer)
			reason := s.AwaitRun(s.RunNow(schedule), "FAILED").Get("reason")
			assert.Equal(t, "linked_table_unreadable", reason.Get("code").Str)
			assert.Contains(t, reason.Get("message").Str, bad.says)
			assert.Contains(t, firstLink(s.Client, database).Get("problem").Str, bad.says)
			assert.Equal(t, "111", copyOfOrders(s.Client, database))
		}

		dashboard := createNamed(s.Client, "Dashboard", obj{"name": "Orders", "panels": []obj{
			{"title": "Sum", "kind": "NUMBER", "databaseId": database, "query": sumOfOrders},
			{"title": "One", "kind": "NUMBER", "databaseId": database, "query": "SELECT 1"},
		}})
		s.AwaitRun(s.RunNow(s.CreateSchedule(obj{"target": obj{"dashboardId": dashboard}})), "FAILED")
		model := llmtest.Script(t, llmtest.Call("query_database", `{"database":"orders","sql":"`+sumOfOrders+`"}`), llmtest.Say("All is well."))
		s.AwaitRun(s.RunNow(routine(s, model, obj{"databaseIds": []string{database}}, nil)), "FAILED")

		link := firstLink(s.Client, database)
		assert.True(t, link.Get("columnsChanged").Bool())
		s.Do(refreshLink, obj{"id": link.Get("id").Str, "accept": true})
		assert.Equal(t, gjson.Null, firstLink(s.Client, database).Get("problem").Type)
		assert.Contains(t, resultOfRun(s.Client, schedule), "5")
	})
}

func TestAPassingFaultOfASourceIsRetried(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	source := newLinkSource(t, ordersOf("111"))
	database := linkOrders(s.Client, source.URL, nil)
	source.handle(func(w http.ResponseWriter, _ *http.Request) {
		source.serve(ordersOf("222"))
		w.WriteHeader(http.StatusInternalServerError)
	})
	run := s.AwaitRun(s.RunNow(scheduleOfSteps(s.Client, 1, linkedQuery("sum", database, sumOfOrders))), "COMPLETED")
	assert.EqualValues(t, 2, run.Get("attempts").Int())
	assert.Contains(t, run.Get("result").Str, "222")
}

func TestALinkedTableRenewsATokenThatIsRefused(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	source := newLinkSource(t, ordersOf("111"))
	client := obj{"tokenUrl": startProvider(t).URL + "/token", "clientId": "app"}
	createNamed(s.Client, "Variable", obj{"name": "CRM", "value": "client-secret", "hosts": []string{hostOf(source.URL)}, "oauth": client})
	database := linkOrders(s.Client, source.URL, obj{"headers": []obj{{"name": "Authorization", "value": "Bearer {{secrets.CRM}}"}}})
	source.handle(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer access-2" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		servingCSV(ordersOf("222"))(w, r)
	})
	assert.Contains(t, resultOfRun(s.Client, scheduleOfSteps(s.Client, 1, linkedQuery("sum", database, sumOfOrders))), "222")
}

func TestALinkedTableRemembersItsAnswers(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	source := newLinkSource(t, "Day,Amount\n01/02/2027,5\n")
	input := obj{"input": obj{"table": "orders", "url": source.URL}}
	assert.Equal(t, "options.dateOrder", s.Refused(linkTable, input).Field)
	assert.Equal(t, "dateOrder", s.Do(`query($input: LinkTableInput!) { previewLink(input: $input) { question { field } } }`, input).Get("previewLink.0.question.field").Str)
	assert.Empty(t, s.Do(`{ databases { id } }`).Get("databases").Array())

	database := linkOrders(s.Client, source.URL, obj{"options": obj{"dateOrder": "DAY_FIRST"}})
	source.serve("Day,Amount\n03/04/2027,5\n")
	assert.Contains(t, resultOfRun(s.Client, scheduleOfSteps(s.Client, 0, linkedQuery("day", database, "SELECT day FROM Orders"))), "2027-04-03")
}

func TestRunsOnAllInstancesShareOneRefresh(t *testing.T) {
	t.Parallel()
	dbtest.EachLocation(t, func(t *testing.T, at db.Location) {
		s := apptest.Start(t, at)
		if s.DB.Postgres() {
			apptest.Start(t, db.Location{URL: at.URL, Dir: t.TempDir()})
		}
		source := newLinkSource(t, ordersOf("111"))
		database := linkOrders(s.Client, source.URL, obj{"maxAge": 3_600_000})
		schedule := scheduleOfSteps(s.Client, 0, linkedQuery("sum", database, sumOfOrders))
		release := make(chan struct{})
		source.handle(func(w http.ResponseWriter, r *http.Request) {
			<-release
			servingCSV(ordersOf("222"))(w, r)
		})
		s.Do(updateLink, obj{"id": firstLink(s.Client, database).Get("id").Str, "input": obj{"url": source.URL + "/new"}})
		var runs []string
		for range 6 {
			runs = append(runs, s.RunNow(schedule))
		}
		for _, run := range runs {
			s.AwaitRun(run, "RUNNING")
		}
		close(release)
		for _, run := range runs {
			assert.Contains(t, s.AwaitRun(run, "COMPLETED").Get("result").Str, "222")
		}
		assert.Len(t, source.Calls(), 2)
	})
}

func TestARefreshThatDiedIsTakenOver(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		source := newLinkSource(t, ordersOf("111"))
		database := linkOrders(s.Client, source.URL, nil)
		mustExec(s, "UPDATE linked_tables SET lease = 'dead', leased_until = created_at")
		source.serve(ordersOf("222"))
		assert.Contains(t, resultOfRun(s.Client, scheduleOfSteps(s.Client, 0, linkedQuery("sum", database, sumOfOrders))), "222")
	})
}

func TestARunSeesOneVersionOfALinkedTable(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		orders := newLinkSource(t, ordersOf("111"))
		targets := newLinkSource(t, ordersOf("700"))
		database := linkOrders(s.Client, orders.URL, nil)
		linkOrders(s.Client, targets.URL, obj{"databaseId": database, "table": "targets"})
		wait := obj{"key": "wait", "after": []string{"first"}, "action": obj{"approval": obj{"message": "Go on?"}}}
		both := linkedQuery("both", database, "SELECT (SELECT amount FROM orders) || ' of ' || amount AS seen FROM targets")
		both["after"] = []string{"wait"}
		run := s.RunNow(scheduleOfSteps(s.Client, 0, linkedQuery("first", database, sumOfOrders), wait, both))
		s.AwaitRun(run, "WAITING")

		orders.serve(ordersOf("222"))
		targets.serve(ordersOf("800"))
		link := obj{"id": firstLink(s.Client, database).Get("id").Str}
		s.Do(refreshLink, link)
		require.Equal(t, "222", copyOfOrders(s.Client, database))
		approval := s.Do(`{ approvals { nodes { id } } }`).Get("approvals.nodes.0.id").Str
		s.Do(`mutation($id: ID!) { decideApproval(id: $id, approve: true) { id } }`, obj{"id": approval})
		assert.Contains(t, s.AwaitRun(run, "COMPLETED").Get("result").Str, "111 of 800")

		s.Do(refreshLink, link)
		files, err := s.DB.Strings(t.Context(), "SELECT id FROM files")
		require.NoError(t, err)
		assert.Len(t, files, 1, "the copies that the run held are deleted")
	})
}

func TestASheetsLinkIsReadAsCSV(t *testing.T) {
	t.Parallel()
	s := apptest.New(t, "BELFRY_ALLOW_PRIVATE_TARGETS=true")
	content := newLinkSource(t, ordersOf("111"))
	sheets := newLinkSource(t, "")
	sheets.handle(http.RedirectHandler(content.URL+"/file", http.StatusTemporaryRedirect).ServeHTTP)
	headers := []obj{{"name": "Authorization", "value": "Bearer open-sesame", "secret": true}}
	database := linkOrders(s.Client, sheets.URL+"/spreadsheets/d/1aB-c/edit?gid=0#gid=42", obj{"headers": headers})
	assert.Equal(t, "111", copyOfOrders(s.Client, database))
	assert.Equal(t, "/spreadsheets/d/1aB-c/export?format=csv&gid=42", sheets.Calls()[0].Path)
	assert.Equal(t, "Bearer open-sesame", sheets.Calls()[0].Header.Get("Authorization"))
	assert.Empty(t, content.Calls()[0].Header.Get("Authorization"))
	assert.NotContains(t, everyStoredRow(s), "open-sesame")

	link := firstLink(s.Client, database).Get("id").Str
	content.handle(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "Sign in,please\nto,go on\n") })
	assert.Contains(t, s.Refused(refreshLink, obj{"id": link}).Message, "asks for a sign-in")
	sheets.handle(http.RedirectHandler(content.URL+"/?key=open-sesame", http.StatusFound).ServeHTTP)
	assert.Contains(t, s.Refused(refreshLink, obj{"id": link}).Message, "with a secret in the address")
	assert.Equal(t, "headers.0.value", s.Refused(updateLink, obj{"id": link, "input": obj{"url": content.URL}}).Field)
}

func TestALinkReachesAPrivateAddressOnlyWhereAnAdminGaveIt(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	inner := newLinkSource(t, ordersOf("111"))
	assert.Contains(t, s.User("Ann").Refused(linkTable, obj{"input": obj{"table": "orders", "url": inner.URL}}).Message, "private address")
	outer := newLinkSource(t, "")
	outer.handle(http.RedirectHandler(inner.URL, http.StatusFound).ServeHTTP)
	assert.Contains(t, s.Refused(linkTable, obj{"input": obj{"table": "orders", "url": outer.URL}}).Message, "private")
	assert.Empty(t, inner.Calls())
}

func TestOthersGetALinkedTablesRowsAndNotItsSource(t *testing.T) {
	t.Parallel()
	s := apptest.New(t, "BELFRY_ALLOW_PRIVATE_TARGETS=true")
	owner := s.User("Ann")
	writer := s.User("Bob")
	source := newLinkSource(t, ordersOf("111"))
	key := createThing(owner, "Variable", obj{"name": "KEY", "secret": true, "value": "open-sesame", "hosts": []string{hostOf(source.URL)}})
	createThing(owner, "Variable", obj{"name": "tab", "value": "orders"})
	database := linkOrders(owner, source.URL+"?key={{secrets.KEY}}", nil)
	shareWith(owner, database, grantTo(writer, "WRITE"))

	source.serve(ordersOf("222"))
	schedule := scheduleOfSteps(writer, 0, linkedQuery("all", database, "SELECT * FROM orders"))
	assert.Contains(t, resultOfRun(writer, schedule), "222")
	assert.Equal(t, "/?key=open-sesame", source.Calls()[1].Path)
	source.serve("Region,Amount\nopen-sesame,222\n")
	assert.NotContains(t, writer.AwaitRun(writer.RunNow(schedule), "FAILED").Raw, "open-sesame")

	link := firstLink(writer, database)
	assert.Equal(t, `[null,false]`, link.Get("[url,canEdit]").Raw)
	assert.Equal(t, "FORBIDDEN", writer.Refused(updateLink, obj{"id": link.Get("id").Str, "input": obj{"url": source.URL + "/salaries?key={{secrets.KEY}}"}}).Code)
	elsewhere := newLinkSource(t, ordersOf("1"))
	for url, says := range map[string]string{elsewhere.URL + "?key={{secrets.KEY}}": "may not be sent", source.URL + "/{{vars.tab}}": "can name secrets"} {
		assert.Contains(t, owner.Refused(linkTable, obj{"input": obj{"table": "more", "url": url}}).Message, says)
	}
	assert.Contains(t, writer.Refused(linkTable, obj{"input": obj{"table": "mine", "url": source.URL + "?key={{secrets.KEY}}"}}).Message, "not shared with you")

	owner.Do(`mutation($id: ID!) { deleteVariable(id: $id) }`, obj{"id": key})
	writer.Until("the schedule shows that it cannot run", func() bool {
		return strings.Contains(readQuery(writer, "schedule", schedule, "problems { reason }").Raw, "needs a secret or a schedule")
	})
	writer.AwaitRun(writer.RunNow(schedule), "FAILED")
}

func TestLinkedTablesInYAML(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		source := newLinkSource(t, ordersOf("111"))
		const stock = "  - {name: Shop/stock, url: 'https://example.com/stock.csv'}\n"
		file := `
agents:
  - {name: Analyst, model: m, databases: [Shop]}
linkedTables:
  - name: Shop/orders
    url: ` + source.URL + `
    headers: [{name: X-Key, value: {env: KEY}}]
    private: true
    options: {dateOrder: day_first, split: false}
`
		apply := func(yaml string, more obj) string {
			input := obj{"yaml": yaml, "secrets": obj{"KEY": "open-sesame"}}
			maps.Copy(input, more)
			return s.Do(`mutation($input: ApplyManifestInput!) { applyManifest(input: $input) { action } }`, obj{"input": input}).Get("applyManifest.#.action").Raw
		}
		model := llmtest.Script(t, llmtest.Say("Fine."))
		s.CreateModel(model, obj{"name": "m"})
		apply(file, obj{"dryRun": true})
		assert.Empty(t, s.Do(`{ databases { id } }`).Get("databases").Array())
		assert.Equal(t, `["CREATE","CREATE","CREATE"]`, apply(file+stock, nil))
		assert.Equal(t, `["KEEP","KEEP","KEEP"]`, apply(file+stock, nil))
		assert.Empty(t, source.Calls())

		exported := s.Do(`{ exportManifest(installation: true) }`).Get("exportManifest").Str
		assert.Contains(t, exported, "name: Shop/orders")
		assert.NotContains(t, exported, "open-sesame")
		assert.NotContains(t, apply(exported, nil), "UPDATE")

		other := linkOrders(s.Client, source.URL, obj{"name": "Other"})
		assert.Equal(t, `["KEEP","UPDATE","DELETE"]`, apply(file+"    maxAge: 1h\n", obj{"prune": true}))
		assert.True(t, firstLink(s.Client, other).Exists(), "a database that the file does not name is not pruned")

		agent := s.Do(`{ agents { id } }`).Get("agents.0.id").Str
		s.AwaitRun(s.RunNow(s.CreateSchedule(obj{"prompt": "Look.", "target": obj{"agentId": agent}})), "COMPLETED")
		assert.Contains(t, model.Requests()[0].System, "amount", "the agent is told of a table that was never read before")
		assert.Equal(t, "open-sesame", source.Calls()[1].Header.Get("X-Key"))
		assert.True(t, s.Do(`{ databases(search: "Shop") { private } }`).Get("databases.0.private").Bool())
	})
}

func TestAFileDescribesADatabaseOfLinkedTables(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	uploaded := salesDatabase(s.Client)
	const file = `
databases:
  - {name: Shop, description: In euros., notes: [{table: orders, column: amount, text: Net of tax.}]}
linkedTables:
  - {name: Shop/orders, url: 'https://example.com/orders.csv', private: true}
`
	const apply = `mutation($yaml: String!) { applyManifest(input: {yaml: $yaml, prune: true}) { action } }`
	actions := func(yaml string) string { return s.Do(apply, obj{"yaml": yaml}).Get("applyManifest.#.action").Raw }
	assert.Equal(t, `["CREATE","CREATE"]`, actions(file))
	assert.NotContains(t, actions(file), "DELETE")
	assert.JSONEq(t, `{"description":"In euros.","private":true,"notes":[{"text":"Net of tax."}]}`,
		s.Do(`{ databases(search: "Shop") { description private notes { text } } }`).Get("databases.0").Raw)
	assert.Equal(t, uploaded, s.Do(`query($id: ID!) { database(id: $id) { id } }`, obj{"id": uploaded}).Get("database.id").Str)

	exported := s.Do(`{ exportManifest(installation: true) }`).Get("exportManifest").Str
	assert.Contains(t, exported, "Net of tax.")
	assert.Equal(t, `["KEEP","KEEP"]`, actions(exported))
	assert.Contains(t, s.Refused(apply, obj{"yaml": "databases: [{name: Forgotten}]"}).Message, "is missing")
}

func TestAFileLinksAScriptsFileForAnotherOwner(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	ann := s.User("Ann")
	s.CreateModel(llmtest.Script(t), obj{"name": "m"})
	file := obj{"yaml": `
owner: ` + ann.Email + `
linkedTables:
  - {name: Shop/orders, schedule: Export, file: orders.csv}
schedules:
  - {name: Export, prompt: Export., trigger: {cron: {expression: 0 0 29 2 *}}, target: {model: m}}
`}
	const apply = `mutation($yaml: String!) { applyManifest(input: {yaml: $yaml}) { action } }`
	s.Do(apply, file)
	assert.Equal(t, `["orders.csv"]`, ann.Do(`{ linkedTables { file } }`).Get("linkedTables.#.file").Raw)
	assert.Equal(t, `["KEEP","KEEP"]`, ann.Do(apply, file).Get("applyManifest.#.action").Raw)

	namesake := obj{"yaml": "linkedTables: [{name: Shop/salaries, url: 'https://example.com/salaries.csv'}]"}
	assert.Contains(t, s.Refused(apply, namesake).Message, "belongs to someone else")
}
