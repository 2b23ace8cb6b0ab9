// Package watch is the kind of target that checks a source, and speaks only when something happened.
package watch

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/andybalholm/cascadia"
	"github.com/samber/lo"
	"github.com/tidwall/gjson"

	"belfry/ent"
	entdatabase "belfry/ent/database"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/alert"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/flow"
	"belfry/internal/flow/plan"
	"belfry/internal/id"
	"belfry/internal/plainjson"
	"belfry/internal/run"
	"belfry/internal/schedule"
	"belfry/internal/secret"
	"belfry/internal/source/datasource"
	"belfry/internal/source/sqltmpl"
	"belfry/internal/target"
	"belfry/internal/tmpl"
	"belfry/internal/variable"
)

const (
	maxChecks = 1000
	maxGrace  = 31 * 24 * time.Hour
)

// Service is the target.Kind of watches.
type Service struct {
	DB    *db.DB
	Box   *secret.Box
	Runs  *run.Service
	Flows *flow.Service
	// Then holds the kinds that can work on news, by the prefix of their ids.
	Then map[string]target.Kind
}

// spec is a watch as a schedule stores it. Its JSON has the field names of the API.
type spec struct {
	Source      source        `json:"source"`
	Condition   string        `json:"condition,omitempty"`
	Checks      int           `json:"checks,omitempty"`
	RemindEvery time.Duration `json:"remindEvery,omitempty"`
	ItemsPath   string        `json:"itemsPath,omitempty"`
	ItemKey     string        `json:"itemKey,omitempty"`
	Selector    string        `json:"selector,omitempty"`
	Then        *then         `json:"then,omitempty"`
	// Trusted says that an admin saved its source, so its address may be a private one.
	Trusted bool `json:"trusted,omitempty"`
}

type source struct {
	SQL  *plan.SQL  `json:"sql,omitempty"`
	HTTP *plan.HTTP `json:"http,omitempty"`
	Feed *struct {
		URL string `json:"url"`
	} `json:"feed,omitempty"`
	Mailbox   *mailbox `json:"mailbox,omitempty"`
	Heartbeat *struct {
		Grace time.Duration `json:"grace"`
	} `json:"heartbeat,omitempty"`
}

type then struct {
	ModelID string `json:"modelId,omitempty"`
	AgentID string `json:"agentId,omitempty"`
	FlowID  string `json:"flowId,omitempty"`
}

// fields has, by kind of source, what a condition can read of it.
var fields = map[string][]string{
	"sql": {"rows", "columns", "count"}, "http": {"status", "body", "items", "count"}, "feed": {"items", "count"}, "mailbox": {"items", "count"}, "heartbeat": nil,
}

func (s source) kind() string {
	kind, _ := lo.FindKey(map[string]bool{"sql": s.SQL != nil, "http": s.HTTP != nil, "feed": s.Feed != nil, "mailbox": s.Mailbox != nil, "heartbeat": s.Heartbeat != nil}, true)
	return kind
}

// step is the request of an address or a feed.
func (s source) step() plan.Step {
	if s.Feed != nil {
		return plan.Step{Action: plan.Action{HTTP: &plan.HTTP{Method: http.MethodGet, URL: s.Feed.URL}}}
	}
	return plan.Step{Action: plan.Action{HTTP: s.HTTP}}
}

func specOf(config json.RawMessage) (w spec, err error) {
	err = json.Unmarshal(config, &w)
	return w, err
}

// Traits implements target.Kind.
func (*Service) Traits() target.Traits {
	return target.Traits{
		Given: func(in *api.TargetInput) bool { return in.Watch != nil },
		Input: func(ref target.Ref) (*api.TargetInput, error) {
			in := &api.TargetInput{}
			return in, json.Unmarshal(ref.Config, &in.Watch)
		},
		// What a source says is anyone's words.
		Asks: true, Testable: true,
	}
}

