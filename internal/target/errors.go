package target

import (
	"errors"
	"time"

	"belfry/internal/i18n"
)

// Reason codes that several kinds of target share. They are part of the API.
const (
	AgentUnavailable      = "agent_unavailable"
	ConversationBusy      = "conversation_busy"
	ConversationForbidden = "conversation_forbidden"
	InvalidConfig         = "invalid_config"
	NothingToReport       = "nothing_to_report"
	OverBudget            = "over_budget"
	OwnerUnavailable      = "owner_unavailable"
	// ProviderBusy is a run that waits in the line of a provider, which an instance keeps in its memory.
	ProviderBusy = "provider_busy"
	// Quiet is a watch's check that found nothing to tell.
	Quiet             = "quiet"
	RunnerUnavailable = "runner_unavailable"
)

// NoOwner is the format of OwnerUnavailable's message, for the refusal of access.MaySchedule.
const NoOwner = "The run cannot act as its owner: %v."

// ErrLeaseLost means that the run was cancelled or taken over. The attempt can write nothing more.
var ErrLeaseLost = errors.New("the attempt has lost its lease")

// Failure ends an attempt with a reason that people read, so it must hold no secret.
type Failure struct {
	Code    string
	Message i18n.Text
	// Transient failures are retried while the schedule allows, no sooner than RetryAfter.
	Transient  bool
	RetryAfter time.Duration
	// Missed records the run as missed: its work never began.
	Missed bool
	// LastLines are the last that a failed script printed. They become Meta.LastLines.
	LastLines string
	// Cause is a sentinel for errors.Is, or nil.
	Cause error
}

func (f *Failure) Unwrap() error { return f.Cause }

func (f *Failure) Error() string { return f.Message.String() }

// Text implements i18n.Worded.
func (f *Failure) Text() i18n.Text { return f.Message }

// Fail fails the run at once.
func Fail(code, format string, args ...any) error {
	return &Failure{Code: code, Message: i18n.Say(format, args...)}
}

// Transient fails the attempt for a cause that may pass. retryAfter is the wait that the other side asked for, or zero.
func Transient(code string, retryAfter time.Duration, format string, args ...any) error {
	return &Failure{Code: code, Message: i18n.Say(format, args...), Transient: true, RetryAfter: retryAfter}
}

// Waiting parks a run without a worker or a lease. The engine calls Run again, as the same
// attempt, when the run is woken or Until has come; Run then finds its place by the journal.
type Waiting struct {
	Code    string
	Message i18n.Text
	// Until is zero for a wait that only Wake ends.
	Until time.Time
	// Running shows the run as RUNNING instead of WAITING: its work goes on elsewhere.
	Running bool
}

func (w *Waiting) Error() string { return w.Message.String() }

// Text implements i18n.Worded.
func (w *Waiting) Text() i18n.Text { return w.Message }

// Wait parks the run as WAITING.
func Wait(code string, until time.Time, format string, args ...any) error {
	return &Waiting{Code: code, Message: i18n.Say(format, args...), Until: until}
}

// Obstacle turns the result of a check into that of uses.Use.Check: a Failure becomes its message.
func Obstacle(err error) (i18n.Text, error) {
	if failure, ok := errors.AsType[*Failure](err); ok {
		return failure.Message, nil
	}
	return "", err
}
