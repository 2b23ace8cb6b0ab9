// Package graph serves the GraphQL API. A resolver converts, calls one service method and returns.
package graph

import (
	"belfry/internal/account"
	"belfry/internal/account/audit"
	"belfry/internal/account/sharing"
	"belfry/internal/agent"
	"belfry/internal/agent/approval"
	"belfry/internal/agent/conversation"
	"belfry/internal/agent/draft"
	"belfry/internal/agent/mcpclient"
	"belfry/internal/agent/memory"
	"belfry/internal/config"
	"belfry/internal/dashboard"
	"belfry/internal/db"
	"belfry/internal/device"
	"belfry/internal/device/identity"
	"belfry/internal/device/queue"
	"belfry/internal/device/script"
	"belfry/internal/flow"
	"belfry/internal/flow/watch"
	"belfry/internal/inbox"
	"belfry/internal/llm/budget"
	"belfry/internal/llm/provider"
	"belfry/internal/manifest"
	"belfry/internal/notify"
	"belfry/internal/run"
	"belfry/internal/run/history"
	"belfry/internal/run/report"
	"belfry/internal/run/window"
	"belfry/internal/schedule"
	"belfry/internal/schedule/event"
	"belfry/internal/schedule/private"
	"belfry/internal/schedule/revision"
	"belfry/internal/schedule/testrun"
	"belfry/internal/schedule/timeline"
	"belfry/internal/schedule/variable"
	"belfry/internal/source/datasource"
	"belfry/internal/source/knowledge"
	"belfry/internal/target"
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
	Reports       *report.Service
	Variables     *variable.Service
	Watches       *watch.Service
	Windows       *window.Service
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
	Inbox         *inbox.Service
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