// Bind implements target.Kind. The target's id is that of what works on the news, or else the kind of source.
func (s *Service) Bind(ctx context.Context, tx *db.Tx, in *api.TargetInput, old target.Ref) (ref target.Ref, err error) {
	w, sealed, err := s.prepare(ctx, tx.Client, in.Watch, old)
	if err != nil {
		return ref, apperr.Under("target.watch", err)
	}
	ref = target.Ref{ID: w.Source.kind(), Config: plainjson.Encode(w), Sealed: sealed}
	if next := in.Watch.Then; next != nil {
		ref.ID = cmp.Or(w.Then.ModelID, w.Then.AgentID, w.Then.FlowID)
		kind := s.Then[id.Prefix(ref.ID)]
		if given := (&api.TargetInput{ModelID: next.ModelID, AgentID: next.AgentID, FlowID: next.FlowID}); kind == nil || !kind.Traits().Given(given) {
			err = apperr.Invalid("target.watch.then", "does not exist, or is not shared with you")
		} else if _, err = kind.Bind(ctx, tx, given, target.Ref{}); apperr.As(err) != nil {
			err = apperr.Invalid("target.watch.then", "%s", apperr.As(err).Message)
		}
	}
	return ref, err
}

// prepare checks a watch, and takes its secrets out.
func (s *Service) prepare(ctx context.Context, c *ent.Client, in *api.WatchTargetInput, old target.Ref) (w spec, sealed []byte, err error) {
	if w, err = specOf(plainjson.Encode(in)); err != nil {
		return w, nil, err
	}
	w.Condition = strings.TrimSpace(w.Condition)
	var reads []string
	switch from := w.Source; {
	case from.SQL != nil:
		_, err = target.BindID(ctx, "databaseId", "", c.Database.Query().Where(entdatabase.ID(db.Clean(from.SQL.DatabaseID))).Exist)
		err = cmp.Or(err, sqltmpl.Check("query", from.SQL.Query), tmpl.Check("query", from.SQL.Query))
	case from.Mailbox != nil:
		sealed, err = from.Mailbox.seal(s.Box, old.Sealed)
	case from.Heartbeat != nil && (from.Heartbeat.Grace <= 0 || from.Heartbeat.Grace > maxGrace):
		err = apperr.Invalid("grace", "must be above zero, and at most 31 days")
	case from.Heartbeat == nil:
		s.Flows.KeepHeaders([]plan.Step{from.step()}, old.Sealed)
		if reads, err = from.step().Action.HTTP.Check(); err == nil {
			err = tmpl.Check("url", "{{"+strings.Join(reads, "}}{{")+"}}", "secrets")
		}
		if err == nil {
			sealed, err = s.Flows.SealHeaders([]plan.Step{from.step()})
		}
		if refusal := apperr.As(err); refusal != nil {
			refusal.Field = strings.TrimPrefix(refusal.Field, "steps.0.action.http.")
		}
	}
	before, _ := specOf(old.Config) // a new one has none
	w.Trusted = api.Or(access.From(ctx), access.Viewer{}).Admin || before.Trusted && bytes.Equal(plainjson.Encode(before.Source), plainjson.Encode(w.Source))
	return w, sealed, cmp.Or(apperr.Under("source."+w.Source.kind(), err), w.check())
}

func (w spec) check() error {
	known := fields[w.Source.kind()]
	_, selectorErr := cascadia.Compile(cmp.Or(w.Selector, "*"))
	switch {
	case w.Checks < 0 || w.Checks > maxChecks:
		return apperr.Invalid("checks", "must be from 1 to %d", maxChecks)
	case w.RemindEvery < 0:
		return apperr.Invalid("remindEvery", "must not be negative")
	case selectorErr != nil || len(w.Selector) > apperr.MaxName:
		return apperr.Invalid("selector", "is not a CSS selector")
	case w.Condition == "":
		return nil
	case known == nil:
		return apperr.Invalid("condition", "a heartbeat has none: a missing ping is its alarm")
	}
	paths, err := plan.Reads("condition", w.Condition)
	if unknown := lo.Without(slices.DeleteFunc(paths, tmpl.Everywhere), append(slices.Clip(known), "params", "date", "yesterday")...); len(unknown) > 0 {
		return apperr.Invalid("condition", "this source has no %s; it has %s", unknown[0], strings.Join(known, ", "))
	}
	return err
}

