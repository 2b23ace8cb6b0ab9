// Package watch is the kind of target that checks a source, and speaks only when something happened.
//
// decide.go says when a watch speaks. check.go runs one check, source.go, mailbox.go and heartbeat.go read the sources,
// and state.go has what is remembered between checks.
package watch

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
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
	"belfry/internal/httpcall"
	"belfry/internal/id"
	"belfry/internal/plainjson"
	"belfry/internal/run"
	"belfry/internal/schedule"
	"belfry/internal/secret"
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
	Calls *httpcall.Client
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
	"sql":       {"rows", "columns", "count"},
	"http":      {"status", "body", "items", "count"},
	"feed":      {"items", "count"},
	"mailbox":   {"items", "count"},
	"heartbeat": nil,
}

func (s source) kind() string {
	switch {
	case s.SQL != nil:
		return "sql"
	case s.HTTP != nil:
		return "http"
	case s.Feed != nil:
		return "feed"
	case s.Mailbox != nil:
		return "mailbox"
	case s.Heartbeat != nil:
		return "heartbeat"
	}
	return ""
}

// request is that of an address or a feed. It is nil for any other source.
func (s source) request() *httpcall.Request {
	if s.Feed != nil {
		return &httpcall.Request{Method: http.MethodGet, URL: s.Feed.URL}
	}
	return s.HTTP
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
		// Anyone may have written what a source says, so work on it asks before it acts.
		Asks: true, Testable: true,
	}
}

// Bind implements target.Kind. The target's id is that of what works on the news, or else the kind of source.
func (s *Service) Bind(ctx context.Context, tx *db.Tx, in *api.TargetInput, old target.Ref) (target.Ref, error) {
	w, sealed, err := s.prepare(ctx, tx.Client, in.Watch, old)
	if err != nil {
		return target.Ref{}, apperr.Under("target.watch", err)
	}
	ref := target.Ref{ID: w.Source.kind(), Config: plainjson.Encode(w), Sealed: sealed}
	next := in.Watch.Then
	if next == nil {
		return ref, nil
	}
	ref.ID = cmp.Or(w.Then.ModelID, w.Then.AgentID, w.Then.FlowID)
	kind := s.Then[id.Prefix(ref.ID)]
	given := &api.TargetInput{ModelID: next.ModelID, AgentID: next.AgentID, FlowID: next.FlowID}
	if kind == nil || !kind.Traits().Given(given) {
		return target.Ref{}, apperr.Invalid("target.watch.then", "does not exist, or is not shared with you")
	}
	_, err = kind.Bind(ctx, tx, given, target.Ref{})
	if refusal := apperr.As(err); refusal != nil {
		return target.Ref{}, apperr.Invalid("target.watch.then", "%s", refusal.Message)
	}
	return ref, err
}

// prepare checks a watch, and takes its secrets out.
func (s *Service) prepare(ctx context.Context, c *ent.Client, in *api.WatchTargetInput, old target.Ref) (spec, []byte, error) {
	w, err := specOf(plainjson.Encode(in))
	if err != nil {
		return spec{}, nil, err
	}
	w.Condition = strings.TrimSpace(w.Condition)
	sealed, err := s.prepareSource(ctx, c, w.Source, old.Sealed)
	if err != nil {
		return spec{}, nil, apperr.Under("source."+w.Source.kind(), err)
	}
	// Someone else's edit keeps an admin's trust only if it leaves the source as it is.
	before, _ := specOf(old.Config) // a new watch has none
	sameSource := bytes.Equal(plainjson.Encode(before.Source), plainjson.Encode(w.Source))
	byAdmin := api.Or(access.From(ctx), access.Viewer{}).Admin
	w.Trusted = byAdmin || before.Trusted && sameSource
	return w, sealed, w.check()
}

// prepareSource checks a source, erases its secrets, and returns them sealed.
func (s *Service) prepareSource(ctx context.Context, c *ent.Client, from source, sealedBefore []byte) ([]byte, error) {
	switch {
	case from.SQL != nil:
		return nil, checkQuery(ctx, c, from.SQL)
	case from.Mailbox != nil:
		return from.Mailbox.prepare(s.Box, sealedBefore)
	case from.Heartbeat != nil:
		if from.Heartbeat.Grace <= 0 || from.Heartbeat.Grace > maxGrace {
			return nil, apperr.Invalid("grace", "must be above zero, and at most 31 days")
		}
		return nil, nil
	}
	return s.prepareRequest(from.request(), sealedBefore)
}

func checkQuery(ctx context.Context, c *ent.Client, q *plan.SQL) error {
	database := c.Database.Query().Where(entdatabase.ID(db.Clean(q.DatabaseID)))
	if _, err := target.BindID(ctx, "databaseId", "", database.Exist); err != nil {
		return err
	}
	if err := sqltmpl.Check("query", q.Query); err != nil {
		return err
	}
	return tmpl.Check("query", q.Query)
}

func (s *Service) prepareRequest(request *httpcall.Request, sealedBefore []byte) ([]byte, error) {
	stored, _ := s.Box.OpenSet(sealedBefore, secret.Headers{}) // those that cannot be decrypted count as not stored
	request.KeepSecrets("", stored)
	reads, err := plan.CheckRequest(request)
	if err != nil {
		return nil, err
	}
	// One template of all that the request reads is checked for unknown variables.
	if err := tmpl.Check("url", "{{"+strings.Join(reads, "}}{{")+"}}", "secrets"); err != nil {
		return nil, err
	}
	secrets := secret.Set{}
	if err := request.TakeSecrets("", secrets); err != nil {
		return nil, err
	}
	return s.Box.SealSet(secrets, secret.Headers{}), nil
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
	if err != nil {
		return err
	}
	for _, path := range paths {
		ofEveryRun := tmpl.Everywhere(path) || slices.Contains([]string{"params", "date", "yesterday"}, path)
		if !ofEveryRun && !slices.Contains(known, path) {
			return apperr.Invalid("condition", "this source has no %s; it has %s", path, strings.Join(known, ", "))
		}
	}
	return nil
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
	canAlarm := row.TargetKind == entschedule.TargetKindWATCH && (w.Condition != "" || w.Source.Heartbeat != nil)
	if row.Alarm && !canAlarm {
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
			if err != nil {
				return nil, err
			}
			maps.Copy(names, found)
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
