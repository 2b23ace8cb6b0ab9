package app

import (
	"belfry/graph"
	"belfry/internal/agent"
	"belfry/internal/agent/conversation"
	"belfry/internal/agent/conversation/transcript"
	"belfry/internal/handler"
	"belfry/internal/llm/budget"
	"belfry/internal/monitor"
	"belfry/internal/run"
	"belfry/internal/schedule"
	"belfry/internal/schedule/event"
	"belfry/internal/schedule/private"
	"belfry/internal/source/knowledge"
)

// observeRuns lists who acts inside the transaction that ends a run, in their order.
func observeRuns(r *graph.Resolver, metrics *monitor.Metrics) {
	for _, observer := range []run.Observer{r.Schedules, transcript.Recorder{PublicURL: r.Config.PublicURL}, r.Notify, r.Inbox, r.Approvals, r.Queue, r.Events, metrics} {
		r.Runs.Observe(observer)
	}
}

// extendSchedules lists who checks or stores a part of a schedule when it is saved, in their order.
func extendSchedules(r *graph.Resolver) {
	for _, extension := range []schedule.Extension{
		private.Guard(r.Schedules), r.Revisions.Extension(), r.Notify.Extension(),
		agent.Extension, conversation.Extension, budget.Extension, knowledge.Extension,
		{Prepare: event.CheckFollowed}, {Prepare: handler.KeepSystemTarget},
	} {
		r.Schedules.Extend(extension)
	}
}
