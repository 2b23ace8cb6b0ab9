package flow

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/samber/lo"
	"github.com/tidwall/gjson"

	"belfry/ent"
	entrun "belfry/ent/run"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/flow/pin"
	"belfry/internal/flow/plan"
	"belfry/internal/i18n"
	"belfry/internal/plainjson"
	"belfry/internal/report/audience"
	"belfry/internal/source/datasource"
	"belfry/internal/source/sqlread"
	"belfry/internal/source/sqltmpl"
	"belfry/internal/target"
	"belfry/internal/tmpl"
	"belfry/internal/trigger/wallclock"
)

// What a trial shows of a query's answer: rows, and characters of a cell.
const (
	shownRows = 5
	shownCell = 200
)

// PreviewPin returns the flow that Pin would make. Once no question is open, it runs the flow's queries
// for the run's tick, for an earlier one and for another row of the audience. It stores nothing.
func (s *Service) PreviewPin(ctx context.Context, runID string, answers []*api.PinAnswerInput) (*api.PinPreview, error) {
	p, err := s.draft(ctx, runID, answers)
	if err != nil {
		return nil, err
	}
	steps, err := recast[[]*api.FlowStep](p.Steps)
	if err != nil {
		return nil, err
	}
	preview := &api.PinPreview{Steps: steps, Notes: p.Notes, Questions: lo.Map(p.Questions, shownQuestion)}
	if len(p.Open()) > 0 {
		return preview, nil
	}
	preview.Trials, err = s.trials(ctx, p)
	return preview, err
}

func shownQuestion(q *pin.Question, _ int) *api.PinQuestion {
	shown := &api.PinQuestion{ID: q.ID, Step: q.Step, Before: q.Before, Value: q.Value, After: q.After}
	for _, choice := range q.Choices {
		shown.Choices = append(shown.Choices, &api.PinChoice{Key: choice.Key, Meaning: choice.Meaning, Text: choice.Text})
	}
	return shown
}

func (s *Service) trials(ctx context.Context, p *pinned) ([]*api.PinTrial, error) {
	earlier, err := s.earlierRun(ctx, p)
	if err != nil {
		return nil, err
	}
	trials := []*api.PinTrial{s.try(ctx, p, api.PinOccasionThisTick, p.run), s.try(ctx, p, api.PinOccasionEarlierTick, earlier)}

	parameters, err := s.otherRow(ctx, p)
	switch {
	case err != nil:
		trials = append(trials, &api.PinTrial{Occasion: api.PinOccasionOtherRow, ScheduledAt: target.Dated(p.run), Problem: problemOf(err)})
	case parameters != nil:
		other := *p.run
		other.Parameters = parameters
		trials = append(trials, s.try(ctx, p, api.PinOccasionOtherRow, &other))
	}
	return trials, ctx.Err()
}

// earlierRun is the pinned run, moved to the schedule's last run of an earlier day.
// Without one it is moved to the trigger's previous tick, and without that to the day before.
func (s *Service) earlierRun(ctx context.Context, p *pinned) (*ent.Run, error) {
	zone := target.Zone(p.schedule)
	tick := target.Dated(p.run).In(zone)
	moved := *p.run
	moved.DatedAt = new(tick.AddDate(0, 0, -1))
	previous := ticksBefore(p.schedule, p.run).previous
	if !previous.IsZero() {
		moved.DatedAt = &previous
	}

	midnight := wallclock.Start(wallclock.Date(tick, zone), zone)
	last, err := s.DB.Read.Run.Query().
		Where(entrun.ScheduleID(p.schedule.ID), entrun.ScheduledAtLT(midnight.UTC()), entrun.OriginNEQ(entrun.OriginFOLLOW_UP)).
		Order(ent.Desc(entrun.FieldScheduledAt)).First(ctx)
	if err != nil {
		return &moved, ent.MaskNotFound(err)
	}
	moved.DatedAt = new(target.Dated(last))
	if len(last.Event) > 0 {
		moved.Event = last.Event
	}
	return &moved, nil
}

// otherRow returns the parameters of another row of the audience, or nil when there is none.
// It prefers a row that differs in a parameter which the queries read.
func (s *Service) otherRow(ctx context.Context, p *pinned) (json.RawMessage, error) {
	list := p.schedule.AudienceRows
	if p.schedule.AudienceQuery != "" {
		query := &plan.SQL{DatabaseID: p.schedule.AudienceDatabaseID, Query: p.schedule.AudienceQuery}
		vars := s.viewersVars(ctx, p.schedule, p.run)
		vars.Params = target.Overlay(vars.Params, p.schedule.Parameters)
		output, err := s.Query(ctx, nil, query, vars, datasource.Query{MaxRows: audience.MaxRows})
		if err != nil {
			return nil, err
		}
		list = json.RawMessage(gjson.GetBytes(output, "rows").Raw)
	}

	var read []string
	for _, step := range p.Steps {
		if step.Action.SQL != nil {
			read = append(read, tmpl.Below("params", step.Action.SQL.Query)...)
		}
	}
	own := gjson.ParseBytes(p.run.Parameters).Map()
	var other json.RawMessage
	for _, row := range gjson.ParseBytes(list).Array() {
		for name, value := range row.Map() {
			if value.String() == own[name].String() {
				continue
			}
			if slices.Contains(read, name) {
				return target.Overlay(p.run.Parameters, json.RawMessage(row.Raw)), nil
			}
			if other == nil {
				other = target.Overlay(p.run.Parameters, json.RawMessage(row.Raw))
			}
		}
	}
	return other, nil
}

