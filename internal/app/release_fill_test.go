package app_test

import (
	"context"
	"log/slog"
	"net/http"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/app/apptest"
	"belfry/internal/db"
	"belfry/internal/llm/budget"
	"belfry/internal/llm/llmtest"
	"belfry/internal/runner"
)

// everything reads what people stored, and nothing that depends on the time.
const everything = `{
	schedules { nodes { id name prompt tags state version timeZone summary owner { email } trigger { kind expression every at event }
		policy { overlap catchUp timeout } target { kind id name config } documents { name size } memories { text } inboundHook { id }
		alarm parameters audienceRows language figureCheck notifications { when attach recipients }
		conversation { title messages { nodes { role text } } } } }
	runs(filter: {statuses: [COMPLETED, FAILED]}) { nodes { id status result data scheduledAt finishedAt usage { inputTokens } steps { key status }
		attachments { name size } approvals { status } deliveries { status } dashboardLink { timeRange } executions { exitCode log { text } } flow { steps { key status output } }
		reason { code message } hasParts reportFiles { name format url } figures { text status source evidence { query columns rows lit } } } }
	variables { name value secret hosts oauth { clientId } } alertRoutes { name tag } maintenanceWindows { name cron }
	providers { name hasApiKey models { name } } agents { name instructions databaseIds } flows { name steps { key action { sql { query } } } }
	dashboards { name panels { title query } } databases { name schema { tables { name columns { name type } } } } knowledgeBases { name documents { name passages } }
	mcpServers { name hasToken } channels { name } users { nodes { email } } groups { name } orgUnits { name } pools { name devices { name } }
	scripts { name source secretNames } scriptFolders { name } runAsUsers { name } schedulerUsers { name } budgets { currency } }`

