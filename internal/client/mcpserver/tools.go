package mcpserver

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"belfry/internal/apperr"
	"belfry/internal/client"
	"belfry/internal/tmpl"
)

const (
	defaultRows = 20
	maxRows     = 200
	maxWait     = 120
	// resultPiece is the most characters of a result in one answer, so that it fits a model's context.
	resultPiece = 40_000
)

type tools struct{ api client.API }

type when struct {
	Cron         string `json:"cron,omitempty" jsonschema:"A cron expression of five fields, such as 0 9 * * 1-5. Give exactly one of cron, everySeconds, at and event."`
	EverySeconds int64  `json:"everySeconds,omitempty" jsonschema:"A fixed interval."`
	At           string `json:"at,omitempty" jsonschema:"One time, in RFC 3339."`
	Event        string `json:"event,omitempty" jsonschema:"The name of an event to wait for."`
	TimeZone     string `json:"timeZone,omitempty" jsonschema:"The user's IANA zone, such as Europe/Berlin. UTC by default."`
}

func (w when) variables() (client.Vars, error) {
	zone, trigger := cmp.Or(w.TimeZone, "UTC"), client.Vars{}
	if w.Cron != "" {
		trigger["cron"] = client.Vars{"expression": w.Cron, "timeZone": zone}
	}
	if w.EverySeconds != 0 {
		trigger["interval"] = client.Vars{"every": float64(w.EverySeconds) * 1000}
	}
	if w.At != "" {
		trigger["once"] = w.At
	}
	if w.Event != "" {
		trigger["event"] = client.Vars{"name": w.Event}
	}
	if len(trigger) != 1 {
		return nil, apperr.Invalid("", "give exactly one of cron, everySeconds, at and event")
	}
	return client.Vars{"trigger": trigger, "timeZone": zone}, nil
}

type preview struct {
	Description string      `json:"description"`
	Ticks       []time.Time `json:"ticks" jsonschema:"In UTC."`
}

func (t tools) preview(ctx context.Context, in when) (preview, error) {
	variables, err := in.variables()
	if err != nil {
		return preview{}, err
	}
	return client.Get[preview](ctx, t.api, `query($trigger: TriggerInput!, $timeZone: String) {
		previewTrigger(trigger: $trigger, timeZone: $timeZone) { description ticks } }`, variables)
}

type named struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

type targets struct {
	Models     []named `json:"models"`
	Agents     []named `json:"agents"`
	Flows      []named `json:"flows"`
	Dashboards []named `json:"dashboards"`
	Scripts    []named `json:"scripts"`
}

func (t tools) targets(ctx context.Context, _ struct{}) (all targets, err error) {
	err = t.api.Do(ctx, `{ models(kind: CHAT) { id name } agents { id name } flows { id name } dashboards { id name } scripts { id name } }`, nil, &all)
	return all, err
}

type newSchedule struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	TargetID    string `json:"targetId" jsonschema:"What to run: an id from list_targets."`
	Prompt      string `json:"prompt,omitempty" jsonschema:"What a model or agent is asked on each run. {{date}} and {{yesterday}} are filled in."`
	when
	Paused bool `json:"paused,omitempty"`
}

func (t tools) create(ctx context.Context, in newSchedule) (*client.Schedule, error) {
	input, err := in.variables()
	if err != nil {
		return nil, err
	}
	input["target"], err = t.target(ctx, in.TargetID)
	if err != nil {
		return nil, err
	}
	input["name"] = in.Name
	input["description"] = in.Description
	input["prompt"] = in.Prompt
	input["paused"] = in.Paused
	return client.CreateSchedule(ctx, t.api, input)
}

func (t tools) target(ctx context.Context, id string) (client.Vars, error) {
	all, err := t.targets(ctx, struct{}{})
	if err != nil {
		return nil, err
	}
	hasID := func(one named) bool { return one.ID == id }
	if slices.ContainsFunc(all.Scripts, hasID) {
		return client.Vars{"script": client.Vars{"scriptId": id}}, nil
	}
	for key, list := range map[string][]named{"modelId": all.Models, "agentId": all.Agents, "flowId": all.Flows, "dashboardId": all.Dashboards} {
		if slices.ContainsFunc(list, hasID) {
			return client.Vars{key: id}, nil
		}
	}
	return nil, apperr.Invalid("targetId", "is not one of those from list_targets")
}

type rows struct {
	Limit int `json:"limit,omitempty" jsonschema:"20 by default, and at most 200."`
}

