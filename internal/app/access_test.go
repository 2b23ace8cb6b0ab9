package app_test

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"github.com/vektah/gqlparser/v2/ast"

	"belfry/internal/app/apptest"
	"belfry/internal/llm"
	"belfry/internal/llm/llmtest"
)

// Who a field answers. Everyone else is refused, or gets an answer without the thing.
const (
	accessAdmins   = "admin"
	accessOwners   = "owner " + accessAdmins
	accessWriters  = "writer " + accessOwners
	accessReaders  = "reader " + accessWriters
	accessSignedIn = "stranger " + accessReaders
	// accessSelf is for what not even an admin sees of someone else.
	accessSelf = "owner"
)

// accessCase is one field of the API.
type accessCase struct {
	who, arguments string
	// shows is the thing that a list holds for those who may see it.
	shows string
	// poke is a mutation of the owner's that makes a subscription speak.
	poke string
	// depth is how many more levels of the answer are asked for.
	depth int
}

const (
	accessNewSchedule = `{name: $name, prompt: "Check.", trigger: {once: "2100-01-01T00:00:00Z"}, target: {modelId: $model}}`
	accessNewWindow   = `input: {name: "Always", tag: "none", cron: "* * * * *", duration: 3600000}`
	accessRename      = `, input: {name: $name}`
	accessTimeline    = `window: {zoom: MONTH, date: "2096-02-29"}, filter: {ids: [$schedule]}`
)