// Extension keeps a watch's checks one after another, and ends the alarm of a schedule that no longer has one.
var Extension = schedule.Extension{Prepare: func(ctx context.Context, tx *db.Tx, e schedule.Edit) error {
	row := e.Schedule
	w, _ := specOf(row.TargetConfig)
	if row.TargetKind == entschedule.TargetKindWATCH && row.Overlap == entschedule.OverlapALLOW {
		return apperr.Invalid("policy.overlap", "a watch's checks cannot overlap, or both would tell the same news")
	}
	if row.TargetKind == entschedule.TargetKindWATCH && e.Input.Target != nil {
		before, _ := specOf(api.Or(e.Old, ent.Schedule{}).TargetConfig) // a new one has none
		if err := variable.MayName(ctx, tx.Client, row.OwnerID, w.conditionMentions(), before.conditionMentions()); err != nil {
			return err
		}
	}
	if row.Alarm && (row.TargetKind != entschedule.TargetKindWATCH || w.Condition == "" && w.Source.Heartbeat == nil) {
		row.Alarm = false
		return alert.Resolve(ctx, tx, alert.ScheduleKey(alert.WatchAlarm, row.ID))
	}
	return nil
}}

// conditionMentions are the variables that the condition reads. Those of the templates are checked with the schedule's.
func (w spec) conditionMentions() []variable.Mention {
	paths, _ := plan.Reads("condition", w.Condition) // no condition reads nothing
	return lo.Map(paths, func(path string, _ int) variable.Mention {
		return variable.Mention{Field: "target.watch.condition", Path: path}
	})
}

// Check implements target.Kind.
func (s *Service) Check(ctx context.Context, c *ent.Client, row *ent.Schedule) (err error) {
	if w, _ := specOf(row.TargetConfig); w.Source.SQL != nil {
		err = datasource.Usable(ctx, c, w.Source.SQL.DatabaseID)
	}
	if kind := s.Then[id.Prefix(row.TargetID)]; kind != nil && err == nil {
		err = kind.Check(ctx, c, row)
	}
	return err
}

// Mentions implements variable.Mentioner, for the flow that may work on the news.
func (s *Service) Mentions(ctx context.Context, c *ent.Client, targetID string) ([]variable.Mention, error) {
	return s.Flows.Mentions(ctx, c, targetID)
}

// Names implements target.Kind.
func (s *Service) Names(ctx context.Context, c *ent.Client, ids []string) (map[string]string, error) {
	names := lo.MapValues(fields, func(_ []string, kind string) string { return kind })
	for prefix, group := range lo.GroupBy(ids, id.Prefix) {
		if kind := s.Then[prefix]; kind != nil {
			found, err := kind.Names(ctx, c, group)
			if maps.Copy(names, found); err != nil {
				return nil, err
			}
		}
	}
	return names, nil
}

// Addresses implements target.Remote.
func (*Service) Addresses(_ context.Context, _ *ent.Client, schedules []*ent.Schedule) (map[string]string, error) {
	return lo.Associate(schedules, func(s *ent.Schedule) (string, string) {
		return s.ID, gjson.GetBytes(s.TargetConfig, "source.*.url").Str
	}), nil
}

// Try reads a source as the viewer, and stores nothing.
func (s *Service) Try(ctx context.Context, in *api.WatchTargetInput, scheduleID string) (*api.WatchTrial, error) {
	viewer, err := access.Creator(ctx, ent.TypeSchedule)
	if err != nil {
		return nil, err
	}
	row, err := db.OrNil(s.DB.Read.Schedule.Get(ctx, db.Clean(scheduleID)))
	if err != nil {
		return nil, err
	} else if row == nil || !access.Manages(ctx, row.OwnerID) || row.SteeredBy != "" {
		row = &ent.Schedule{}
	}
	c := &check{Service: s, vars: target.Fill(&tmpl.Vars{Params: row.Parameters, Named: variable.Lookup(ctx, s.DB, viewer)}, row, &ent.Run{ScheduledAt: time.Now()})}
	if c.spec, c.sealed, err = s.prepare(ctx, s.DB.Read, in, target.RefOf(row)); err != nil {
		return nil, apperr.Under("target.watch", err)
	} else if c.Source.Heartbeat != nil {
		return s.tryHeartbeat(ctx, row.ID)
	}
	found, err := c.read(ctx)
	trial := &api.WatchTrial{Count: len(found.items)}
	if err == nil && c.Condition != "" {
		trial.Holds = new(false)
		*trial.Holds, trial.Values, err = c.decide(ctx, found)
	}
	if failure, ok := errors.AsType[*target.Failure](err); ok {
		err = apperr.Conflict("%s", failure.Message)
	}
	trial.Text = list(firstOf(found.items, 10))
	return trial, err
}
