package app

import (
	"context"
	"log/slog"
	"path/filepath"
	"time"

	entschedule "belfry/ent/schedule"
	"belfry/graph"
	"belfry/internal/account"
	"belfry/internal/agent"
	"belfry/internal/agent/builtin"
	"belfry/internal/agent/draft"
	"belfry/internal/agent/mcpclient"
	"belfry/internal/agent/memory"
	"belfry/internal/alert"
	"belfry/internal/approval"
	"belfry/internal/audit"
	"belfry/internal/conversation"
	"belfry/internal/dashboard"
	"belfry/internal/device"
	"belfry/internal/device/fleet"
	"belfry/internal/device/identity"
	"belfry/internal/device/queue"
	"belfry/internal/device/script"
	"belfry/internal/flow"
	"belfry/internal/handler"
	"belfry/internal/httpcall"
	"belfry/internal/llm/budget"
	"belfry/internal/llm/inference"
	"belfry/internal/llm/provider"
	"belfry/internal/llm/tool"
	"belfry/internal/llm/vendors"
	"belfry/internal/maintenance"
	"belfry/internal/notify"
	"belfry/internal/oauth"
	"belfry/internal/private"
	"belfry/internal/question"
	"belfry/internal/reader"
	"belfry/internal/report"
	"belfry/internal/report/audience"
	"belfry/internal/run"
	"belfry/internal/run/history"
	"belfry/internal/schedule"
	"belfry/internal/schedule/after"
	"belfry/internal/schedule/event"
	"belfry/internal/schedule/revision"
	"belfry/internal/schedule/testrun"
	"belfry/internal/schedule/timeline"
	"belfry/internal/sharing"
	"belfry/internal/source/datasource"
	"belfry/internal/source/knowledge"
	"belfry/internal/source/linked"
	"belfry/internal/target"
	"belfry/internal/variable"
	"belfry/internal/watch"
)