// accessTable has a row for every query, mutation and subscription.
var accessTable = map[string]accessCase{
	// The installation
	"health":           {who: accessSignedIn},
	"healthChanged":    {who: accessSignedIn},
	"installation":     {who: accessSignedIn},
	"currency":         {who: accessSignedIn},
	"holidayCountries": {who: accessSignedIn},
	"budgets":          {who: accessAdmins},
	"setBudgets":       {who: accessAdmins, arguments: `input: {}`},
	"usageReport":      {who: accessOwners, arguments: `userId: $owner`},
	"auditLog":         {who: accessAdmins},
	"exportManifest":   {who: accessWriters, arguments: `all: true`, shows: "$tag"},
	"applyManifest":    {who: accessSignedIn, arguments: `input: {yaml: "version: 1", dryRun: true}`},

	// People
	"viewer":                {who: accessSignedIn},
	"user":                  {who: accessSignedIn, arguments: `id: $owner`},
	"users":                 {who: accessAdmins},
	"principals":            {who: accessSignedIn},
	"createUser":            {who: accessAdmins, arguments: `input: {name: "New", email: $email, admin: true}`},
	"updateUser":            {who: accessAdmins, arguments: `id: $user, input: {admin: true}`},
	"deleteUser":            {who: accessAdmins, arguments: `id: $user`},
	"createPasswordLink":    {who: accessAdmins, arguments: `userId: $user`},
	"updateProfile":         {who: accessSignedIn, arguments: `name: "Renamed"`},
	"changePassword":        {who: accessSignedIn, arguments: `currentPassword: "` + authPassword + `", newPassword: "` + authPassword + `"`},
	"sessions":              {who: accessSelf, shows: "$session"},
	"endSession":            {who: accessSelf, arguments: `id: $session`},
	"apiTokens":             {who: accessSelf, shows: "$apiToken"},
	"createApiToken":        {who: accessSignedIn, arguments: `input: {name: "Mine"}`},
	"deleteApiToken":        {who: accessSelf, arguments: `id: $apiToken`},
	"group":                 {who: accessSignedIn, arguments: `id: $group`},
	"groups":                {who: accessSignedIn, shows: "$group"},
	"createGroup":           {who: accessAdmins, arguments: `input: {name: "New"}`},
	"updateGroup":           {who: accessAdmins, arguments: `id: $group, input: {addUserIds: [$caller]}`},
	"deleteGroup":           {who: accessAdmins, arguments: `id: $group`},
	"orgUnits":              {who: accessSignedIn, shows: "$unit"},
	"createOrgUnit":         {who: accessAdmins, arguments: `input: {name: "New"}`},
	"updateOrgUnit":         {who: accessAdmins, arguments: `id: $unit, input: {name: "Renamed"}`},
	"deleteOrgUnit":         {who: accessAdmins, arguments: `id: $unit`},
	"defaultPermissions":    {who: accessAdmins},
	"setDefaultPermissions": {who: accessAdmins, arguments: `input: {}`},

	// Sharing
	"sharing":              {who: accessReaders, arguments: `resourceId: $schedule`},
	"setGrants":            {who: accessOwners, arguments: `resourceId: $schedule, grants: [{userId: $caller, access: WRITE}]`},
	"previewCopy":          {who: accessWriters, arguments: `id: $schedule, userIds: [$owner]`},
	"copySchedule":         {who: accessWriters, arguments: `id: $schedule, userIds: [$owner]`},
	"previewTransfer":      {who: accessAdmins, arguments: `fromUserId: $owner, toUserId: $user, resourceIds: [$script]`},
	"transferOwnership":    {who: accessAdmins, arguments: `fromUserId: $owner, toUserId: $user, resourceIds: [$script]`},
	"approveScheduleEdits": {who: accessOwners, arguments: `id: $schedule, version: 1`},
	"approveEdits":         {who: accessOwners, arguments: `resourceId: $script, lastEditId: ""`},

	// Schedules
	"schedule":               {who: accessReaders, arguments: `id: $schedule`},
	"scheduleByKey":          {who: accessSelf, arguments: `key: $key`},
	"schedules":              {who: accessReaders, arguments: `first: 3`, shows: "$schedule"},
	"scheduleTags":           {who: accessReaders, shows: "$tag"},
	"scheduleDefaults":       {who: accessSignedIn},
	"scheduleChanged":        {who: accessReaders, shows: "$schedule", poke: `updateSchedule(id: $schedule, input: {name: $name}) { id }`},
	"previewTrigger":         {who: accessSignedIn, arguments: `trigger: {interval: {every: 60000}}, scheduleId: $schedule`},
	"timelineGantt":          {who: accessReaders, arguments: accessTimeline, shows: "$schedule", depth: 2},
	"timelineCalendar":       {who: accessReaders, arguments: accessTimeline, shows: "$schedule", depth: 2},
	"timelineLoad":           {who: accessSignedIn, arguments: accessTimeline},
	"createSchedule":         {who: accessReaders, arguments: `input: ` + accessNewSchedule},
	"createSchedules":        {who: accessReaders, arguments: `inputs: [` + accessNewSchedule + `]`},
	"draftSchedule":          {who: accessReaders, arguments: `input: {text: "Every day at nine, check the disks", modelId: $model}`},
	"duplicateSchedule":      {who: accessReaders, arguments: `id: $schedule`},
	"updateSchedule":         {who: accessWriters, arguments: `id: $schedule` + accessRename},
	"restoreScheduleVersion": {who: accessWriters, arguments: `id: $edited, version: 1`},
	"pauseSchedule":          {who: accessWriters, arguments: `id: $schedule`},
	"resumeSchedule":         {who: accessWriters, arguments: `id: $schedule`},
	"deleteSchedule":         {who: accessWriters, arguments: `id: $schedule`},
	"createInboundHook":      {who: accessWriters, arguments: `scheduleId: $listener`},
	"deleteInboundHook":      {who: accessWriters, arguments: `scheduleId: $hooked`},
	"publishEvent":           {who: accessWriters, arguments: `name: $event`, shows: "$listener"},
	"createMemory":           {who: accessWriters, arguments: `scheduleId: $schedule, text: "Note"`},
	"updateMemory":           {who: accessWriters, arguments: `id: $memory, text: "Note"`},
	"deleteMemory":           {who: accessWriters, arguments: `id: $memory`},

	// Runs
	"run":                 {who: accessReaders, arguments: `id: $run`},
	"runs":                {who: accessReaders, arguments: `first: 3, filter: {scheduleId: $schedule}`, shows: "$run"},
	"runChanged":          {who: accessReaders, arguments: `scheduleId: $schedule`, poke: `testRun(scheduleId: $schedule) { id }`},
	"runNow":              {who: accessWriters, arguments: `scheduleId: $schedule`},
	"testRun":             {who: accessWriters, arguments: `scheduleId: $schedule`},
	"cancelRun":           {who: accessWriters, arguments: `id: $waitingRun`},
	"restartRun":          {who: accessWriters, arguments: `id: $failedRun`},
	"backfillCount":       {who: accessReaders, arguments: `scheduleId: $schedule, from: "2024-01-01T00:00:00Z", to: "2024-12-01T00:00:00Z"`},
	"backfill":            {who: accessWriters, arguments: `scheduleId: $schedule, from: "2024-01-01T00:00:00Z", to: "2024-12-01T00:00:00Z", confirmCount: 1`},
	"approvals":           {who: accessOwners, arguments: `first: 3`, shows: "$approval"},
	"decideApproval":      {who: accessOwners, arguments: `id: $approval, approve: true`},
	"conversation":        {who: accessReaders, arguments: `id: $conversation`},
	"conversations":       {who: accessSelf, arguments: `first: 10`, shows: "$conversation"},
	"conversationChanged": {who: accessReaders, arguments: `id: $conversation`, poke: `replyToConversation(id: $conversation, text: "More") { id }`},
	"deleteConversation":  {who: accessOwners, arguments: `id: $conversation`},
	"replyToConversation": {who: accessOwners, arguments: `id: $conversation, text: "More"`},

	"failureCauses": {who: accessReaders, arguments: `filter: {scheduleId: $failedSchedule}`, shows: "$cause"},
	"pinRun":        {who: accessReaders, arguments: `runId: $agentRun, name: $name`},
	"previewPin":    {who: accessReaders, arguments: `runId: $agentRun`},
	"rehearse":      {who: accessWriters, arguments: `scheduleId: $schedule`},

	// Reports, watches and variables
	"parametersRead":          {who: accessReaders, arguments: `targetId: $regional, text: ""`, shows: "$parameter"},
	"previewAudience":         {who: accessReaders, arguments: `audience: {databaseId: $database, query: "SELECT * FROM sales"}`},
	"recipientDomains":        {who: accessSignedIn},
	"setRecipientDomains":     {who: accessAdmins, arguments: `domains: []`},
	"tryWatch":                {who: accessReaders, arguments: `watch: {source: {sql: {databaseId: $database, query: "SELECT * FROM sales"}}}`},
	"alertRoutes":             {who: accessOwners, shows: "$route"},
	"createAlertRoute":        {who: accessSignedIn, arguments: `input: {name: "Mine", channelId: $channel, tag: "none"}`},
	"updateAlertRoute":        {who: accessOwners, arguments: `id: $route` + accessRename},
	"deleteAlertRoute":        {who: accessOwners, arguments: `id: $route`},
	"maintenanceWindows":      {who: accessSignedIn, shows: "$window"},
	"createMaintenanceWindow": {who: accessAdmins, arguments: accessNewWindow},
	"updateMaintenanceWindow": {who: accessAdmins, arguments: `id: $window` + accessRename},
	"endMaintenanceWindow":    {who: accessAdmins, arguments: `id: $window`},
	"deleteMaintenanceWindow": {who: accessAdmins, arguments: `id: $window`},
	"variables":               {who: accessReaders, shows: "$variable"},
	"createVariable":          {who: accessSignedIn, arguments: `input: {name: $freeName, value: ""}`},
	"updateVariable":          {who: accessWriters, arguments: `id: $variable` + accessRename},
	"deleteVariable":          {who: accessWriters, arguments: `id: $variable`},
	"signInToVariable":        {who: accessWriters, arguments: `id: $variable`},
	"signInToMcpServer":       {who: accessReaders, arguments: `id: $oauthMcp`},

	// Delivery
	"dropDelivery":        {who: accessWriters, arguments: `id: $heldDelivery`},
	"channels":            {who: accessSignedIn, shows: "$channel"},
	"channel":             {who: accessSignedIn, arguments: `id: $channel`},
	"deliverySetup":       {who: accessSignedIn},
	"createChannel":       {who: accessAdmins, arguments: `input: {name: "New", config: {webhook: {url: $receiver}}}`},
	"updateChannel":       {who: accessAdmins, arguments: `id: $channel, input: {name: "Renamed"}`},
	"deleteChannel":       {who: accessAdmins, arguments: `id: $channel`},
	"testChannel":         {who: accessAdmins, arguments: `id: $channel`},
	"previewNotification": {who: accessReaders, arguments: `input: {kind: SLACK, scheduleId: $schedule}`},
	"resendDelivery":      {who: accessWriters, arguments: `id: $delivery`},
	"alerts":              {who: accessSelf, shows: "$alert"},
	"unreadAlerts":        {who: accessSignedIn},
	"markAlertsRead":      {who: accessSignedIn},
	"alertSettings":       {who: accessSignedIn},
	"updateAlertSettings": {who: accessSignedIn, arguments: `input: {}`},

	// Models and agents
	"providers":      {who: accessAdmins, shows: "$provider"},
	"provider":       {who: accessAdmins, arguments: `id: $provider`},
	"createProvider": {who: accessAdmins, arguments: `input: {name: $name, kind: OPENAI_COMPATIBLE, baseUrl: $providerUrl}`},
	"updateProvider": {who: accessAdmins, arguments: `id: $provider` + accessRename},
	"deleteProvider": {who: accessAdmins, arguments: `id: $provider`},
	"testProvider":   {who: accessAdmins, arguments: `input: {id: $provider}`},
	"models":         {who: accessReaders, shows: "$model"},
	"model":          {who: accessReaders, arguments: `id: $model`},
	"createModel":    {who: accessAdmins, arguments: `input: {name: $name, providerId: $provider, everyone: false}`},
	"updateModel":    {who: accessAdmins, arguments: `id: $model` + accessRename},
	"deleteModel":    {who: accessAdmins, arguments: `id: $model`},
	"agents":         {who: accessReaders, shows: "$agent"},
	"agent":          {who: accessReaders, arguments: `id: $agent`},
	"createAgent":    {who: accessReaders, arguments: `input: {name: $name, modelId: $model}`},
	"updateAgent":    {who: accessWriters, arguments: `id: $agent` + accessRename},
	"deleteAgent":    {who: accessWriters, arguments: `id: $agent`},

	// Flows and dashboards
	"flows":                 {who: accessReaders, shows: "$flow"},
	"flow":                  {who: accessReaders, arguments: `id: $flow`},
	"createFlow":            {who: accessReaders, arguments: `input: {name: $name, steps: [{key: "sum", action: {sql: {databaseId: $database, query: "SELECT 1"}}}]}`},
	"updateFlow":            {who: accessWriters, arguments: `id: $flow` + accessRename},
	"deleteFlow":            {who: accessWriters, arguments: `id: $flow`},
	"dashboards":            {who: accessReaders, shows: "$dashboard"},
	"dashboard":             {who: accessReaders, arguments: `id: $dashboard`},
	"tryFlow":               {who: accessReaders, arguments: `input: {steps: [{key: "sum", action: {sql: {databaseId: $database, query: "SELECT 1"}}}]}`},
	"tryDashboard":          {who: accessReaders, arguments: `input: {name: $name, panels: [{title: "Sum", kind: NUMBER, databaseId: $database, query: "SELECT 1"}]}`},
	"previewDashboardPanel": {who: accessReaders, arguments: `panel: {title: "Sum", kind: NUMBER, databaseId: $database, query: "SELECT 1"}, timeRange: TODAY`},
	"createDashboard":       {who: accessReaders, arguments: `input: {name: $name, panels: [{title: "Sum", kind: NUMBER, databaseId: $database, query: "SELECT 1"}]}`},
	"updateDashboard":       {who: accessWriters, arguments: `id: $dashboard` + accessRename},
	"deleteDashboard":       {who: accessWriters, arguments: `id: $dashboard`},
	"revokeReaderLink":      {who: accessWriters, arguments: `runId: $exportRun`},
	"askAboutRun":           {who: accessReaders, arguments: `runId: $exportRun, text: "Why?", modelId: $model`},
	"revokeDashboardLink":   {who: accessWriters, arguments: `runId: $exportRun`},

	// Sources
	"databases":           {who: accessReaders, shows: "$database"},
	"database":            {who: accessReaders, arguments: `id: $database`},
	"queryDatabase":       {who: accessReaders, arguments: `id: $database, sql: "SELECT * FROM sales"`},
	"createDatabase":      {who: accessAdmins, arguments: `input: {name: $name, url: $sqliteUrl}`},
	"updateDatabase":      {who: accessWriters, arguments: `id: $database` + accessRename},
	"deleteDatabase":      {who: accessWriters, arguments: `id: $database`},
	"importTables":        {who: accessWriters, arguments: `input: {databaseId: $database, uploadId: $upload}`},
	"previewImport":       {who: accessWriters, arguments: `input: {databaseId: $database, uploadId: $upload}`},
	"deleteDatabaseTable": {who: accessWriters, arguments: `id: $database, table: "sales"`},
	"createEmptyDatabase": {who: accessSignedIn, arguments: `name: "Mine"`},
	"linkTable":           {who: accessOwners, arguments: `input: {databaseId: $database, table: "more", url: "", scheduleId: $fileSchedule, file: "rows.csv"}`},
	"previewLink":         {who: accessOwners, arguments: `input: {databaseId: $database, table: "more", url: "", scheduleId: $fileSchedule, file: "rows.csv"}`},
	"linkedTables":        {who: accessOwners, shows: "$linkedTable"},
	"createLinkedTable":   {who: accessOwners, arguments: `input: {databaseId: $database, name: "more", url: "", scheduleId: $fileSchedule, file: "rows.csv"}`},
	"updateLinkedTable":   {who: accessOwners, arguments: `id: $linkedTable, input: {maxAge: 0}`},
	"refreshLinkedTable":  {who: accessWriters, arguments: `id: $linkedTable`},
	"deleteLinkedTable":   {who: accessOwners, arguments: `id: $linkedTable`},
	"knowledgeBases":      {who: accessReaders, shows: "$knowledge"},
	"knowledgeBase":       {who: accessReaders, arguments: `id: $knowledge`},
	"searchKnowledge":     {who: accessReaders, arguments: `id: $knowledge, query: "anything"`},
	"createKnowledgeBase": {who: accessSignedIn, arguments: `input: {name: "Mine"}`},
	"updateKnowledgeBase": {who: accessWriters, arguments: `id: $knowledge` + accessRename},
	"deleteKnowledgeBase": {who: accessWriters, arguments: `id: $knowledge`},
	"addDocument":         {who: accessWriters, arguments: `input: {knowledgeBaseId: $knowledge, uploadId: $upload}`},
	"deleteDocument":      {who: accessWriters, arguments: `id: $document`},
	"mcpServers":          {who: accessReaders, shows: "$mcp"},
	"mcpServer":           {who: accessReaders, arguments: `id: $mcp`},
	"mcpServerTools":      {who: accessReaders, arguments: `id: $mcp`},
	"setMcpServerToken":   {who: accessReaders, arguments: `id: $personalMcp, token: "mine"`},
	"createMcpServer":     {who: accessAdmins, arguments: `input: {name: $name, url: $mcpUrl}`},
	"updateMcpServer":     {who: accessAdmins, arguments: `id: $mcp` + accessRename},
	"deleteMcpServer":     {who: accessAdmins, arguments: `id: $mcp`},

	// Scripts and devices. The writers of a pool are its owners, and its readers its consumers.
	"scripts":              {who: accessReaders, shows: "$script"},
	"script":               {who: accessReaders, arguments: `id: $script`},
	"checkScriptTarget":    {who: accessReaders, arguments: `target: {scriptId: $script}`},
	"createScript":         {who: accessWriters, arguments: `input: {name: $name, source: "true", folderId: $folder}`},
	"updateScript":         {who: accessWriters, arguments: `id: $script` + accessRename},
	"deleteScript":         {who: accessWriters, arguments: `id: $script`},
	"scriptFolders":        {who: accessReaders, shows: "$folder"},
	"createScriptFolder":   {who: accessWriters, arguments: `input: {name: $name, parentId: $folder}`},
	"updateScriptFolder":   {who: accessWriters, arguments: `id: $folder` + accessRename},
	"deleteScriptFolder":   {who: accessWriters, arguments: `id: $folder`},
	"pools":                {who: accessReaders, shows: "$pool"},
	"pool":                 {who: accessReaders, arguments: `id: $pool`},
	"createPool":           {who: accessWriters, arguments: `input: {name: $name}`},
	"updatePool":           {who: accessWriters, arguments: `id: $pool` + accessRename},
	"deletePool":           {who: accessWriters, arguments: `id: $pool`},
	"devices":              {who: accessReaders, shows: "$device"},
	"device":               {who: accessReaders, arguments: `id: $device`},
	"devicesChanged":       {who: accessSignedIn, poke: `updateDevice(id: $device, input: {name: $name}) { id }`},
	"enrollDevice":         {who: accessWriters, arguments: `input: {name: $name, poolId: $pool}`},
	"updateDevice":         {who: accessWriters, arguments: `id: $device, input: {drained: true}`},
	"revokeDeviceToken":    {who: accessWriters, arguments: `id: $device`},
	"renewDeviceToken":     {who: accessWriters, arguments: `id: $device`},
	"deleteDevice":         {who: accessWriters, arguments: `id: $device`},
	"deviceSettings":       {who: accessSignedIn},
	"updateDeviceSettings": {who: accessAdmins, arguments: `input: {}`},
	"runAsUsers":           {who: accessReaders, shows: "$runAs"},
	"runAsUser":            {who: accessReaders, arguments: `id: $runAs`},
	"createRunAsUser":      {who: accessWriters, arguments: `input: {name: $name, defaultDeviceId: $device}`},
	"updateRunAsUser":      {who: accessWriters, arguments: `id: $runAs` + accessRename},
	"deleteRunAsUser":      {who: accessWriters, arguments: `id: $runAs`},
	"schedulerUsers":       {who: accessReaders, shows: "$schedulerUser"},
	"schedulerUser":        {who: accessReaders, arguments: `id: $schedulerUser`},
	"createSchedulerUser":  {who: accessWriters, arguments: `input: {name: $name, roleId: $group, runAsUserIds: [$runAs], pools: [{poolId: $pool}]}`},
	"updateSchedulerUser":  {who: accessWriters, arguments: `id: $schedulerUser` + accessRename},
	"deleteSchedulerUser":  {who: accessWriters, arguments: `id: $schedulerUser`},
	"scriptQueue":          {who: accessReaders, arguments: `first: 20`, shows: "$execution"},
	"execution":            {who: accessReaders, arguments: `id: $execution`},
	"executionLog":         {who: accessReaders, arguments: `id: $execution`, poke: `cancelRun(id: $queuedRun) { id }`},
}

