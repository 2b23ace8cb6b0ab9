package target

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"belfry/ent"
	"belfry/ent/attachment"
	entrun "belfry/ent/run"
	"belfry/internal/api"
	"belfry/internal/chart"
	"belfry/internal/db"
	"belfry/internal/figure"
	"belfry/internal/id"
	"belfry/internal/plainjson"
	"belfry/internal/table"
	"belfry/internal/tmpl"
	"belfry/internal/trigger"
)

// Attempt is one claim of a run. Its methods are safe for several goroutines.
type Attempt struct {
	DB *db.DB
	// Run and Schedule are as they were at the claim, and must not be changed.
	// Run.Attempts is this attempt's number.
	Run      *ent.Run
	Schedule *ent.Schedule
	Intake   *Intake
	// Kinds tells what the schedule uses.
	Kinds Kinds
	// Away gives the attempt's worker to another run. It is for a wait on the network that something else limits, and may be nil.
	Away func()

	// Named finds the variables that the owner may read. It may be nil.
	Named func(name string) (string, bool)
	// LastResult gives the result of the schedule's run before this one. It may be nil.
	LastResult func() string
	// Stop ends the attempt's context. It may be nil.
	Stop context.CancelCauseFunc
	// Handover and ExtraParameters are set by a kind of target that wraps another, before it calls that one.
	Handover *Handover
	// ExtraParameters is a JSON object whose members replace the run's parameters of the same name.
	ExtraParameters json.RawMessage
	// Aside is set by a watch or an audience as soon as it knows. It becomes Meta.Aside, however the attempt ends.
	Aside bool
	// Ledger holds what the run has read, and the figures of its answers.
	Ledger figure.Ledger

	fault   atomic.Pointer[Failure]
	journal journal
	// drawn is set once a chart has been attached.
	drawn  atomic.Bool
	writes writes
	// noted holds what Once has been called with.
	noted sync.Map
	// states holds the values of State, by their type.
	states sync.Map
}

// Handover is data that one stage of a run gives to the next, as a watch gives its news to a model.
type Handover struct {
	// Name is the variable by which templates read it.
	Name  string
	Value json.RawMessage
}

// State returns the attempt's one value of a type, which starts as zero. It lets a feature keep its own state in its own package.
func State[T any](a *Attempt) *T {
	state, _ := a.states.LoadOrStore(reflect.TypeFor[T](), new(T))
	return state.(*T)
}

// Once reports whether this is the attempt's first call with a name.
func (a *Attempt) Once(name string) bool {
	_, again := a.noted.LoadOrStore(name, true)
	return !again
}

// Vars returns the template variables that are known before the result. The caller may change them.
// A parameter or a named value that is missing stops the attempt.
func (a *Attempt) Vars() *tmpl.Vars { return a.vars(a.miss) }

// AudienceVars are the variables of an audience's query. The prompt may name parameters that only its rows will give.
func (a *Attempt) AudienceVars() *tmpl.Vars {
	v := a.vars(func(string) {})
	v.Missing = a.miss
	return v
}

func (a *Attempt) vars(missing func(path string)) *tmpl.Vars {
	v := &tmpl.Vars{Named: a.Named, LastResult: a.LastResult, Params: Overlay(a.Run.Parameters, a.ExtraParameters), Missing: missing}
	if a.Handover != nil {
		v.Extra = map[string]json.RawMessage{a.Handover.Name: a.Handover.Value}
	}
	return Fill(v, a.Schedule, a.Run)
}

func (a *Attempt) miss(path string) {
	failure, _ := errors.AsType[*Failure](Fail(InvalidConfig, "{{%s}} has no value, or is not shared with the schedule's owner.", path))
	a.StopWith(failure)
}

// StopWith stops the attempt over a failure that was met where no error can be returned, as in a template.
func (a *Attempt) StopWith(failure *Failure) {
	if a.fault.CompareAndSwap(nil, failure) && a.Stop != nil {
		a.Stop(failure)
	}
}

// Fault is why the attempt stopped itself, or nil.
func (a *Attempt) Fault() *Failure { return a.fault.Load() }

// Overlay lays the members of one JSON object over another's. Either may be empty.
func Overlay(base, over json.RawMessage) json.RawMessage {
	if len(over) == 0 {
		return base
	}
	members := map[string]json.RawMessage{}
	// Both were checked when they were given.
	_ = json.Unmarshal(base, &members)
	_ = json.Unmarshal(over, &members)
	merged, _ := json.Marshal(members)
	return merged
}

// Language is that of a schedule's messages, as package i18n names it.
func Language(s *ent.Schedule) string { return strings.ToLower(string(s.Language)) }

// Locale is how a schedule's reports write numbers and times.
func Locale(s *ent.Schedule) table.Locale { return table.Locale{Language: Language(s), Zone: Zone(s)} }

