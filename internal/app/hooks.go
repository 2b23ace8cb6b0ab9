package app

import (
	"belfry/graph"
	"belfry/internal/agent"
	"belfry/internal/conversation"
	"belfry/internal/conversation/transcript"
	"belfry/internal/handler"
	"belfry/internal/llm/budget"
	"belfry/internal/private"
	"belfry/internal/report/audience"
	"belfry/internal/run"
	"belfry/internal/schedule"
	"belfry/internal/schedule/after"
	"belfry/internal/schedule/event"
	"belfry/internal/schedule/parameter"
	"belfry/internal/source/knowledge"
	"belfry/internal/variable"
)

// observeRuns lists who acts inside the transaction that ends a run, in their order.
// Observers and extensions are added after construction, because each of them calls the service that it is added to.
func (a *App) observeRuns() {
	r := a.Resolver
	for _, observer := range []run.Observer{
		r.Schedules, transcript.Recorder{DB: a.DB, PublicURL: r.Config.PublicURL}, r.Notify, r.Inbox, r.Approvals, r.Queue, r.Events,
		r.Audiences, after.Waker{Runs: r.Runs}, a.metrics,
	} {
		r.Runs.Observe(observer)
	}
}

// extendSchedules lists who checks or stores a part of a schedule when it is saved, in their order.
func extendSchedules(r *graph.Resolver) {
	for _, extension := range []schedule.Extension{
		private.Guard(r.Schedules), variable.Guard(r.Schedules, r.Kinds), r.Revisions.Extension(), r.Notify.Extension(),
		agent.Extension, conversation.Extension, budget.Extension, knowledge.Extension,
		{Prepare: event.CheckFollowed}, {Prepare: handler.KeepSystemTarget},
		{Prepare: audience.Check}, {Prepare: parameter.Check}, {Prepare: r.Notify.CheckAudience}, {Prepare: after.Check}, r.Watches.Extension(),
		{NewGate: r.Edits.NewGate}, schedule.InMaintenance(r.Windows),
	} {
		r.Schedules.Extend(extension)
	}
}
