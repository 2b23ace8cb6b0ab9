// Package inference calls models: within their provider's limit and the payer's budgets, with every
// token recorded, and inside a run through its journal, so that no answer is paid for twice.
package inference

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"belfry/ent/model"
	"belfry/internal/access"
	"belfry/internal/apperr"
	"belfry/internal/budget"
	"belfry/internal/db"
	"belfry/internal/llm"
	"belfry/internal/provider"
	"belfry/internal/provider/gate"
	"belfry/internal/target"
)

// The reason codes of model calls. They are part of the API.
const (
	AnswerCutOff  = "answer_cut_off"
	AnswerRefused = "answer_refused"
	EmptyAnswer   = "empty_answer"
	InvalidOutput = "invalid_output"
	ProviderBusy  = "provider_busy"
	ProviderError = "provider_error"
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
}

// Connect prepares a run's calls to a chat model that ctx may use.
func (s *Service) Connect(ctx context.Context, modelID string) (*provider.Connection, error) {
	conn, err := s.Providers.Connect(ctx, modelID, model.KindCHAT)
	switch {
	case apperr.Is(err, apperr.CodeInvalid):
		return nil, target.Fail(target.InvalidConfig, "The model is deleted, or no longer shared with the schedule's owner.")
	case apperr.Is(err, apperr.CodeConflict):
		return nil, target.Fail(target.RunnerUnavailable, "%v", err)
	}
	return conn, err
}

// Complete returns the model's turn, from the journal when an earlier attempt got it.
// The turn is whole: it has text or tool calls, or is paused.
func (s *Service) Complete(ctx context.Context, a *target.Attempt, c Call) (llm.Response, error) {
	payer := payerOf(ctx)
	payer.Schedule, payer.RunID = a.Schedule, a.Run.ID
	record := func(ctx context.Context, tx *db.Tx, res llm.Response) error {
		charge := chargeOf(c.Model, res.Usage)
		if err := a.Spend(ctx, tx, charge.InputTokens, charge.OutputTokens, charge.Cost); err != nil {
			return err
		}
		return s.Budgets.Record(ctx, tx, payer, charge)
	}
	work := func(ctx context.Context) (llm.Response, error) {
		res, err := s.call(ctx, payer, c)
		if err != nil {
			return res, asFailure(c.Model, err)
		}
		if fault := judge(ctx, res, c.Accept); fault != nil {
			// The answer is of no use, yet it was paid for.
			return res, cmp.Or(a.Write(ctx, func(ctx context.Context, tx *db.Tx) error { return record(ctx, tx, res) }), fault)
		}
		return res, nil
	}
	entry := target.Entry{Key: c.Key, Kind: "model", Name: cmp.Or(c.Name, c.Model.Model.Name)}
	return target.StepThen(ctx, a, entry, work, func(ctx context.Context, tx *db.Tx, res llm.Response) error {
		if c.Then != nil {
			if err := c.Then(ctx, tx, res); err != nil {
				return err
			}
		}
		return record(ctx, tx, res)
	})
}

// payerOf is the viewer, who in a run is the schedule's owner. Work with no viewer counts against the installation.
func payerOf(ctx context.Context) (payer budget.Payer) {
	if viewer := access.From(ctx); viewer != nil {
		payer.UserID = viewer.ID
	}
	return payer
}

func (s *Service) call(ctx context.Context, payer budget.Payer, c Call) (llm.Response, error) {
	leave, err := c.Model.Enter(ctx, gate.Ticket{ID: payer.RunID, Owner: payer.UserID})
	if err != nil {
		return llm.Response{}, err
	}
	defer leave()
	if err := s.Budgets.Check(ctx, payer); err != nil {
		return llm.Response{}, err
	}
	c.Request.Model, c.Request.MaxOutputTokens = c.Model.Model.Name, c.Model.Model.MaxOutputTokens
	if c.OnText == nil {
		c.OnText = func(string) {}
	}
	res, err := c.Model.Client.Complete(ctx, c.Request, c.OnText)
	if err == nil && res.Usage == (llm.Usage{}) {
		res.Usage = estimate(c.Request, res.Message)
	}
	return res, err
}

// estimate stands in for a server that counts no tokens, so that budgets hold there too.
func estimate(req llm.Request, answer llm.Message) llm.Usage {
	const bytesPerToken = 4
	size := func(m llm.Message) int {
		n := len(m.Text)
		for _, call := range m.Calls {
			n += len(call.Name) + len(call.Arguments)
		}
		return n
	}
	sent := len(req.System)
	for _, m := range req.Messages {
		sent += size(m)
	}
	for _, tool := range req.Tools {
		sent += len(tool.Description) + len(tool.Schema)
	}
	return llm.Usage{Input: sent/bytesPerToken + 1, Output: size(answer)/bytesPerToken + 1}
}

func chargeOf(conn *provider.Connection, u llm.Usage) budget.Charge {
	u = llm.Usage{Input: max(u.Input, 0), Output: max(u.Output, 0)}
	return budget.Charge{ModelID: conn.Model.ID, InputTokens: u.Input, OutputTokens: u.Output, Cost: conn.Cost(u)}
}

// judge fails a turn that came with a 200 and still is no answer.
func judge(ctx context.Context, res llm.Response, accept func(context.Context, llm.Message) error) error {
	switch {
	case res.Stop == llm.StopCutOff:
		return target.Fail(AnswerCutOff, "The model's answer was cut off (%s). Raise the model's output cap, or ask for less.", res.Detail)
	case res.Stop == llm.StopRefused:
		return target.Fail(AnswerRefused, "The model refused to answer: %s", llm.Shorten(res.Detail, 1000))
	case res.Stop == llm.StopDone && len(res.Message.Calls) == 0 && strings.TrimSpace(res.Message.Text) == "":
		return target.Fail(EmptyAnswer, "The model answered with no text.")
	case accept != nil:
		return accept(ctx, res.Message)
	}
	return nil
}

// asFailure gives the error of a call its reason code.
func asFailure(conn *provider.Connection, err error) error {
	if spent, ok := errors.AsType[*budget.Spent](err); ok {
		return target.Fail(target.OverBudget, "%v", spent)
	}
	if full, ok := errors.AsType[*gate.Full](err); ok {
		// The gate wakes the run. This time is for when its instance stops first, and
		// grows with the queue so that a long one does not spend itself on looking.
		until := time.Now().Add(min(30*time.Second+time.Duration(full.Queued)*100*time.Millisecond, 10*time.Minute))
		return target.Wait(ProviderBusy, until, "%s is at its limit of calls at once (%d).", conn.Provider.Name, conn.Provider.MaxConcurrentCalls)
	}
	failed, ok := errors.AsType[*llm.Error](err)
	if !ok {
		return err
	}
	code := ProviderError
	if failed.Unreachable || failed.Status == http.StatusUnauthorized || failed.Status == http.StatusForbidden {
		code = target.RunnerUnavailable
	}
	return &target.Failure{
		Code: code, Message: fmt.Sprintf("%s: %v", conn.Provider.Name, failed), Transient: failed.Transient, RetryAfter: failed.RetryAfter,
	}
}

// Clock tells a model when its run is due. It is the same on every attempt, however late.
func Clock(a *target.Attempt) string {
	at := a.Run.ScheduledAt.In(target.Zone(a.Schedule))
	return fmt.Sprintf("It is %s, time zone %s (UTC%s).", at.Format("Monday, 2006-01-02 15:04:05"), at.Location(), at.Format("-07:00"))
}