// Prompt is the run's own prompt, or else the schedule's with its variables filled in.
// A handover that the prompt does not name is added at its end.
func (a *Attempt) Prompt() string {
	v := a.Vars()
	if a.Handover != nil && !strings.Contains(a.Schedule.Prompt, "{{"+a.Handover.Name) {
		return v.Prompt + tmpl.Render("\n\n{{"+a.Handover.Name+"}}", v)
	}
	return v.Prompt
}

// VarsOf returns the template variables of a run as it stands, all but ChatURL.
func VarsOf(s *ent.Schedule, r *ent.Run) *tmpl.Vars {
	return Fill(&tmpl.Vars{Params: r.Parameters}, s, r)
}

// Fill is VarsOf for variables that already say where parameters and named values come from.
func Fill(v *tmpl.Vars, s *ent.Schedule, r *ent.Run) *tmpl.Vars {
	v.ScheduleName = s.Name
	v.TargetType = strings.ToLower(string(s.TargetKind))
	v.ScheduledAt = Dated(r)
	v.Location = Zone(s)
	v.Event = r.Event
	v.Prompt = r.Prompt
	if v.Prompt == "" {
		v.Prompt = tmpl.Render(s.Prompt, v)
	}
	if r.FinishedAt == nil {
		return v
	}
	v.Status = strings.ToLower(string(r.Status))
	v.CompletedAt = *r.FinishedAt
	v.Data = r.Data
	if r.Result != nil {
		v.Result = *r.Result
	} else {
		v.Error = r.ReasonMessage.String()
	}
	meta := MetaOf(r)
	v.DashboardURL = meta.DashboardURL
	v.TimeRange = meta.TimeRange
	v.Plain = meta.Plain
	v.Values = json.RawMessage(meta.Values)
	return v
}

// MetaOf returns what a run has stored beside its result.
func MetaOf(r *ent.Run) (meta Meta) {
	_ = json.Unmarshal(r.Meta, &meta) // most runs have none
	return meta
}

// Dated is the moment that a run's dates come from: its own, or the tick that began its chain.
func Dated(r *ent.Run) time.Time { return api.Or(r.DatedAt, r.ScheduledAt) }

// Key starts the idempotency keys of a run. That of a tick follows from its schedule and its time,
// so it is the same when a restored installation runs the tick again.
func Key(r *ent.Run) string {
	if r.Origin != entrun.OriginTICK && r.Origin != entrun.OriginCATCH_UP && r.Origin != entrun.OriginBACKFILL {
		return r.ID
	}
	return fmt.Sprint(id.Derive("tick", r.ScheduleID), "_", r.ScheduledAt.UnixMilli())
}

// Zone is the zone of a schedule's dates; UTC when the stored one is unknown.
func Zone(s *ent.Schedule) *time.Location {
	if zone, err := trigger.Zone(gjson.GetBytes(s.Trigger, "timeZone").Str); err == nil {
		return zone
	}
	return time.UTC
}

// File is the content of an attachment.
type File struct {
	Kind                   attachment.Kind
	Name, Title, MediaType string
	Content                []byte
	// Drawing is set for a chart.
	Drawing *chart.Drawing
}

// ChartSpec begins the spec of a chart for a schedule's readers.
func ChartSpec(s *ent.Schedule, kind chart.Kind, title string) chart.Spec {
	return chart.Spec{Kind: kind, Title: title, Language: Language(s), Zone: Zone(s).String()}
}

// HasDrawn reports whether the run may have a chart: from this attempt, or from one before it.
func (a *Attempt) HasDrawn() bool { return a.drawn.Load() || a.Run.Attempts > 1 }

// ChartFile is a chart's picture, with the drawing that it came from.
func ChartFile(name, title string, png []byte, drawing *chart.Drawing) File {
	return File{Kind: attachment.KindCHART, Name: name, Title: title, MediaType: "image/png", Content: png, Drawing: drawing}
}

// Attach stores a file with the run, inside a Write, in place of one of the same name. It returns its id.
func (a *Attempt) Attach(ctx context.Context, tx *db.Tx, f File) (string, error) {
	if f.Drawing != nil {
		a.drawn.Store(true)
	}
	if _, err := tx.Attachment.Delete().Where(attachment.RunID(a.Run.ID), attachment.Name(f.Name)).Exec(ctx); err != nil {
		return "", err
	}
	row, err := tx.Attachment.Create().SetRunID(a.Run.ID).SetKind(f.Kind).SetName(f.Name).SetTitle(db.Clean(f.Title)).
		SetMediaType(f.MediaType).SetDrawing(plainjson.Encode(f.Drawing)).SetSize(len(f.Content)).SetContent(append([]byte{}, f.Content...)).Save(ctx)
	if err != nil {
		return "", err
	}
	return row.ID, nil
}