func TestAccessToEveryField(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		callers := map[string]*apptest.Client{
			"anonymous": s.Anonymous(), "stranger": s.User("Stranger"), "reader": s.User("Reader"),
			"writer": s.User("Writer"), "owner": s.User("Owner"), "admin": s.Client,
		}
		for _, c := range callers {
			if c.Token != "" {
				authSetPassword(s, c)
			}
		}
		outside, serial := accessOutside(t), 0
		schema, unused := s.GraphQL.Schema, maps.Clone(accessTable)
		for _, root := range []*ast.Definition{schema.Query, schema.Subscription, schema.Mutation} {
			for _, field := range root.Fields {
				row, listed := accessTable[field.Name]
				if strings.HasPrefix(field.Name, "__") || !assert.True(t, listed, "%s.%s has no row in accessTable", root.Name, field.Name) {
					continue
				}
				delete(unused, field.Name)
				w := &accessWorld{Server: s, owner: callers["owner"], writer: callers["writer"], reader: callers["reader"], serial: &serial}
				// Those who are refused go first and share the things, so one whom they changed fails the next.
				fresh := true
				for _, role := range []string{"anonymous", "stranger", "reader", "writer", "admin", "owner"} {
					if w.caller = callers[role]; fresh {
						w.things = maps.Clone(outside)
					}
					delete(w.things, "$caller")
					delete(w.things, "$upload")
					delete(w.things, "$freeName")
					want := slices.Contains(strings.Fields(row.who), role)
					got, answer := w.answers(root, field, row)
					assert.Equal(t, want, got, "%s as %s: %.600s", field.Name, role, answer)
					if role == "stranger" {
						assert.NotContains(t, answer, accessMark, "%s as %s", field.Name, role)
					}
					fresh = got && root != schema.Query
				}
			}
		}
		assert.Empty(t, unused, "rows for fields that are not served")
	})
}