// page reads one row more than is asked for, to tell whether there are more.
func page[T any](r rows, read func(limit int) ([]T, error)) (found []T, more bool, err error) {
	if r.Limit < 0 || r.Limit > maxRows {
		return nil, false, apperr.Limit("limit", "must be 1 to %d", maxRows)
	}
	limit := cmp.Or(r.Limit, defaultRows)
	found, err = read(limit + 1)
	return found[:min(len(found), limit)], len(found) > limit, err
}

type scheduleSearch struct {
	Search string `json:"search,omitempty" jsonschema:"Text in the name, description or prompt."`
	rows
}

type scheduleList struct {
	Schedules []client.Schedule `json:"schedules"`
	More      bool              `json:"more" jsonschema:"Whether more match than are shown."`
}

func (t tools) list(ctx context.Context, in scheduleSearch) (out scheduleList, err error) {
	out.Schedules, out.More, err = page(in.rows, func(limit int) ([]client.Schedule, error) {
		return client.Schedules(ctx, t.api, client.Vars{"search": in.Search, "infrastructure": false}, limit, nil)
	})
	for i := range out.Schedules {
		out.Schedules[i].Prompt = tmpl.OneLine(out.Schedules[i].Prompt, 200)
	}
	return out, err
}

type oneSchedule struct {
	Schedule string `json:"schedule" jsonschema:"Its id or its name."`
}

func (t tools) get(ctx context.Context, in oneSchedule) (*client.Schedule, error) {
	return client.FindSchedule(ctx, t.api, in.Schedule)
}

func (t tools) setPaused(paused bool) func(context.Context, oneSchedule) (*client.Schedule, error) {
	return func(ctx context.Context, in oneSchedule) (*client.Schedule, error) {
		return client.SetPaused(ctx, t.api, in.Schedule, paused)
	}
}

type patience struct {
	WaitSeconds int `json:"waitSeconds,omitempty" jsonschema:"How long to wait for the run to end, at most 120. It goes on afterwards."`
}

type start struct {
	oneSchedule
	patience
}

func (t tools) run(ctx context.Context, in start) (*runPiece, error) {
	run, err := client.RunNow(ctx, t.api, in.Schedule)
	if err != nil {
		return nil, err
	}
	return t.getRun(ctx, oneRun{ID: run.ID, patience: in.patience})
}

type runSearch struct {
	Schedule string `json:"schedule,omitempty" jsonschema:"Only the runs of the schedule with this id or name."`
	Status   string `json:"status,omitempty" jsonschema:"Only runs that are PENDING, RUNNING, WAITING, COMPLETED, FAILED, MISSED, SKIPPED or CANCELLED."`
	rows
}

type runList struct {
	Runs []client.RunSummary `json:"runs"`
	More bool                `json:"more" jsonschema:"Whether more match than are shown."`
}

func (t tools) runs(ctx context.Context, in runSearch) (out runList, err error) {
	var statuses []string
	if in.Status != "" {
		statuses = []string{strings.ToUpper(in.Status)}
	}
	out.Runs, out.More, err = page(in.rows, func(limit int) ([]client.RunSummary, error) {
		return client.Runs(ctx, t.api, in.Schedule, statuses, limit, nil)
	})
	return out, err
}

type oneRun struct {
	ID     string `json:"id"`
	Offset int    `json:"offset,omitempty" jsonschema:"Where to go on in a long result: the nextOffset of the answer before."`
	patience
}

type runPiece struct {
	client.Run
	NextOffset int `json:"nextOffset,omitempty" jsonschema:"Set when the result goes on; pass it to get_run as offset."`
}

func (t tools) getRun(ctx context.Context, in oneRun) (*runPiece, error) {
	deadline := time.Now().Add(time.Duration(min(in.WaitSeconds, maxWait)) * time.Second)
	var run *client.Run
	if err := client.Poll(ctx, func() (done bool, err error) {
		run, err = client.GetRun(ctx, t.api, in.ID)
		return err == nil && (run.FinishedAt != nil || !time.Now().Before(deadline)), err
	}); err != nil {
		return nil, err
	}
	piece := &runPiece{Run: *run}
	if run.Result != nil {
		text := []rune(*run.Result)
		from := min(max(in.Offset, 0), len(text))
		to := min(from+resultPiece, len(text))
		piece.Result = new(string(text[from:to]))
		if to < len(text) {
			piece.NextOffset = to
		}
	}
	return piece, nil
}
