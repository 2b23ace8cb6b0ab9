package inference

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"belfry/ent/model"
	"belfry/internal/apperr"
	"belfry/internal/figure"
	"belfry/internal/llm"
	"belfry/internal/llm/budget"
	"belfry/internal/llm/provider"
	"belfry/internal/llm/provider/gate"
	"belfry/internal/target"
)

// Question is a prompt that needs no tools.
type Question struct {
	ModelID, System, Prompt string
	// Schema, when set, is the JSON Schema that the answer must fit. The model gets one try at repair.
	Schema json.RawMessage
	// Purpose names the call in a run's timeline; by default the model does.
	Purpose string
	// Traced makes Ask check that the answer's figures have a source.
	Traced bool
	// Shown are the results that the prompt shows. The model of a traced question is told to cite them.
	Shown []*figure.Source
}

// Answer is what a model or an agent arrived at.
type Answer struct {
	Text string
	// Data is the answer's JSON, when there was a schema.
	Data json.RawMessage
	// NothingToReport says that an agent ended with no answer, on purpose.
	NothingToReport bool
	// Cost is set by AskNow.
	Cost float64
}

// Ask asks a question within a run. Its steps are journaled under key. It fails or waits with the errors of package target.
func (s *Service) Ask(ctx context.Context, a *target.Attempt, key string, q Question) (Answer, error) {
	conn, err := s.Connect(ctx, q.ModelID)
	if err != nil {
		return Answer{}, err
	}
	q.System = Paragraphs(q.System, Clock(a))
	under := func(ctx context.Context, prefix string) (Answer, error) {
		return ask(q, conn, provider.Effort(conn.Model, a.Schedule.Effort), func(c Call) (llm.Response, error) {
			c.Key = prefix + "/" + c.Key
			return s.Complete(ctx, a, c)
		})
	}
	if !q.Traced || !a.ChecksFigures() {
		return under(ctx, key)
	}
	cited, instruction := Citable(ctx, q.Shown)
	q.System = Paragraphs(q.System, instruction)
	answer, err := under(ctx, key)
	if err != nil {
		return answer, err
	}
	if doubted := a.Trace(ctx, key, answer.Text, cited); len(doubted) > 0 && a.Mends() {
		q.Prompt = Paragraphs(q.Prompt, "# Your first answer", answer.Text, target.Mend(doubted))
		first := target.Draft{Text: a.Ledger.Strip(ctx, answer.Text, cited...), Figures: a.Ledger.Kept(key)}
		limited, cancel := target.TimeToMend(ctx)
		defer cancel()
		// If it cannot be mended, the first answer stands, with its marks.
		mended, err := under(limited, key+"/mend")
		if tookTooLong := limited.Err() != nil && ctx.Err() == nil; err != nil && !tookTooLong && !a.EndsRun(err) {
			return answer, err
		}
		second := target.Draft{Text: mended.Text, Figures: a.Figures(ctx, mended.Text, cited)}.WithoutPreamble(first)
		if err == nil && !second.Loses(first) {
			answer = mended
			answer.Text = second.Text
			a.Ledger.Keep(key, second.Figures)
		}
	}
	answer.Text = a.Ledger.Strip(ctx, answer.Text, cited...)
	return answer, nil
}

// Citable names the results that a prompt shows, and words the instruction to cite them. That is empty if none has rows.
func Citable(ctx context.Context, shown []*figure.Source) (cited figure.Results, instruction string) {
	var lines []string
	for _, source := range shown {
		if outline := cited.Add(ctx, source); outline != "" {
			lines = append(lines, fmt.Sprintf("- %s: %s", source.Name, outline))
		}
	}
	if len(lines) == 0 {
		return cited, ""
	}
	return cited, figure.Instruction + "\n\nThe results are:\n" + strings.Join(lines, "\n")
}

// Embed returns a vector for each text, with the viewer's rights and budget. It fails with the errors of package apperr.
func (s *Service) Embed(ctx context.Context, modelID string, texts []string) ([][]float32, error) {
	payer := payerOf(ctx)
	conn, err := s.Providers.Connect(ctx, modelID, model.KindEMBEDDING)
	if err != nil || len(texts) == 0 {
		return nil, err
	}
	leave, err := conn.Gate.Enter(ctx, gate.Ticket{})
	if err != nil {
		return nil, err
	}
	defer leave()
	sent := len(strings.Join(texts, ""))
	hold, err := s.Budgets.Reserve(ctx, payer, budget.Call{Model: conn.Model, Bytes: sent})
	if err != nil {
		return nil, asRefusal(conn, err)
	}
	vectors, usage, err := conn.Client.Embed(ctx, conn.Model.Name, texts)
	if usage.Input == 0 && !turnedAway(err) {
		usage = estimate(sent, 0)
	}
	if payErr := s.pay(ctx, payer, bill{hold, budget.ChargeOf(conn.Model, usage.Input, 0)}); payErr != nil {
		return nil, payErr
	}
	return vectors, asRefusal(conn, err)
}

// asRefusal turns the error of a call outside a run into an error for the API.
func asRefusal(conn *provider.Connection, err error) error {
	failure, ok := errors.AsType[*target.Failure](asFailure(conn, err))
	switch {
	case !ok:
		return err
	case failure.Code == target.OverBudget:
		return apperr.Limit("", "%s", failure.Message)
	}
	return apperr.Conflict("%s", failure.Message)
}

func ask(q Question, conn *provider.Connection, effort llm.Effort, complete func(Call) (llm.Response, error)) (Answer, error) {
	output, err := NewOutput(q.Schema)
	if err != nil {
		return Answer{}, err
	}
	call := Call{Key: "answer", Name: q.Purpose, Model: conn, Request: llm.Request{
		System:   Paragraphs(q.System, output.Instruction()),
		Messages: []llm.Message{{Role: llm.RoleUser, Text: q.Prompt}},
		Schema:   q.Schema,
		Effort:   effort,
	}}
	call.Accept = func(_ context.Context, m llm.Message) error {
		if len(m.Calls) > 0 || m.Text == "" {
			return target.Fail(EmptyAnswer, "The model stopped without an answer.")
		}
		return nil
	}
	res, err := complete(call)
	if err != nil {
		return Answer{}, err
	}
	answer, fault := output.Read(res.Message.Text)
	if fault == nil {
		return answer, nil
	}
	call.Key = "repair"
	call.Accept = output.Accept
	call.Request.Messages = append(call.Request.Messages, res.Message, llm.Message{Role: llm.RoleUser, Text: Repair(fault)})
	res, err = complete(call)
	if err != nil {
		return Answer{}, err
	}
	return output.Read(res.Message.Text)
}

// Paragraphs joins the parts that are not empty.
func Paragraphs(parts ...string) string {
	var kept []string
	for _, part := range parts {
		part = strings.TrimSpace(part)
		if part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, "\n\n")
}