// fillInstallation uses every part of Belfry, and returns an idle server with one run pending.
func fillInstallation(t *testing.T, s *apptest.Server) (*apptest.Server, storedRelease) {
	stored := storedRelease{Token: s.Token, Query: everything}
	outside := apptest.NewReceiver(t, func(_ int, w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNotFound) })
	group := createNamed(s.Client, "Group", obj{"name": "Sales", "userIds": []string{s.User("Analyst").UserID}})
	createNamed(s.Client, "OrgUnit", obj{"name": "Europe"})
	s.Do(`mutation { setBudgets(input: {currency: "EUR", perUser: {tokens: 1000000, cost: 0}}) { currency } }`)

	database, base := salesDatabase(s.Client), createNamed(s.Client, "KnowledgeBase", obj{"name": "Handbook"})
	linked := linkOrders(s.Client, newLinkSource(t, ordersOf("111")).URL, obj{"headers": []obj{{"name": "X-Key", "value": "hush", "secret": true}}})
	resultOfRun(s.Client, scheduleOfSteps(s.Client, 0, linkedQuery("sum", linked, sumOfOrders)))
	addDocument(s.Client, obj{"knowledgeBaseId": base}, "größe.md", "매출 counts net of tax.")
	s.Do(`mutation($id: ID!) { setMcpServerToken(id: $id, token: "hush") { id } }`,
		obj{"id": createNamed(s.Client, "McpServer", obj{"name": "Mail", "url": outside.URL, "personal": true})})
	channel := createChannel(s, "Hook", obj{"webhook": obj{"url": outside.URL}})
	report := routine(s, llmtest.Script(t, drawChart, llmtest.Say("# Up\nSales rose."), llmtest.Say(`{"notes":["Sales rose."]}`)),
		obj{"databaseIds": []string{database}, "charts": true, "instructions": "Be brief."},
		obj{"name": "Report", "memory": true, "tags": []string{"sales"}, "trigger": onEvent("sales.closed"), "notifications": []obj{{"channelId": channel}}})
	s.Do(`mutation($id: ID!, $group: ID!) { setGrants(resourceId: $id, grants: [{groupId: $group, access: READ}]) { __typename } createInboundHook(scheduleId: $id) { url } }`,
		obj{"id": report, "group": group})
	editSchedule(s.Client, report, obj{"prompt": "Report on {{yesterday}}"})
	awaitDeliveries(s.Client, s.Do(`mutation { publishEvent(name: "sales.closed", key: "day 1") { id } }`).Get("publishEvent.0.id").Str)
	stored.SecretSchedule = s.CreateSchedule(obj{
		"name": "Call", "paused": true, "trigger": obj{"cron": obj{"expression": "0 9 * * 1-5", "timeZone": "Europe/Berlin"}},
		"target": obj{"handler": obj{"name": "http", "config": obj{"url": outside.URL, "headers": obj{"X-Key": "hush"}}}},
	})

	const total = "SELECT sum(amount) AS total FROM sales"
	checked := s.RunNow(s.CreateSchedule(obj{"name": "Check", "target": obj{"flowId": createNamed(s.Client, "Flow", obj{"name": "Check", "steps": []obj{
		{"key": "total", "action": obj{"sql": obj{"databaseId": database, "query": total}}},
		{"key": "ok", "action": obj{"approval": obj{"message": "Is {{steps.total.rows.0.total}} right?"}}},
	}})}}))
	decideApproval(s, checked, true)
	s.AwaitRun(checked, "COMPLETED")
	board := s.CreateSchedule(obj{"name": "Board", "target": obj{"dashboardId": createNamed(s.Client, "Dashboard", obj{
		"name": "Board", "panels": []obj{{"title": "Total", "kind": "NUMBER", "databaseId": database, "query": total}},
	})}})
	s.AwaitRun(s.RunNow(board), "COMPLETED")
	s.Do(`mutation { applyManifest(input: {yaml: "scripts: [{name: Applied, source: date}]"}) { name } }`)
	fillDevices(t, s, group)
	fillOnCall(t, s, channel, report)
	regions := regionsDatabase(s.Client)
	stored.QuietWatches = fillWatches(t, s, regions)
	stored.Files = fillReports(t, s, regions, channel)

	agent := scheduleField(s.Client, report, "target { id }").Get("target.id").Str
	analyst := s.User("Analyst")
	shareWith(s.Client, agent, grantTo(analyst, "WRITE"))
	shareWith(s.Client, database, grantTo(analyst, "READ"))
	update(analyst, "Agent", agent, obj{"webFetch": true})
	s.Do(`mutation($id: ID!) { approveScheduleEdits(id: $id, version: 2) { id } }`, obj{"id": report})
	_, err := s.Resolver.Budgets.Reserve(t.Context(), budget.Payer{UserID: s.UserID}, budget.Call{Model: s.DB.Read.Model.Query().FirstX(s.System())})
	require.NoError(t, err)

	s = s.Restart(idle)
	stored.PendingRun = s.RunNow(board)
	return s, stored
}

func fillDevices(t *testing.T, s *apptest.Server, role string) {
	pool := createNamed(s.Client, "Pool", obj{"name": "Servers"})
	token := s.Do(`mutation($id: ID!) { enrollDevice(input: {name: "One", poolId: $id}) { token } }`, obj{"id": pool}).Get("enrollDevice.token").Str
	createNamed(s.Client, "SchedulerUser", obj{
		"name": "Bots", "roleId": role, "pools": []obj{{"poolId": pool}}, "runAsUserIds": []string{createNamed(s.Client, "RunAsUser", obj{"name": "Bot"})},
	})
	script := createNamed(s.Client, "Script", obj{
		"name": "Greet", "source": `echo "Hello $KEY"`, "secrets": []obj{{"name": "KEY", "value": "hush hush"}}, "folderId": createNamed(s.Client, "ScriptFolder", obj{"name": "Tools"}),
	})
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		ended <- runner.Run(ctx, runner.Config{Server: s.URL, Token: token, Log: slog.New(slog.DiscardHandler)})
	}()
	s.AwaitRun(s.RunNow(s.CreateSchedule(obj{"name": "Greet", "target": obj{"script": obj{"scriptId": script, "poolId": pool}}})), "COMPLETED")
	stop()
	assert.NoError(t, <-ended)
	execSQL(t, s.DB, "UPDATE devices SET hostname = 'one'")
}

