// Package inference calls models: within their provider's limit and the payer's budgets, with every
// token recorded, and inside a run through its journal, so that no answer is paid for twice.
package inference

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"belfry/ent"
	"belfry/ent/model"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/llm"
	"belfry/internal/llm/budget"
	"belfry/internal/llm/provider"
	"belfry/internal/llm/provider/gate"
	"belfry/internal/target"
)

// The reason codes of model calls. They are part of the API.
const (
	AnswerCutOff   = "answer_cut_off"
	AnswerRefused  = "answer_refused"
	EmptyAnswer    = "empty_answer"
	InvalidOutput  = "invalid_output"
	PromptCutOff   = "prompt_cut_off"
	ToolCallAsText = "tool_call_as_text"
	ProviderError  = "provider_error"
)

// Service calls models.
type Service struct {
	DB        *db.DB
	Providers *provider.Service
	Budgets   *budget.Service
}

// Call is one model call within a run.
type Call struct {
	Key string
	// Name says in the run's timeline what the call is for; by default it is the model's.
	Name  string
	Model *provider.Connection
	// Request needs no model and no output cap.
	Request llm.Request
	// Accept, when set, may fail the step over its answer, so that a restart asks again.
	Accept func(context.Context, llm.Message) error
	// OnText, when set, gets the answer as it is written.
	OnText func(string)
	// Then, when set, writes in the transaction that journals the answer.
	Then func(ctx context.Context, tx *db.Tx, res llm.Response) error

	// away gives the run's worker back.
	away func()
}

// awayAfter is how long a call keeps its worker. After that, only the provider's limit bounds how many such runs there are.
const awayAfter = 50 * time.Millisecond

const goneModel = "The model is deleted, or no longer shared with the schedule's owner."

// Usable returns the Failure of a run that may not use a chat model.
func Usable(ctx context.Context, c *ent.Client, modelID string) error {
	return target.Unusable(provider.CheckModel(ctx, c, "", modelID, model.KindCHAT), goneModel)
}

// Connect prepares a run's calls to a chat model that ctx may use.
func (s *Service) Connect(ctx context.Context, modelID string) (*provider.Connection, error) {
	conn, err := s.Providers.Connect(ctx, modelID, model.KindCHAT)
	switch {
	case apperr.Is(err, apperr.CodeInvalid):
		return nil, target.Fail(target.InvalidConfig, goneModel)
	case apperr.Is(err, apperr.CodeConflict):
		return nil, target.Fail(target.RunnerUnavailable, "%v", err)
	}
	return conn, err
}

// turn is Complete for one model. spent is set when its provider says that there is no credit left.
func (s *Service) turn(ctx context.Context, a *target.Attempt, c Call, spent *bool) (llm.Response, error) {
	payer := payerOf(ctx)
	payer.Schedule = a.Schedule
	payer.RunID = a.Run.ID
	payer.Epoch = a.Run.Epoch
	var owed bill
	leave := func() {}
	defer func() { leave() }()
	work := func(ctx context.Context) (res llm.Response, err error) {
		entered, err := c.Model.Gate.Enter(ctx, gate.Ticket{ID: payer.RunID, Owner: payer.UserID})
		if err != nil {
			return res, asFailure(c.Model, err)
		}
		leave = entered
		counted := c
		counted.OnText = func(text string) {
			a.Intake.Add(ctx, len(text))
			if c.OnText != nil {
				c.OnText(text)
			}
		}
		counted.away = a.Away
		res, owed, err = s.call(ctx, payer, counted)
		// The call is charged even if its answer is lost or of no use.
		if owed != (bill{}) {
			a.Regardless(func(ctx context.Context, tx *db.Tx) error {
				return s.Budgets.Settle(ctx, tx, payer, owed.hold, owed.charge)
			})
		}
		if refusal, ok := errors.AsType[*llm.Error](err); ok {
			*spent = refusal.Spent
		} else if err == nil {
			err = judge(ctx, res, c)
		}
		return res, asFailure(c.Model, err)
	}
	entry := target.Entry{
		Key: c.Key, Kind: "model", Name: cmp.Or(c.Name, c.Model.Model.Name),
		Input: []any{c.Key, c.Model.Model.ID, c.Model.Model.Name, c.Request},
	}
	res, err := target.StepThen(ctx, a, entry, work, c.Then)
	if err == nil && c.Name == "" && len(res.Message.Calls) == 0 {
		target.State[answerState](a).cost.Store(new(res.Cost))
	}
	// The provider's slot is kept until the answer is stored, so that a crash repeats no more calls than there are slots.
	if err == nil {
		a.AfterQueued(leave)
		leave = func() {}
	}
	switch {
	case owed.hold != "":
		// Store the charge now, because other calls may be waiting for the budget that this one has reserved.
		if writeErr := a.Write(ctx, nil); writeErr != nil {
			return res, writeErr
		}
	case err == nil && c.Model.Gate.Wanted():
		// Store the answer now, because another call waits for the slot. If that fails, the next write reports it.
		_ = a.Write(ctx, nil)
	}
	return res, err
}

