package watch

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/andybalholm/cascadia"
	"github.com/samber/lo"
	"github.com/tidwall/gjson"

	"belfry/ent"
	entschedule "belfry/ent/schedule"
	"belfry/internal/apperr"
	"belfry/internal/expression"
	"belfry/internal/flow/plan"
	"belfry/internal/httpcall"
	"belfry/internal/plainjson"
	"belfry/internal/tmpl"
	"belfry/internal/watch/decide"
	"belfry/internal/watch/extract"
)

const maxChecks = 1000

// spec is a watch as a schedule stores it. Its JSON has the field names of the API.
type spec struct {
	Source       source        `json:"source"`
	Condition    string        `json:"condition,omitempty"`
	Label        string        `json:"label,omitempty"`
	Checks       int           `json:"checks,omitempty"`
	RemindEvery  time.Duration `json:"remindEvery,omitempty"`
	ItemsPath    string        `json:"itemsPath,omitempty"`
	ItemKey      string        `json:"itemKey,omitempty"`
	Selector     string        `json:"selector,omitempty"`
	NewOnly      bool          `json:"newOnly,omitempty"`
	TellExisting bool          `json:"tellExisting,omitempty"`
	PageLimit    int           `json:"pageLimit,omitempty"`
	Then         *then         `json:"then,omitempty"`
	// Trusted says that an admin saved its source, so its address may be a private one.
	Trusted bool `json:"trusted,omitempty"`
}

type source struct {
	SQL       *plan.SQL  `json:"sql,omitempty"`
	HTTP      *plan.HTTP `json:"http,omitempty"`
	Feed      *feeds     `json:"feed,omitempty"`
	Mailbox   *mailbox   `json:"mailbox,omitempty"`
	Heartbeat *heartbeat `json:"heartbeat,omitempty"`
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

func specOf(config json.RawMessage) (w spec, err error) {
	err = json.Unmarshal(config, &w)
	return w, err
}

// isHeartbeat accepts nil, which is the schedule before its creation.
func isHeartbeat(row *ent.Schedule) bool {
	return row != nil && row.TargetKind == entschedule.TargetKindWATCH && gjson.GetBytes(row.TargetConfig, "source.heartbeat").Exists()
}

func canAlarm(row *ent.Schedule) bool {
	return isHeartbeat(row) || row.TargetKind == entschedule.TargetKindWATCH && gjson.GetBytes(row.TargetConfig, "condition").Exists()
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

// requests are those of an address or of feeds. Any other source has none.
func (s source) requests() []*httpcall.Request {
	switch {
	case s.Feed != nil:
		return s.Feed.requests()
	case s.HTTP != nil:
		return []*httpcall.Request{s.HTTP}
	}
	return nil
}

// partNames are those under which the state remembers the parts of a source. A feed's follows from its address.
func (s source) partNames() []string {
	if s.Feed == nil {
		return []string{onlyPart}
	}
	return lo.Map(s.Feed.requests(), func(r *httpcall.Request, _ int) string { return extract.Digest(r.URL) })
}

// rules are the watch's settings as package decide needs them. parameters are those of the run.
func (w spec) rules(parameters json.RawMessage) decide.Rules {
	// A new password, a new secret header, another page limit or one more feed leaves what the watch has seen as it is.
	origin := []string{w.Source.kind()}
	var question []string
	switch from := w.Source; {
	case from.SQL != nil:
		origin = append(origin, from.SQL.DatabaseID)
		question = []string{from.SQL.Query}
	case from.HTTP != nil:
		question = append(lo.Compact(from.HTTP.Templates()), from.HTTP.Method)
	case from.Mailbox != nil:
		question = []string{strings.ToLower(from.Mailbox.Host), from.Mailbox.Username, from.Mailbox.Folder}
	}
	values := parameterTexts(parameters)
	for _, name := range tmpl.Below("params", string(plainjson.Encode(w.Source))) {
		question = append(question, values[name])
	}
	reading := []any{origin, question, w.ItemsPath, w.ItemKey, w.Selector, w.Condition == ""}
	return decide.Rules{
		Source: extract.Digest(string(plainjson.Encode(reading))), Origin: strings.Join(origin, " "),
		Checks: w.Checks, RemindEvery: w.RemindEvery, NewOnly: w.NewOnly, TellExisting: w.TellExisting,
	}
}

func (w spec) check() error {
	_, selectorErr := cascadia.Compile(cmp.Or(w.Selector, "*"))
	switch {
	case w.Checks < 0 || w.Checks > maxChecks:
		return apperr.Invalid("checks", "must be from 1 to %d", maxChecks)
	case w.PageLimit < 0 || w.PageLimit > maxPageLimit:
		return apperr.Invalid("pageLimit", "must be from 1 to %d", maxPageLimit)
	case w.RemindEvery < 0:
		return apperr.Invalid("remindEvery", "must not be negative")
	case selectorErr != nil || len(w.Selector) > apperr.MaxName:
		return apperr.Invalid("selector", "is not a CSS selector")
	case w.Source.Feed != nil && w.ItemKey != "" && !slices.Contains(entryKeys, strings.ToLower(w.ItemKey)):
		return apperr.Invalid("itemKey", "must be one of %s", strings.Join(entryKeys, ", "))
	}
	if err := apperr.Text("label", w.Label, apperr.MaxName); err != nil || w.Condition == "" {
		return err
	}
	return w.checkCondition()
}

func (w spec) checkCondition() error {
	known := fields[w.Source.kind()]
	if known == nil {
		return apperr.Invalid("condition", "a heartbeat has none: a missing ping is its alarm")
	}
	paths, err := expression.Reads("condition", w.Condition)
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
