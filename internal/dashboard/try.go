package dashboard

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"belfry/ent"
	entdashboard "belfry/ent/dashboard"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/dashboard/layout"
	"belfry/internal/dashboard/period"
	"belfry/internal/llm/inference"
	"belfry/internal/source/datasource"
	"belfry/internal/trigger"
	"belfry/internal/variable"
)

// Try makes a dashboard's export as the viewer, with no schedule, and stores nothing.
func (s *Service) Try(ctx context.Context, in api.CreateDashboardInput, timeZone, language string, parameters json.RawMessage) (*api.DashboardTrial, error) {
	viewer, err := access.Creator(ctx, ent.TypeDashboard)
	if err != nil {
		return nil, err
	}
	zone, err := trigger.Zone(timeZone)
	if err != nil {
		return nil, apperr.Invalid("timeZone", "is not an IANA zone")
	}
	// It is checked as saving it would, with a mutation that is never sent.
	draft := s.DB.Read.Dashboard.Create().Mutation()
	if err := applyNew(ctx, s.DB.Read, draft, viewer.ID, in); err != nil {
		return nil, err
	}
	timeRange, _ := draft.TimeRange()
	timeout, _ := draft.PanelTimeout()

	now := time.Now().In(zone)
	days := period.Of(string(timeRange), now, zone)
	vars := days.Vars()
	vars.Named = variable.Lookup(ctx, s.DB, viewer)
	vars.Params = parameters
	made := &layout.Report{
		Title: in.Name, Description: api.Or(in.Description, ""), TimeRange: days.In(language), Language: language, MadeAt: now,
		Panels: make([]layout.Panel, len(in.Panels)),
	}
	var group errgroup.Group
	group.SetLimit(parallelPanels)
	for i, spec := range in.Panels {
		group.Go(func() (err error) {
			defer catchPanic(spec, &err)
			made.Panels[i], err = fill(ctx, spec, vars, language, timeout, s.Data.Query)
			return showRefusal(&made.Panels[i], err)
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}

	if modelID, isSet := draft.SummaryModelID(); isSet && len(made.Failed()) < len(made.Panels) {
		answer, err := s.Models.AskNow(ctx, inference.Question{ModelID: modelID, Purpose: "Summary", System: summarising, Prompt: made.Figures()})
		made.Summary = summaryPanel(answer.Text)
		if err := showRefusal(made.Summary, err); err != nil {
			return nil, err
		}
	}
	page, err := made.HTML()
	return &api.DashboardTrial{HTML: string(page), FailedPanels: made.Failed()}, err
}

// showRefusal puts what is wrong with a panel in its place, and returns any other error.
func showRefusal(panel *layout.Panel, err error) error {
	refusal := apperr.As(err)
	if refusal == nil {
		return err
	}
	panel.Error = refusal.Message
	return nil
}

// catchPanic is deferred on a panel's own goroutine, where a panic would end the process.
func catchPanic(spec *api.DashboardPanel, err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("panel %s: panic: %v", spec.Title, cause)
	}
}

// CheckOf returns the check of a query outside a run. It gives values to a panel's variables, which include the dates of every other query.
func (s *Service) CheckOf(ctx context.Context, databaseID, query string) (datasource.QueryCheck, error) {
	vars := period.Of(string(entdashboard.DefaultTimeRange), time.Now(), time.UTC).Vars()
	return s.Data.CheckOf(ctx, databaseID, query, vars)
}