// accessOutside starts the services that things point to.
func accessOutside(t *testing.T) map[string]string {
	tools := mcp.NewServer(&mcp.Implementation{Name: "tools"}, nil)
	server := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return tools }, &mcp.StreamableHTTPOptions{Stateless: true}))
	t.Cleanup(server.Close)
	model := llmtest.Start(t, func(r llmtest.Request) llmtest.Reply {
		if strings.Contains(r.Body, "Every day at nine") {
			return llmtest.Say(`{"name":"Disks","prompt":"Check the disks.","cron":"0 9 * * *","everyMinutes":0,"once":"","timeZone":"UTC"}`)
		}
		if slices.Contains(r.Tools, "query_database") && len(r.Results()) == 0 {
			return querying("SELECT * FROM sales")
		} else if len(r.Results()) > 0 {
			return llmtest.Say(accessMark + " is 98,765.")
		}
		return llmtest.Say(accessMark)
	})
	return map[string]string{
		"$receiver": apptest.NewReceiver(t, nil).URL, "$providerUrl": model.BaseURL(llm.OpenAICompatible), "$mcpUrl": server.URL,
		"$oauthUrl": startProvider(t).URL + "/mcp", "$cause": "approval_rejected", "$parameter": accessMark,
		"$sqliteUrl": "sqlite://" + emptyDatabase(t),
	}
}