// answerState is what an attempt remembers of its latest answer.
type answerState struct{ cost atomic.Pointer[float64] }

// AnswerCost is the cost of an attempt's latest call that gave an answer. A call with a Name, such as a check, gives none.
func AnswerCost(a *target.Attempt) float64 {
	return api.Or(target.State[answerState](a).cost.Load(), 0)
}

// bill is what a call leaves to be settled.
type bill struct {
	hold   budget.Hold
	charge budget.Charge
}

// pay settles a bill in a transaction of its own, even if ctx has ended.
func (s *Service) pay(ctx context.Context, payer budget.Payer, b bill) error {
	if b == (bill{}) {
		return nil
	}
	ctx, cancel := context.WithTimeout(access.System(context.WithoutCancel(ctx)), time.Minute)
	defer cancel()
	return s.DB.Tx(ctx, func(tx *db.Tx) error { return s.Budgets.Settle(ctx, tx, payer, b.hold, b.charge) })
}

// payerOf is the viewer, who in a run is the schedule's owner. Work with no viewer counts against the installation.
func payerOf(ctx context.Context) (payer budget.Payer) {
	if viewer := access.From(ctx); viewer != nil {
		payer.UserID = viewer.ID
	}
	return payer
}

// call asks the model. Its caller holds a slot of the provider.
func (s *Service) call(ctx context.Context, payer budget.Payer, c Call) (res llm.Response, owed bill, err error) {
	sent := requestSize(c.Request)
	owed.hold, err = s.Budgets.Reserve(ctx, payer, budget.Call{Model: c.Model.Model, Bytes: sent})
	if err != nil {
		return res, owed, err
	}
	c.Request.Model = c.Model.Model.Name
	c.Request.MaxOutputTokens = c.Model.Model.MaxOutputTokens
	if c.away != nil {
		timer := time.AfterFunc(awayAfter, c.away)
		defer timer.Stop()
	}
	onText := c.OnText
	if onText == nil {
		onText = func(string) {}
	}
	metered, meter := llm.WithMeter(ctx)
	res, err = c.Model.Client.Complete(metered, c.Request, onText)
	if refusal, ok := errors.AsType[*llm.Error](err); ok && refusal.Status == http.StatusTooManyRequests {
		c.Model.Gate.Ease()
	}
	res.Message.Text = llm.WithoutThinking(res.Message.Text)
	if !turnedAway(err) {
		res.Usage = usageOf(c.Request, res.Usage, meter, err)
	}
	owed.charge = budget.ChargeOf(c.Model.Model, res.Usage.Input, res.Usage.Output)
	res.Cost = owed.charge.Cost
	return res, owed, err
}

// turnedAway reports whether a call failed before the provider did any work on it.
func turnedAway(err error) bool {
	refusal, ok := errors.AsType[*llm.Error](err)
	return ok && (refusal.Status != 0 || refusal.Unreachable)
}

// Clock tells a model when its run is due. It is the same on every attempt, however late.
func Clock(a *target.Attempt) string {
	at := target.Dated(a.Run).In(target.Zone(a.Schedule))
	return fmt.Sprintf("It is %s, time zone %s (UTC%s).", at.Format("Monday, 2006-01-02 15:04:05"), at.Location(), at.Format("-07:00"))
}
