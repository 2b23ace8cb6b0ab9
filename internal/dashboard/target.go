package dashboard

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
	"golang.org/x/sync/errgroup"

	"belfry/ent"
	"belfry/ent/attachment"
	entdashboard "belfry/ent/dashboard"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/dashboard/layout"
	"belfry/internal/dashboard/period"
	"belfry/internal/db"
	"belfry/internal/figure"
	"belfry/internal/i18n"
	"belfry/internal/llm/inference"
	"belfry/internal/private"
	"belfry/internal/run"
	"belfry/internal/source/datasource"
	"belfry/internal/source/sqltmpl"
	"belfry/internal/target"
	"belfry/internal/tmpl"
	"belfry/internal/variable"
)

// PanelsFailed is the reason code of an export that lacks some panels, and of a run with none.
const PanelsFailed = "panels_failed"

const (
	parallelPanels = 8
	summarising    = "Summarise this dashboard for a busy reader in a few sentences of Markdown, with no heading. " +
		"Lead with what changed most. Use only the figures given."
)

// Traits implements target.Kind.
func (*Service) Traits() target.Traits {
	return target.Traits{
		Given:    func(in *api.TargetInput) bool { return in.DashboardID != nil },
		Input:    func(ref target.Ref) (*api.TargetInput, error) { return &api.TargetInput{DashboardID: &ref.ID}, nil },
		Testable: true,
	}
}

// Bind implements target.Kind.
func (*Service) Bind(ctx context.Context, tx *db.Tx, in *api.TargetInput, _ target.Ref) (target.Ref, error) {
	return target.BindID(ctx, "target.dashboardId", *in.DashboardID, tx.Dashboard.Query().Where(entdashboard.ID(*in.DashboardID)).Exist)
}

const gone = "The dashboard is deleted, or no longer shared with the schedule's owner."

// Mentions implements variable.Mentioner.
func (*Service) Mentions(ctx context.Context, c *ent.Client, dashboardID string) ([]variable.Mention, error) {
	row, err := db.OrNil(c.Dashboard.Get(ctx, dashboardID))
	if row == nil {
		return nil, err
	}
	panels, err := Panels(row)
	return mentionsOf(panels), err
}

// Names implements target.Kind.
func (*Service) Names(ctx context.Context, c *ent.Client, ids []string) (map[string]string, error) {
	return target.ScanNames(ctx, c.Dashboard.Query().Where(db.IDIn(ids)).Select(entdashboard.FieldID, entdashboard.FieldName).Scan)
}

// Run implements target.Kind.
func (s *Service) Run(ctx context.Context, a *target.Attempt) (*target.Result, error) {
	row, err := s.DB.Read.Dashboard.Get(ctx, a.Schedule.TargetID)
	if ent.IsNotFound(err) {
		err = target.Fail(target.InvalidConfig, gone)
	}
	if err != nil {
		return nil, err
	}
	if err := private.Recheck(ctx, a); err != nil {
		return nil, err
	}
	zone := target.Zone(a.Schedule)
	days := period.Of(string(row.TimeRange), target.Dated(a.Run), zone)
	language := target.Language(a.Schedule)
	made := &layout.Report{
		Title: row.Name, Description: row.Description, TimeRange: days.In(language), Language: language, MadeAt: time.Now().In(zone),
	}
	made.Panels, err = s.fillAll(ctx, a, row, days)
	if err != nil {
		return nil, err
	}
	if row.SummaryModelID != nil {
		made.Summary, err = s.summarise(ctx, a, *row.SummaryModelID, made)
		if err != nil {
			return nil, err
		}
	}
	address, err := s.export(ctx, a, row, made)
	if err != nil {
		return nil, err
	}
	result := &target.Result{Text: made.Digest(), Blocks: made.Blocks(), Meta: target.Meta{TimeRange: made.TimeRange, DashboardURL: address}}
	if failed := made.Failed(); len(failed) > 0 {
		result.Reason = &api.RunReason{Code: PanelsFailed, Message: i18n.Say("These panels failed: %s.", strings.Join(failed, ", "))}
	}
	return result, nil
}

