package inference

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"belfry/ent/model"
	"belfry/internal/apperr"
	"belfry/internal/i18n"
	"belfry/internal/llm"
	"belfry/internal/llm/budget"
	"belfry/internal/llm/provider"
	"belfry/internal/llm/provider/gate"
	"belfry/internal/llm/structured"
	"belfry/internal/target"
	"belfry/internal/tmpl"
)

// Question is a prompt that needs no tools.
type Question struct {
	ModelID, System, Prompt string
	// Schema, when set, is the JSON Schema that the answer must fit. The model gets one try at repair.
	Schema json.RawMessage
	// Purpose names the call in a run's timeline; by default the model does.
	Purpose string
	// Traced has the figures of the answer traced, within a run.
	Traced bool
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

// Ask puts a question within a run. Its steps are journaled under key, and its errors are package target's.
func (s *Service) Ask(ctx context.Context, a *target.Attempt, key string, q Question) (Answer, error) {
	conn, err := s.Connect(ctx, q.ModelID)
	if err != nil {
		return Answer{}, err
	}
	q.System = Paragraphs(q.System, Clock(a))
	under := func(prefix string) (Answer, error) {
		return ask(q, conn, provider.Effort(conn.Model, a.Schedule.Effort), func(c Call) (llm.Response, error) {
			c.Key = prefix + "/" + c.Key
			return s.Complete(ctx, a, c)
		})
	}
	answer, err := under(key)
	if err != nil || !q.Traced {
		return answer, err
	}
	if untraced := a.Trace(ctx, key, answer.Text); len(untraced) > 0 && a.Mends() {
		q.Prompt = Paragraphs(q.Prompt, "# Your first answer", answer.Text, target.Mend(untraced))
		answer, err = under(key + "/mend")
		a.Trace(ctx, key, answer.Text)
	}
	return answer, err
}

// AskNow puts a question outside any run, with the viewer's rights and budget. Its errors are apperr's.
func (s *Service) AskNow(ctx context.Context, q Question) (Answer, error) {
	payer := payerOf(ctx)
	conn, err := s.Providers.Connect(ctx, q.ModelID, model.KindCHAT)
	if err != nil {
		return Answer{}, err
	}
	cost := 0.0
	answer, err := ask(q, conn, provider.Effort(conn.Model), func(c Call) (llm.Response, error) {
		leave, err := conn.Gate.Enter(ctx, gate.Ticket{Owner: payer.UserID})
		if err != nil {
			return llm.Response{}, err
		}
		defer leave()
		res, owed, err := s.call(ctx, payer, c)
		cost += owed.charge.Cost
		return res, cmp.Or(s.pay(ctx, payer, owed), err, judge(ctx, res, c))
	})
	answer.Cost = cost
	return answer, asRefusal(conn, err)
}

// Embed returns a vector for each text, with the viewer's rights and budget. Its errors are apperr's.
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
	return vectors, cmp.Or(s.pay(ctx, payer, bill{hold, budget.ChargeOf(conn.Model, usage.Input, 0)}), asRefusal(conn, err))
}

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
	call.Key, call.Accept = "repair", output.Accept
	call.Request.Messages = append(call.Request.Messages, res.Message, llm.Message{Role: llm.RoleUser, Text: Repair(fault)})
	if res, err = complete(call); err != nil {
		return Answer{}, err
	}
	return output.Read(res.Message.Text)
}

// Paragraphs joins the parts that are not empty.
func Paragraphs(parts ...string) string {
	var kept []string
	for _, part := range parts {
		if part = strings.TrimSpace(part); part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, "\n\n")
}

// Output is the form that an answer must have: free text, or JSON that fits a schema.
type Output struct {
	source json.RawMessage
	schema *structured.Schema
}

// NewOutput takes a stored JSON Schema, or nil for free text.
func NewOutput(schema json.RawMessage) (Output, error) {
	if len(schema) == 0 || string(schema) == "null" {
		return Output{}, nil
	}
	compiled, err := structured.Compile("outputSchema", schema)
	if err != nil {
		return Output{}, target.Fail(target.InvalidConfig, "%v", err)
	}
	return Output{source: schema, schema: compiled}, nil
}

// Instruction is the part of a system prompt that asks for the form. Providers enforce only part of a schema.
func (o Output) Instruction() string {
	if o.schema == nil {
		return ""
	}
	return "Your final answer is one JSON value and nothing else. It must fit this JSON Schema:\n" + string(o.source)
}

// Read returns the answer in text, or what is wrong with it.
func (o Output) Read(text string) (answer Answer, fault error) {
	answer.Text = text
	if o.schema != nil {
		answer.Data, fault = o.schema.Parse(text)
	}
	return answer, fault
}

// Accept fails the run over an answer of the wrong form.
func (o Output) Accept(_ context.Context, m llm.Message) error {
	if _, fault := o.Read(m.Text); fault != nil {
		misfit := i18n.Of(fault).Map(func(text string) string { return tmpl.Shorten(text, 1000) })
		return target.Fail(InvalidOutput, "The answer does not fit the output schema, even after a repair: %s.", misfit)
	}
	return nil
}

// Repair is the message that sends an answer back over its form.
func Repair(fault error) string {
	return fmt.Sprintf("That answer does not fit the JSON Schema: %v. Give the whole answer again, as JSON alone.", fault)
}
