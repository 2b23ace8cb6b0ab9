package app

import (
	"context"
	"log/slog"
	"time"

	entschedule "belfry/ent/schedule"
	"belfry/graph"
	"belfry/internal/agent"
	"belfry/internal/approval"
	"belfry/internal/budget"
	"belfry/internal/conversation"
	"belfry/internal/db"
	"belfry/internal/inference"
	"belfry/internal/llm/dial"
	"belfry/internal/provider"
	"belfry/internal/trial"
)

func (a *App) wireAgent(context.Context) error {
	providers := &provider.Service{DB: a.DB, Secrets: a.Box, Dial: dial.Client, Wake: a.wakeRun}
	budgets := &budget.Service{DB: a.DB, Runs: a.Runs}
	approvals := &approval.Service{DB: a.DB, Runs: a.Runs}
	models := &inference.Service{DB: a.DB, Providers: providers, Budgets: budgets}
	runner := &agent.Runner{Inference: models, Approvals: approvals}
	a.Resolver.AgentServices = graph.AgentServices{
		Providers:     providers,
		Budgets:       budgets,
		Approvals:     approvals,
		Inference:     models,
		AgentRunner:   runner,
		Agents:        &agent.Service{DB: a.DB},
		Conversations: &conversation.Service{DB: a.DB, Runs: a.Runs},
		Trials:        &trial.Service{DB: a.DB, Runs: a.Runs, Schedules: a.Schedules},
	}
	a.Kinds[entschedule.TargetKindMODEL] = agent.ModelTarget{Runner: runner}
	a.Kinds[entschedule.TargetKindAGENT] = agent.Target{Runner: runner}
	a.Runs.Observe(approvals)
	a.Schedules.Extend(agent.Extension)
	a.Schedules.Extend(conversation.Extension)
	a.Schedules.Extend(budget.Extension)
	return nil
}

// wakeRun resumes a parked run. When that fails, the run goes on once its wait is over.
func (a *App) wakeRun(runID string) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	if err := a.DB.Tx(ctx, func(tx *db.Tx) error { return a.Runs.Wake(ctx, tx, runID) }); err != nil {
		slog.Warn("a run that waits for its provider was not woken", "run", runID, "error", err)
	}
}
