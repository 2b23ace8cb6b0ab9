package app_test

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/stretchr/testify/require"
	"github.com/vektah/gqlparser/v2/ast"

	"belfry/internal/app/apptest"
)

// accessMark is in the name or the content of every thing that a stranger must not see.
const accessMark = "hush"

// accessWorld makes the things that an operation names as $thing, on first use. Each belongs to
// the owner, and is shared with the reader and the writer.
type accessWorld struct {
	*apptest.Server
	owner, writer, reader, caller *apptest.Client
	things                        map[string]string
	serial                        *int
}

var accessPlaceholder = regexp.MustCompile(`\$\w+`)

// fill puts a quoted string in the place of each $thing.
func (w *accessWorld) fill(text string) string {
	return accessPlaceholder.ReplaceAllStringFunc(text, func(name string) string { return strconv.Quote(w.thing(name)) })
}

func (w *accessWorld) thing(name string) string {
	if name == "$name" {
		*w.serial++
		return fmt.Sprint(accessMark, *w.serial)
	}
	if w.things[name] == "" {
		w.things[name] = w.create(name)
		require.NotEmpty(w.T, w.things[name], name)
	}
	return w.things[name]
}

// mutate runs one mutation, and returns the first id in its answer.
func (w *accessWorld) mutate(c *apptest.Client, field string) string {
	w.T.Helper()
	return c.Do(w.fill("mutation { it: " + field + " }")).Get("it.@dig:id|0").Str
}

func (w *accessWorld) share(id string) string {
	shareWith(w.Client, id, grantTo(w.reader, "READ"), grantTo(w.writer, "WRITE"), grantTo(w.owner, "WRITE"))
	return id
}

func (w *accessWorld) own(field string) string { return w.share(w.mutate(w.owner, field+" { id }")) }

// provide is own for what only an admin can create.
func (w *accessWorld) provide(field string) string {
	return w.share(w.mutate(w.Client, field+" { id }"))
}

func (w *accessWorld) ofRun(run, selection string) string {
	return w.owner.Do(w.fill("{ run(id: " + run + ") { it: " + selection + " { id } } }")).Get("run.it.@dig:id|0").Str
}

func (w *accessWorld) started(schedule, status string) string {
	return w.owner.AwaitRun(w.owner.RunNow(w.thing(schedule)), status).Get("id").Str
}

func (w *accessWorld) schedule(fields string) string {
	return w.own(`createSchedule(input: {name: $name, prompt: $name, trigger: {cron: {expression: "0 0 29 2 *"}}, ` + fields + `})`)
}

