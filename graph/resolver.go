// Package graph serves the GraphQL API. A resolver converts, calls one service method and returns.
package graph

import (
	"belfry/internal/account"
	"belfry/internal/agent"
	"belfry/internal/agent/draft"
	"belfry/internal/agent/mcpclient"
	"belfry/internal/agent/memory"
	"belfry/internal/alert"
	"belfry/internal/approval"
	"belfry/internal/audit"
	"belfry/internal/config"
	"belfry/internal/conversation"
	"belfry/internal/dashboard"
	"belfry/internal/db"
	"belfry/internal/device"
	"belfry/internal/device/identity"
	"belfry/internal/device/queue"
	"belfry/internal/device/script"
	"belfry/internal/flow"
	"belfry/internal/llm/budget"
	"belfry/internal/llm/provider"
	"belfry/internal/maintenance"
	"belfry/internal/manifest"
	"belfry/internal/notify"
	"belfry/internal/private"
	"belfry/internal/question"
	"belfry/internal/reader"
	"belfry/internal/report"
	"belfry/internal/report/audience"
	"belfry/internal/run"
	"belfry/internal/run/history"
	"belfry/internal/schedule"
	"belfry/internal/schedule/event"
	"belfry/internal/schedule/revision"
	"belfry/internal/schedule/testrun"
	"belfry/internal/schedule/timeline"
	"belfry/internal/sharing"
	"belfry/internal/source/datasource"
	"belfry/internal/source/knowledge"
	"belfry/internal/target"
	"belfry/internal/variable"
	"belfry/internal/watch"
)

// Resolver holds the services that the resolvers call.
type Resolver struct {
	Config *config.Config
	DB     *db.DB
	Kinds  target.Kinds
	// Leading reports whether this instance is the leader.
	Leading func() bool
	// Recheck asks for the schedules' obstacles to be found again. It does not wait.
	Recheck func()

	Rehearsals    *agent.Runner
	Audiences     *audience.Service
	Reports       *report.Service
	Readers       *reader.Service
	Questions     *question.Service
	Variables     *variable.Service
	Watches       *watch.Service
	Windows       *maintenance.Service
	Accounts      *account.Service
	Agents        *agent.Service
	Approvals     *approval.Service
	Audit         *audit.Log
	Budgets       *budget.Service
	Conversations *conversation.Service
	Dashboards    *dashboard.Service
	Data          *datasource.Service
	Devices       *device.Service
	Drafts        *draft.Service
	Edits         *private.Service
	Events        *event.Service
	Queue         *queue.Service
	Identities    *identity.Service
	Flows         *flow.Service
	History       *history.Service
	Inbox         *alert.Service
	Knowledge     *knowledge.Service
	MCP           *mcpclient.Service
	Notes         *memory.Service
	Notify        *notify.Service
	Providers     *provider.Service
	Revisions     *revision.Service
	Runs          *run.Service
	Schedules     *schedule.Service
	Scripts       *script.Service
	Shares        *sharing.Service
	TestRuns      *testrun.Service
	Timeline      *timeline.Service

	// manifests are applied through the server that serves this resolver.
	manifests *manifest.Service
	shared    sharedLoads
}