// newServices builds each service whole, after those that it calls.
//
// One true cycle remains. Saving a schedule asks its kind of target what it uses, while an agent, which is a kind of target,
// has a tool that saves schedules. So the services share the map of kinds while it is empty, and it is filled last.
func (a *App) newServices(changes fleet.Changes) *graph.Resolver {
	c := a.Config
	d := a.DB
	box := a.Box
	r := &graph.Resolver{Config: c, DB: d, Kinds: target.Kinds{}, Leading: a.jobs.Leading, Recheck: a.recheck.Send}

	r.Runs = run.New(d)
	r.History = &history.Service{DB: d, Runs: r.Runs}
	r.Budgets = &budget.Service{DB: d, Runs: r.Runs}
	r.Data = datasource.New(d, box, filepath.Join(c.DataDir, "cache"), c.AllowPrivateTargets, r.Kinds)
	r.Schedules = schedule.New(d, c.Scheduler, r.Runs, r.Kinds, r.Budgets, r.Data)
	r.Revisions = &revision.Service{DB: d, Box: box, Schedules: r.Schedules}
	r.Edits = &private.Service{DB: d, Kinds: r.Kinds}
	r.Timeline = &timeline.Service{DB: d, Schedules: r.Schedules}
	r.TestRuns = &testrun.Service{DB: d, Runs: r.Runs, Schedules: r.Schedules, Kinds: r.Kinds}

	signIns := &oauth.SignIns{DB: d, Box: box, Config: c}
	r.Readers = &reader.Service{DB: d, Box: box, PublicURL: c.PublicURL}
	r.Notify = &notify.Service{Readers: r.Readers, DB: d, Box: box, Config: c, Schedules: r.Schedules, SignIns: signIns}
	r.Windows = &maintenance.Service{DB: d, OnEnd: r.Notify.AfterMaintenance}
	r.Reports = &report.Service{DB: d, Box: box}
	r.Variables = &variable.Service{DB: d, Box: box, SignIns: signIns}
	r.Inbox = &alert.Service{DB: d, Config: c, Mailer: r.Notify}

	r.Accounts = &account.Service{DB: d, PublicURL: c.PublicURL, Mail: r.Notify.Mail}
	r.Shares = &sharing.Service{DB: d, Schedules: r.Schedules, Runs: r.Runs}
	r.Audit = &audit.Log{DB: d}

	r.Scripts = &script.Service{DB: d, Box: box}
	r.Identities = identity.New(d, changes)
	r.Queue = queue.New(d, r.Scripts, r.Variables, r.Runs, r.Kinds, changes)
	r.Devices = device.New(d, r.Queue, changes)

	r.Providers = &provider.Service{DB: d, Secrets: box, Dial: vendors.Client, Wake: a.wakeRun}
	models := &inference.Service{DB: d, Providers: r.Providers, Budgets: r.Budgets}
	r.Knowledge = knowledge.New(d, models, r.Kinds)

	r.Questions = &question.Service{DB: d, Kinds: r.Kinds, Reports: r.Reports, Data: r.Data, Models: models}
	r.Agents = &agent.Service{DB: d}
	r.Approvals = &approval.Service{DB: d, Runs: r.Runs}
	r.Conversations = &conversation.Service{DB: d, Runs: r.Runs, Kinds: r.Kinds}
	r.Notes = &memory.Service{DB: d}
	r.MCP = &mcpclient.Service{DB: d, Kinds: r.Kinds, Box: box, Variables: r.Variables, Devices: r.Queue}
	r.Drafts = &draft.Service{Models: models, Schedules: r.Schedules}
	agents := &agent.Runner{Inference: models, Approvals: r.Approvals, Sources: []tool.Source{
		r.Data, r.Knowledge, r.Notes, r.MCP,
		builtin.Fetch{AllowPrivate: c.AllowPrivateTargets}, builtin.Calculator{}, builtin.Charts{}, builtin.Scheduler{Schedules: r.Schedules, Runs: r.Runs},
	}}

	r.Dashboards = &dashboard.Service{DB: d, Data: r.Data, Models: models, PublicURL: c.PublicURL}
	httpCalls := &httpcall.Client{Variables: r.Variables, AllowPrivate: c.AllowPrivateTargets}
	r.Data.Sources = &linked.Fetcher{DB: d, Calls: httpCalls}
	r.Flows = &flow.Service{DB: d, Box: box, Agents: agents, Data: r.Data, Scripts: r.Queue, Variables: r.Variables, Calls: httpCalls}
	r.Rehearsals = agents
	r.Watches = &watch.Service{DB: d, Box: box, Runs: r.Runs, Flows: r.Flows, Calls: httpCalls, Then: map[string]target.Kind{
		"mdl": agent.ModelTarget{Runner: agents}, "agt": agent.Target{Runner: agents}, "flw": r.Flows,
	}}
	r.Events = &event.Service{DB: d, Box: box, Runs: r.Runs, PublicURL: c.PublicURL, Ping: r.Watches.Ping}
	r.Audiences = &audience.Service{DB: d, Runs: r.Runs, Kinds: r.Kinds, Query: r.Flows.Rows, QueryNow: r.Flows.AudienceOf}
	r.Notify.Audiences = r.Audiences
	a.calls = handler.HTTP{DB: d, Box: box, Config: c, Runs: r.Runs, Calls: httpCalls}

	for name, kind := range (target.Kinds{
		entschedule.TargetKindMODEL:     agent.ModelTarget{Runner: agents},
		entschedule.TargetKindAGENT:     agent.Target{Runner: agents},
		entschedule.TargetKindFLOW:      r.Flows,
		entschedule.TargetKindDASHBOARD: r.Dashboards,
		entschedule.TargetKindWATCH:     r.Watches,
		entschedule.TargetKindSCRIPT:    queue.Kind{Service: r.Queue},
		entschedule.TargetKindHANDLER: handler.Kind{
			"http": a.calls, "backup": handler.Backup{DataDir: c.DataDir}, "maintenance": handler.Maintenance{Sweeps: sweeps(r)},
		},
	}) {
		kind = after.Around(schedule.NeedingVariables(r.Audiences.Around(kind)))
		if a.traces != nil {
			kind = a.traces.Kind(kind)
		}
		r.Kinds[name] = kind
	}
	return r
}

// wakeRun resumes a parked run, and reports false for one that has ended. When it fails, the run goes on once its wait is over.
func (a *App) wakeRun(runID string) (coming bool) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	coming, err := a.Runs.CallBack(ctx, runID)
	if err != nil {
		slog.Warn("a run that waits for its provider was not woken", "run", runID, "error", err)
		return true
	}
	return coming
}