// fillAll fills the panels side by side. They get three quarters of the attempt's time, so that the rest is still exported.
func (s *Service) fillAll(ctx context.Context, a *target.Attempt, row *ent.Dashboard, days period.Period) ([]layout.Panel, error) {
	specs, err := Panels(row)
	if err != nil {
		return nil, err
	}
	deadline := time.Now().Add(a.Schedule.Timeout * 3 / 4)
	ofRun := a.Vars()
	vars := days.Vars()
	vars.Params = ofRun.Params
	vars.Named = ofRun.Named
	vars.Missing = ofRun.Missing
	panels := make([]layout.Panel, len(specs))
	faults := make([]error, len(specs))
	var group errgroup.Group
	group.SetLimit(parallelPanels)
	for i, spec := range specs {
		group.Go(func() (err error) {
			defer catchPanic(spec, &err)
			entry := target.Entry{Key: fmt.Sprintf("panel/%d/%d", row.UpdatedAt.UnixMicro(), i), Kind: "panel", Name: spec.Title, Input: []any{spec, days.String()}}
			if vars.Params != nil {
				entry.Input = []any{entry.Input, vars.Params}
			}
			query := func(ctx context.Context, id string, q datasource.Query) (*datasource.Result, error) {
				q.Place = i
				q.Key = fmt.Sprint("panel ", i)
				q.Title = tmpl.Render(spec.Title, vars)
				return s.Data.QueryInRun(ctx, a, id, q)
			}
			panels[i], err = target.Step(ctx, a, entry, func(ctx context.Context) (layout.Panel, error) {
				timeout := max(min(row.PanelTimeout, time.Until(deadline)), time.Millisecond)
				return fill(ctx, spec, vars, target.Language(a.Schedule), timeout, query)
			})
			if refusal := apperr.As(err); refusal != nil {
				// One panel's failure is shown in its place, and does not stop the others.
				panels[i].Error = refusal.Message
				faults[i] = err
				return nil
			}
			if err == nil {
				panels[i].StepKey = entry.Key
				panels[i].Language = target.Language(a.Schedule)
				source := panels[i].Evidence(api.Or(spec.Query, ""))
				source.Days = sqltmpl.Days(source.Query, vars)
				source.Filters = sqltmpl.Filters(source.Query, vars)
				a.Ledger.Saw(source)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	first := slices.IndexFunc(panels, func(p layout.Panel) bool { return p.Error != "" })
	if first < 0 || slices.ContainsFunc(panels, func(p layout.Panel) bool { return p.Error == "" && p.Kind != layout.Text }) {
		return panels, nil
	}
	return nil, &target.Failure{
		Code: PanelsFailed, Message: i18n.Say("No panel could be filled. %s: %s", panels[first].Title, panels[first].Error),
		Transient: errors.Is(errors.Join(faults...), datasource.ErrUnreachable),
	}
}

// summarise asks the dashboard's model, which whoever may use the dashboard may use too.
// When the model fails and no retry is left, the summary is shown as a failed panel.
func (s *Service) summarise(ctx context.Context, a *target.Attempt, modelID string, made *layout.Report) (*layout.Panel, error) {
	figures := made.Figures()
	shown := lo.Compact(lo.Map(made.Panels, func(p layout.Panel, _ int) *figure.Source { return a.Ledger.Source(p.StepKey) }))
	answer, err := s.Models.Ask(access.System(ctx), a, fmt.Sprintf("summary/%.4x", sha256.Sum256([]byte(figures))), inference.Question{
		ModelID: modelID, Purpose: "Summary", Traced: true,
		System: summarising, Shown: shown,
		Prompt: inference.Paragraphs(a.Prompt(), figures),
	})
	panel := summaryPanel(answer.Text)
	if f, ok := errors.AsType[*target.Failure](err); ok && a.EndsRun(err) {
		panel.Error = f.Message
		err = nil
	}
	return panel, err
}

func summaryPanel(text string) *layout.Panel {
	return &layout.Panel{Title: "Summary", Kind: layout.Text, Wide: true, Text: text}
}

// marked returns a copy of a report in which the summary's figures that are in doubt are marked.
func marked(made layout.Report, figures []*figure.Figure) *layout.Report {
	if made.Summary != nil {
		summary := *made.Summary
		summary.Text = figure.Mark(summary.Text, figures)
		made.Summary = &summary
		made.Footnote = target.Footnote(figures, made.Language)
	}
	return &made
}

// export stores the file and the charts for messages, and returns the address for readers. That is a new link, or for a private run
// its page, which asks for a sign-in. A test run has none.
func (s *Service) export(ctx context.Context, a *target.Attempt, row *ent.Dashboard, made *layout.Report) (address string, err error) {
	page, err := marked(*made, a.Ledger.Figures()).HTML()
	if err != nil {
		return "", err
	}
	isPrivate, err := private.IsPrivate(ctx, a)
	if err != nil {
		return "", err
	}
	name := "dashboard-" + target.Dated(a.Run).In(made.MadeAt.Location()).Format(time.DateOnly) + ".html"
	files := []target.File{{Kind: attachment.KindEXPORT, Name: name, Title: row.Name, MediaType: "text/html; charset=utf-8", Content: page}}
	for i, p := range made.Panels {
		if p.PNG != nil {
			files = append(files, target.ChartFile(layout.ChartName(i), cmp.Or(p.Title, row.Name), p.PNG, p.Drawing))
		}
	}
	err = a.Write(ctx, func(ctx context.Context, tx *db.Tx) error {
		for _, file := range files {
			if _, err := a.Attach(ctx, tx, file); err != nil {
				return err
			}
		}
		if !run.Delivered(a.Run) {
			return nil
		}
		if isPrivate {
			address = s.PublicURL + "/runs/" + a.Run.ID
			return nil
		}
		link, err := newLink(ctx, tx, a.Run.ID, made.TimeRange, row.LinkDays)
		if err != nil {
			return err
		}
		address = s.URL(link)
		return nil
	})
	return address, err
}