func fillOnCall(t *testing.T, s *apptest.Server, channel, report string) {
	createNamed(s.Client, "AlertRoute", obj{"name": "On call", "channelId": channel, "tag": "prod"})
	createNamed(s.Client, "MaintenanceWindow", obj{"name": "Sundays", "tag": "prod", "cron": "0 2 * * 0", "duration": 3_600_000})
	failing, _ := mendable(t)
	paged := s.RunNow(s.CreateSchedule(obj{
		"name": "Paged", "target": failing.Target(), "policy": obj{"maxRetries": 0}, "notifications": []obj{pagerChannel(s, "Pager").onFailure()},
	}))
	s.AwaitRun(paged, "FAILED")
	awaitDeliveries(s.Client, paged)
	require.NoError(t, s.DB.Tx(t.Context(), func(tx *db.Tx) error {
		tx.Unsubscription.Create().SetScheduleID(report).SetAddress("guest@example.org").ExecX(s.System())
		return tx.CommandCall.Create().SetDeviceID("dev_gone").Exec(s.System())
	}))
}

// fillWatches returns the watches that need no outside server, and that have told all there is.
func fillWatches(t *testing.T, s *apptest.Server, database string) []string {
	page := apptest.NewReceiver(t, nil)
	hosts := []string{hostOf(page.URL)}
	client := obj{"tokenUrl": startProvider(t).URL + "/token", "clientId": "app"}
	createNamed(s.Client, "Variable", obj{"name": "CRM", "value": "client-secret", "hosts": hosts, "oauth": client})
	createNamed(s.Client, "Variable", obj{"name": "KEY", "value": "hush hush hush", "secret": true, "hosts": hosts})
	createNamed(s.Client, "Variable", obj{"name": "LEAST", "value": "1500000"})
	request := obj{"method": "GET", "url": page.URL + "?key={{secrets.CRM}}"}
	news(s.Client, s.CreateSchedule(watching(obj{"source": obj{"http": request}}, obj{"name": "Page"})))

	heartbeat := s.CreateSchedule(watching(obj{"source": obj{"heartbeat": obj{"grace": 60_000}}}, obj{"name": "Backup"}))
	hookOf(s.Client, heartbeat)("")

	large := obj{"sql": obj{"databaseId": database, "query": "SELECT region, revenue FROM sales WHERE revenue > {{vars.LEAST}}"}}
	items := s.CreateSchedule(watching(obj{"source": large, "itemKey": "region"}, obj{"name": "Large regions"}))
	assert.Empty(t, news(s.Client, items))
	alarm := s.CreateSchedule(watching(obj{"source": large, "condition": "count > 1"}, obj{"name": "Too many"}))
	assert.Contains(t, news(s.Client, alarm), "Alarm")
	return []string{items, alarm}
}

// fillReports returns the paths of a report's files, each with the region that it is about.
func fillReports(t *testing.T, s *apptest.Server, database, channel string) map[string]string {
	answer := llmtest.Say("North sold $3.1M, and all regions 5,850,222 in total. Refunds were 9,999,999.")
	model := llmtest.Start(t, func(r llmtest.Request) llmtest.Reply {
		return lo.Ternary(len(r.Tools) > 0 && len(r.Results()) == 0, byRegion, answer)
	})
	_, short := mailChannel(s)
	short = lo.Assign(short, obj{"message": "It is ready."})
	traced := s.RunNow(routine(s, model, obj{"name": "Analyst", "databaseIds": []string{database}}, obj{"name": "Traced", "notifications": []obj{short}}))
	awaitDeliveries(s.Client, traced)
	s.Do(`mutation($id: ID!) { askAboutRun(runId: $id, text: "Why?") { answer } }`, obj{"id": traced})

	whole := s.RunNow(s.CreateSchedule(obj{
		"name": "Regions", "target": tableOf(s.Client, database, ofRegion), "language": "DE",
		"audienceRows":  []obj{{"region": "North"}, {"region": "서울"}},
		"notifications": []obj{{"channelId": channel, "attach": []string{"CSV", "XLSX", "PDF"}}},
	}))
	s.AwaitRun(whole, "COMPLETED")
	files := map[string]string{}
	for _, part := range partsOf(s.Client, whole).Array() {
		awaitDeliveries(s.Client, part.Get("id").Str)
		for _, path := range runField(s.Client, part.Get("id").Str, "reportFiles { url }").Get("reportFiles.#.url").Array() {
			files[path.Str] = part.Get("partName").Str
		}
	}
	require.Len(t, files, 6)
	return files
}