func (w *accessWorld) create(name string) string {
	switch name {
	case "$owner":
		return w.owner.UserID
	case "$caller":
		return cmp.Or(w.caller.UserID, "nobody")
	case "$email":
		return w.thing("$name") + "@example.com"
	case "$user":
		return w.mutate(w.Client, `createUser(input: {name: "Someone", email: "someone`+strings.TrimPrefix(w.thing("$name"), accessMark)+`@example.com"}) { id }`)
	case "$group":
		return w.mutate(w.Client, `createGroup(input: {name: "Group `+strings.TrimPrefix(w.thing("$name"), accessMark)+`"}) { id }`)
	case "$unit":
		return w.mutate(w.Client, `createOrgUnit(input: {name: "Unit `+strings.TrimPrefix(w.thing("$name"), accessMark)+`"}) { id }`)
	case "$channel":
		return w.mutate(w.Client, `createChannel(input: {name: "Channel `+strings.TrimPrefix(w.thing("$name"), accessMark)+`", config: {webhook: {url: $receiver}}}) { id }`)
	case "$apiToken":
		return w.mutate(w.owner, `createApiToken(input: {name: $name}) { apiToken { id } }`)
	case "$session":
		browser := authBrowser(w.Server)
		link := w.Do(w.fill(`mutation { createPasswordLink(userId: $owner) { url } }`)).Get("createPasswordLink.url").Str
		browser.mustPost("/auth/password", apptest.V{"token": authKey(link), "password": authPassword})
		return w.owner.Do(`{ sessions { id } }`).Get("sessions.0.id").Str
	case "$provider":
		return w.mutate(w.Client, `createProvider(input: {name: $name, kind: OPENAI_COMPATIBLE, baseUrl: $providerUrl}) { id }`)
	case "$model":
		return w.provide(`createModel(input: {name: $name, providerId: $provider, everyone: false})`)
	case "$mcp":
		return w.provide(`createMcpServer(input: {name: $name, url: $mcpUrl})`)
	case "$personalMcp":
		return w.provide(`createMcpServer(input: {name: $name, url: $mcpUrl, personal: true})`)
	case "$agent":
		return w.own(`createAgent(input: {name: $name, modelId: $model})`)
	case "$flow":
		return w.own(`createFlow(input: {name: $name, steps: [{key: "ask", action: {approval: {message: $name}}}]})`)
	case "$dashboard":
		return w.own(`createDashboard(input: {name: $name, panels: [{title: $name, kind: TEXT, text: $name}]})`)
	case "$upload":
		if w.caller.Token == "" {
			return "none"
		}
		return uploadFile(w.caller, "more.csv", "n\n2\n")
	case "$database":
		return w.share(w.mutate(w.owner, `importTables(input: {name: $name, uploadId: "`+uploadFile(w.owner, "sales.csv", "n\n1\n")+`"}) { database { id } }`))
	case "$fileSchedule":
		schedule := w.schedule(`target: {modelId: $model}`)
		run := w.owner.AwaitRun(w.owner.RunNow(schedule), "COMPLETED").Get("id").Str
		mustExec(w.Server, `INSERT INTO attachments (id, created_at, run_id, kind, name, media_type, size, content)
			SELECT id, created_at, id, 'FILE', 'rows.csv', 'text/csv', 4, $2 FROM runs WHERE id = $1`, run, []byte("n\n1\n"))
		return schedule
	case "$linkedTable":
		return w.mutate(w.owner, `createLinkedTable(input: {databaseId: $database, name: "linked", scheduleId: $fileSchedule, file: "rows.csv"}) { id }`)
	case "$knowledge":
		return w.own(`createKnowledgeBase(input: {name: $name})`)
	case "$document":
		return w.mutate(w.owner, `addDocument(input: {knowledgeBaseId: $knowledge, uploadId: "`+uploadFile(w.owner, "notes.txt", accessMark)+`"}) { id }`)
	case "$schedule":
		return w.schedule(`target: {modelId: $model}, tags: [$tag], notifications: [{channelId: $channel}]`)
	case "$edited":
		return w.mutate(w.owner, `updateSchedule(id: $schedule, input: {name: $name}) { id }`)
	case "$tag", "$event":
		return w.thing("$name")
	case "$listener":
		return w.own(`createSchedule(input: {name: $name, prompt: $name, trigger: {event: {name: $event}}, target: {modelId: $model}})`)
	case "$hooked":
		w.mutate(w.owner, `createInboundHook(scheduleId: $listener) { __typename }`)
		return w.thing("$listener")
	case "$memory":
		return w.mutate(w.owner, `createMemory(scheduleId: $schedule, text: $name) { id }`)
	case "$run":
		return w.started("$schedule", "COMPLETED")
	case "$conversation":
		return w.ofRun("$run", "conversation")
	case "$delivery":
		return awaitDeliveries(w.owner, w.thing("$run")).Get("0.id").Str
	case "$flowSchedule":
		return w.schedule(`target: {flowId: $flow}`)
	case "$waitingRun":
		return w.started("$flowSchedule", "WAITING")
	case "$approval":
		return w.ofRun("$waitingRun", "approvals")
	case "$failedRun":
		w.mutate(w.owner, `decideApproval(id: $approval, approve: false) { id }`)
		return w.owner.AwaitRun(w.thing("$waitingRun"), "FAILED").Get("id").Str
	case "$dashboardSchedule":
		return w.schedule(`target: {dashboardId: $dashboard}`)
	case "$exportRun":
		return w.started("$dashboardSchedule", "COMPLETED")
	case "$alert":
		w.thing("$waitingRun")
		return w.owner.Do(`{ alerts(first: 1) { nodes { id } } }`).Get("alerts.nodes.0.id").Str
	case "$failedSchedule":
		w.thing("$failedRun")
		return w.thing("$flowSchedule")
	case "$analyst":
		w.mutate(w.owner, `updateDatabase(id: $database, input: {name: "sales"}) { id }`)
		return w.own(`createAgent(input: {name: $name, modelId: $model, databaseIds: [$database]})`)
	case "$agentSchedule":
		return w.schedule(`target: {agentId: $analyst}, figureCheck: HOLD, notifications: [{channelId: $channel}]`)
	case "$agentRun":
		return w.started("$agentSchedule", "COMPLETED")
	case "$heldDelivery":
		return awaitDeliveries(w.owner, w.thing("$agentRun")).Get("0.id").Str
	case "$regional":
		return w.own(`createDashboard(input: {name: $name, panels: [{title: "Text", kind: TEXT, text: "{{params.` + accessMark + `}}"}]})`)
	case "$route":
		return w.mutate(w.owner, `createAlertRoute(input: {name: $name, channelId: $channel, tag: "none"}) { id }`)
	case "$window":
		return w.mutate(w.Client, `createMaintenanceWindow(`+accessNewWindow+`) { id }`)
	case "$freeName":
		return strings.Replace(w.thing("$name"), accessMark, "v", 1)
	case "$variable":
		return w.own(`createVariable(input: {name: $name, value: "", oauth: {tokenUrl: $oauthUrl, authUrl: $oauthUrl, clientId: $name}})`)
	case "$oauthMcp":
		return w.provide(`createMcpServer(input: {name: $name, url: $oauthUrl, personal: true})`)
	case "$script":
		return w.own(`createScript(input: {name: $name, source: $name})`)
	case "$folder":
		return w.own(`createScriptFolder(input: {name: $name})`)
	case "$key":
		key := w.thing("$name")
		w.schedule(`target: {modelId: $model}, key: "` + key + `"`)
		return key
	case "$pool":
		return w.provide(`createPool(input: {name: $name})`)
	case "$device":
		return w.mutate(w.owner, `enrollDevice(input: {name: $name, poolId: $pool}) { device { id } }`)
	case "$runAs":
		return w.own(`createRunAsUser(input: {name: $name, credentials: [{deviceId: $device, account: $name}]})`)
	case "$schedulerUser":
		return w.own(`createSchedulerUser(input: {name: $name, roleId: $group, runAsUserIds: [$runAs], pools: [{poolId: $pool}]})`)
	case "$scriptSchedule":
		return w.schedule(`target: {script: {scriptId: $script, poolId: $pool, runAsUserIds: [$runAs]}}`)
	case "$queuedRun":
		return w.started("$scriptSchedule", "WAITING")
	case "$execution":
		return w.ofRun("$queuedRun", "executions")
	}
	return ""
}

// accessSelection asks for every field of a type that needs no argument, and of the objects below it down to a depth.
func accessSelection(schema *ast.Schema, typeName string, depth int) string {
	definition := schema.Types[typeName]
	if definition.Kind != ast.Object {
		return ""
	}
	if strings.HasSuffix(typeName, "Connection") {
		depth++
	}
	fields := []string{"__typename"}
	for _, f := range definition.Fields {
		usable := depth > 0 || schema.Types[f.Type.Name()].IsLeafType()
		for _, argument := range f.Arguments {
			usable = usable && (!argument.Type.NonNull || argument.DefaultValue != nil)
		}
		if usable {
			fields = append(fields, f.Name+accessSelection(schema, f.Type.Name(), depth-1))
		}
	}
	return " { " + strings.Join(fields, " ") + " }"
}