// answers reports whether a field gives the caller what they ask for. An error that is no refusal fails the test.
func (w *accessWorld) answers(root *ast.Definition, field *ast.FieldDefinition, row accessCase) (bool, string) {
	operation := field.Name
	if row.arguments != "" {
		operation += "(" + w.fill(row.arguments) + ")"
	}
	operation = strings.ToLower(root.Name) + " { it: " + operation + accessSelection(w.GraphQL.Schema, field.Type.Name(), 1+row.depth) + " }"
	var shown string
	if row.shows == "$tag" {
		w.thing("$schedule")
	}
	if row.shows != "" {
		shown = w.thing(row.shows)
	}
	var answer gjson.Result
	if root.Name == "Subscription" && w.caller.Token != "" {
		answer = w.listen(operation, row.poke, shown)
	} else if root.Name == "Subscription" {
		return authSocketOpens(w.Server, nil), ""
	} else {
		answer = w.caller.Try(operation)
	}
	if refusal := answer.Get("errors.0"); refusal.Exists() {
		// A thing that an input names is refused like one that does not exist.
		assert.Contains(w.T, []string{"UNAUTHENTICATED", "FORBIDDEN", "NOT_FOUND", "INVALID_INPUT"}, refusal.Get("extensions.code").Str, "%s: %s", field.Name, refusal)
		return false, answer.Raw
	}
	it := answer.Get("data.it")
	return it.Type != gjson.Null && strings.Contains(it.Raw, shown), answer.Raw
}