// try walks the flow as a run would, with a host that only reads.
func (s *Service) try(ctx context.Context, p *pinned, occasion api.PinOccasion, r *ent.Run) *api.PinTrial {
	trial := &api.PinTrial{Occasion: occasion, ScheduledAt: target.Dated(r).Truncate(time.Second), Parameters: r.Parameters}
	host := &trialHost{service: s, pinned: p, results: map[string]*api.PinResult{}, titles: map[string]string{}}
	graph, err := plan.Compile(plan.Definition{Steps: p.Steps})
	if err == nil {
		_, err = graph.Run(ctx, host, *s.viewersVars(ctx, p.schedule, r))
	}
	if err != nil {
		trial.Problem = problemOf(err)
	}
	for _, step := range p.Steps {
		if result, ok := host.results[step.Key]; ok {
			trial.Results = append(trial.Results, result)
		}
		if title, ok := host.titles[step.Key]; ok {
			trial.ChartTitles = append(trial.ChartTitles, title)
		}
	}
	return trial
}

// problemOf words an error for the viewer. One that is not meant for people is not shown.
func problemOf(err error) *i18n.Text {
	message := i18n.Say("The query could not be run.")
	if failure, ok := errors.AsType[*target.Failure](err); ok {
		message = failure.Message
	}
	if refusal := apperr.As(err); refusal != nil {
		message = refusal.Text()
	}
	if at, ok := errors.AsType[*plan.StepError](err); ok {
		message = i18n.Say("Step %s: %s", at.Step, message)
	}
	return &message
}

// trialHost is the plan.Host of a trial. It runs queries with the viewer's rights, and neither draws nor calls a model.
type trialHost struct {
	service *Service
	pinned  *pinned

	mu      sync.Mutex
	results map[string]*api.PinResult
	titles  map[string]string
}

func (*trialHost) Journal(ctx context.Context, _ plan.Call, do func(context.Context) (json.RawMessage, error)) (json.RawMessage, error) {
	return do(ctx)
}

func (*trialHost) Skip(context.Context, plan.Call) error { return nil }

func (*trialHost) Severity(error) plan.Severity { return plan.Final }

func (*trialHost) Bearable(error) bool { return false }

func (h *trialHost) Act(ctx context.Context, call plan.Call, vars *tmpl.Vars) (json.RawMessage, error) {
	switch {
	case call.Action.SQL != nil:
		return h.query(ctx, call, vars)
	case call.Action.Chart != nil:
		h.mu.Lock()
		defer h.mu.Unlock()
		h.titles[call.Key] = tmpl.Render(call.Action.Chart.Title, vars)
	}
	return plainjson.Encode(call.Key), nil
}

func (h *trialHost) query(ctx context.Context, call plan.Call, vars *tmpl.Vars) (json.RawMessage, error) {
	output, err := h.service.Query(ctx, nil, call.Action.SQL, vars, datasource.Query{MaxRows: sqlread.MaxRows})
	if err != nil {
		return nil, err
	}
	rows := lo.Map(gjson.GetBytes(output, "rows").Array(), func(row gjson.Result, _ int) []gjson.Result { return row.Get("@values").Array() })
	result := &api.PinResult{
		Step:      call.Key,
		Query:     sqltmpl.Show(call.Action.SQL.Query, vars),
		Columns:   cellTexts(gjson.GetBytes(output, "columns").Array(), 0),
		Rows:      lo.Map(rows[:min(len(rows), shownRows)], cellTexts),
		Count:     len(rows),
		SameAsRun: sameRows(rows, h.pinned.Rows[call.Key]),
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.results[call.Key] = result
	return output, nil
}

func cellTexts(cells []gjson.Result, _ int) []string {
	return lo.Map(cells, func(cell gjson.Result, _ int) string { return tmpl.Shorten(cell.String(), shownCell) })
}

// sameRows compares in any order. Of a long answer, the agent got only the start.
func sameRows(now, then [][]gjson.Result) bool {
	key := func(row []gjson.Result, _ int) string {
		return string(plainjson.Encode(lo.Map(row, func(cell gjson.Result, _ int) string { return cell.String() })))
	}
	if len(then) == datasource.ToolRows && len(now) > len(then) {
		return lo.Every(lo.Map(now, key), lo.Map(then, key))
	}
	return lo.ElementsMatch(lo.Map(now, key), lo.Map(then, key))
}
