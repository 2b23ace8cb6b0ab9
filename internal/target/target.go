// Package target is the contract between the engine and the things that a schedule can run.
// A kind checks its config and does one attempt; leases, retries and history are the engine's.
package target

import (
	"context"
	"encoding/json"
	"time"

	"belfry/ent"
	"belfry/ent/schedule"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/document"
	"belfry/internal/target/uses"
)

// Ref is a target as a schedule stores it.
type Ref struct {
	// ID is the target's id, or the handler's name.
	ID string
	// Config is shown to every reader of the schedule. Secrets belong in Sealed.
	Config json.RawMessage
	Sealed []byte
}

// RefOf returns a schedule's target.
func RefOf(s *ent.Schedule) Ref {
	return Ref{ID: s.TargetID, Config: s.TargetConfig, Sealed: s.TargetSealed}
}

// Kind is one kind of target.
type Kind interface {
	Traits() Traits
	// Bind checks, with the viewer's rights, an input of this kind. old is the target that it
	// replaces when that was of the same kind, or the target that in is a copy of. For another owner's copy, it has no Config.
	// Errors name their whole field, such as target.agentId.
	Bind(ctx context.Context, tx *db.Tx, in *api.TargetInput, old Ref) (Ref, error)
	// Uses lists what a run of the target needs. It reads only ref, and must accept one with no Config.
	Uses(ref Ref) []uses.Use
	// Names returns the names of those targets that still exist. No privacy rule applies to ctx.
	Names(ctx context.Context, c *ent.Client, ids []string) (map[string]string, error)
	// Run does one attempt with the owner's rights. ctx ends on timeout, cancel and a lost lease.
	// An error that is not from Fail, Transient or Wait fails the run, with its text as the reason.
	Run(ctx context.Context, a *Attempt) (*Result, error)
}

// Traits is what other subjects need to know of a kind.
type Traits struct {
	// Given reports whether an input has the kind's member.
	Given func(*api.TargetInput) bool
	// Input is the input that binds to a stored target again.
	Input func(Ref) (*api.TargetInput, error)
	// WithoutSecrets gives each secret header of a stored config an empty value. It is nil for a kind that has none.
	WithoutSecrets func(config json.RawMessage) json.RawMessage
	// NeedsPrompt refuses a schedule with none.
	NeedsPrompt bool
	// Converses says that a result can be replied to.
	Converses bool
	// Asks makes Ask the autonomy of a new schedule.
	Asks bool
	// Testable says that a run can be tried without acting.
	Testable bool
	// Routine says that answers are of no lasting interest, so they leave the conversation with their runs.
	Routine bool
}

// Kinds holds the kinds of target. It is filled before the server starts.
type Kinds map[schedule.TargetKind]Kind

// ShownConfig is a schedule's config as the API returns it. A secret header that has no value, as in a duplicate, is shown as empty.
func (k Kinds) ShownConfig(s *ent.Schedule) json.RawMessage {
	kind := k[s.TargetKind]
	if kind == nil || len(s.TargetSealed) > 0 || kind.Traits().WithoutSecrets == nil {
		return s.TargetConfig
	}
	return kind.Traits().WithoutSecrets(s.TargetConfig)
}

// Wrapper is a Kind that adds to another.
type Wrapper interface{ Unwrap() Kind }

// Awaiter is a Kind whose ticks may do no work, and only wait for something to happen elsewhere.
type Awaiter interface {
	// Deadline is when a tick stops waiting. It reports false for a schedule whose ticks do work.
	Deadline(of *ent.Schedule, tick time.Time) (time.Time, bool)
}

// As finds an optional interface of a kind, also behind its wrappers.
func As[T any](kind Kind) (T, bool) {
	found, ok := kind.(T)
	if wrapper, wraps := kind.(Wrapper); wraps && !ok {
		return As[T](wrapper.Unwrap())
	}
	return found, ok
}

// Result is what a completed run leaves.
type Result struct {
	Text string
	// Data is the structured output, when the target has a schema.
	Data json.RawMessage
	// Blocks is the result as a report, if the target knows more of it than its text says.
	Blocks []document.Block
	Meta   Meta
	// Reason is a warning such as panels_failed, or the code NothingToReport.
	Reason *api.RunReason
	// Then, when set, is stored in the transaction that completes the run, and not otherwise.
	Then Change
}

// Meta is what is stored with a run beside its result, in Run.Meta. Kinds of target write it, and templates, messages
// and reports read it. Those may not import the kinds, so the fields of all kinds are declared here.
type Meta struct {
	// AnswerCost is that of the one call in which a model or an agent wrote the result.
	AnswerCost   float64 `json:"answerCost,omitempty"`
	DashboardURL string  `json:"dashboardUrl,omitempty"`
	TimeRange    string  `json:"timeRange,omitempty"`
	// Plain says that the result is a program's output, and not Markdown.
	Plain bool `json:"plain,omitempty"`
	// LaidOut says that the text is Belfry's own Markdown of such an output, which is in Data.
	LaidOut bool `json:"laidOut,omitempty"`
	// Effort is the level that the model was asked with, and EffortSource what set it.
	Effort       api.Effort       `json:"effort,omitempty"`
	EffortSource api.EffortSource `json:"effortSource,omitempty"`
	// FallbackModel answered because the first model could not.
	FallbackModel string `json:"fallbackModel,omitempty"`
	// LastLines are the last that a failed script printed, as plain text with its secrets masked.
	LastLines string `json:"lastLines,omitempty"`
	// Parts counts the rows of the schedule's audience.
	Parts int `json:"parts,omitempty"`
	// Alarm says that a watch is in alarm.
	Alarm bool `json:"alarm,omitempty"`
	// Aside says that a watch's check looked at something else than the watch does, and so neither raises nor ends its alarm.
	// It also marks a run for only some rows of an audience, which says nothing about the others.
	Aside bool `json:"aside,omitempty"`
	// Values is a JSON object with the values that a watch's condition has read.
	Values string `json:"values,omitempty"`
	// News is set if the result is a watch's news.
	News News `json:"news,omitempty"`
}

// News says what a watch's result tells.
type News string

const (
	// NewsOfSource is that of items or of an alarm.
	NewsOfSource News = "source"
	// NewsOfRecovery ends an alarm.
	NewsOfRecovery News = "recovery"
	// NewsOfTrouble is nothing but the run's warning.
	NewsOfTrouble News = "trouble"
)

// Of tells for which kind the input is.
func (k Kinds) Of(in *api.TargetInput) (schedule.TargetKind, error) {
	var given []schedule.TargetKind
	for name, kind := range k {
		if in != nil && kind.Traits().Given(in) {
			given = append(given, name)
		}
	}
	if len(given) != 1 {
		return "", apperr.Invalid("target", "needs exactly one member")
	}
	return given[0], nil
}

// With lists the kinds that have a trait.
func (k Kinds) With(trait func(Traits) bool) (names []string) {
	for name, kind := range k {
		if trait(kind.Traits()) {
			names = append(names, string(name))
		}
	}
	return names
}