// listen returns a subscription's refusal, or its first event that holds shown. When changes to a schedule
// of the caller's own keep arriving and the poked ones do not, it returns one of those.
func (w *accessWorld) listen(operation, poke, shown string) (answer gjson.Result) {
	if poke != "" {
		w.fill(poke)
	}
	var own string
	if shown != "" {
		dashboard := w.mutate(w.caller, `createDashboard(input: {name: "Mine", panels: [{title: "Mine", kind: TEXT, text: "Mine"}]}) { id }`)
		own = w.caller.CreateSchedule(apptest.V{"target": apptest.V{"dashboardId": dashboard}})
	}
	subscription := w.caller.Subscribe(operation)
	defer func() { require.NoError(w.T, subscription.Conn.Close()) }()
	messages := make(chan gjson.Result, 1000)
	go func() {
		for _, raw, err := subscription.Conn.ReadMessage(); err == nil; _, raw, err = subscription.Conn.ReadMessage() {
			messages <- gjson.ParseBytes(raw)
		}
	}()
	others := 0
	w.Until("the subscription speaks", func() bool {
		for len(messages) > 0 {
			switch message := <-messages; message.Get("type").Str {
			case "error":
				answer = gjson.Parse(`{"errors":` + message.Get("payload").Raw + `}`)
				return true
			case "complete":
				answer = gjson.Parse(`{"data":{"it":[]}}`)
				return true
			case "next":
				answer = message.Get("payload")
				if others++; others > 3 || strings.Contains(answer.Raw, shown) {
					return true
				}
			}
		}
		if poke != "" {
			w.owner.Try(w.fill("mutation { " + poke + " }"))
		}
		if own != "" {
			w.mutate(w.caller, `updateSchedule(id: "`+own+`", input: {maxRuns: `+strings.TrimPrefix(w.thing("$name"), accessMark)+`}) { id }`)
		}
		return false
	})
	return answer
}
