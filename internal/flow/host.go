package flow

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tidwall/gjson"

	"belfry/ent/run"
	"belfry/ent/schedule"
	"belfry/ent/step"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/approval"
	"belfry/internal/figure"
	"belfry/internal/flow/plan"
	"belfry/internal/httpcall"
	"belfry/internal/i18n"
	"belfry/internal/llm/inference"
	"belfry/internal/llm/structured"
	"belfry/internal/markup"
	"belfry/internal/plainjson"
	"belfry/internal/private"
	"belfry/internal/secret"
	"belfry/internal/source/datasource"
	"belfry/internal/source/sqlread"
	"belfry/internal/target"
	"belfry/internal/tmpl"
)

// host does the steps of one attempt. It implements plan.Host.
type host struct {
	*Service
	attempt *target.Attempt
	graph   *plan.Plan
	// trusted says that an admin saved the steps.
	trusted bool
	headers secret.Set
	secrets *runSecrets
	// passedOver names a step that failed, and after which the flow went on.
	passedOver atomic.Pointer[api.RunReason]
	// failures has the i18n.Text of the latest error of each call that may be passed over, by its id.
	failures sync.Map
	// unsent names a step that a test run left out.
	unsent atomic.Pointer[string]
}

func entry(call plan.Call) target.Entry {
	return target.Entry{Key: call.ID, Kind: "step", Name: call.Name, Input: call.Input, Acts: acts(call.Action)}
}

// acts reports whether a step may change something outside Belfry.
func acts(a plan.Action) bool { return a.Script != nil || (a.HTTP != nil && !a.HTTP.OnlyReads()) }

func (h *host) Journal(ctx context.Context, call plan.Call, do func(context.Context) (json.RawMessage, error)) (json.RawMessage, error) {
	worked := false
	output, err := target.Step(ctx, h.attempt, entry(call), func(ctx context.Context) (json.RawMessage, error) {
		output, err := do(ctx)
		worked = true
		if err == nil && (call.Action.Agent != nil || len(h.attempt.Ledger.Kept(figuresKey(call))) > 0) {
			err = h.recallFigures(ctx, call, output)
		}
		if err == nil && call.Action.Agent != nil {
			_, err = h.evidenceOf(ctx, call)
		}
		return output, err
	})
	if err != nil {
		return output, err
	}
	// The ledger learns what the step read or wrote, whether it ran now or in an earlier attempt.
	switch action := call.Action; {
	case call.ContinueOnError && plan.Failed(output):
		h.passedOver.Store(&api.RunReason{Code: StepFailed, Message: i18n.Say("Step %s: %s", call.Name, h.failureOf(call, output))})
	case action.SQL != nil:
		h.attempt.Ledger.Saw(datasource.Evidence(call.ID, call.Name, action.SQL.Query, string(output), call.Vars))
	case action.HTTP != nil || action.Script != nil:
		h.attempt.Ledger.Saw(figure.Source{Key: call.ID, Name: call.Name, Text: gjson.ParseBytes(output).String()})
	case action.Model != nil && !worked:
		err = h.recallFigures(ctx, call, output)
	case action.Agent != nil && !worked:
		err = h.recallAgent(ctx, call)
	}
	return output, err
}

// unbearable are the codes of failures that end a flow whatever its step says: a person or a guard has refused, or the database is gone.
var unbearable = []string{approval.Rejected, approval.Expired, private.Refused, target.DatabaseUnavailable}

func (*host) Bearable(err error) bool { return bearable(err) }

// bearable is false for the unbearable codes, and for an error that parks the run or means that it was lost.
func bearable(err error) bool {
	if apperr.As(err) != nil {
		return true
	}
	f, known := errors.AsType[*target.Failure](err)
	return known && !slices.Contains(unbearable, f.Code)
}

func (h *host) Skip(ctx context.Context, call plan.Call) error {
	return h.attempt.Mark(ctx, entry(call), step.StatusSKIPPED, "")
}

func (*host) Severity(err error) plan.Severity {
	if _, ok := errors.AsType[*target.Waiting](err); ok {
		return plan.Waiting
	}
	if f, ok := errors.AsType[*target.Failure](err); ok && f.Transient {
		return plan.Passing
	}
	return plan.Final
}

// failureOf says why a step was passed over. Its output has that only in English, for later steps to read,
// which is all that is left of a failure in an earlier attempt.
func (h *host) failureOf(call plan.Call, output json.RawMessage) i18n.Text {
	if failure, ok := h.failures.Load(call.ID); ok {
		return failure.(i18n.Text)
	}
	return i18n.Plain(gjson.GetBytes(output, "error").Str)
}

func (h *host) Act(ctx context.Context, call plan.Call, vars *tmpl.Vars) (json.RawMessage, error) {
	output, err := h.act(ctx, call, vars)
	if err != nil && call.ContinueOnError {
		h.failures.Store(call.ID, i18n.Of(err))
	}
	return output, err
}

func (h *host) act(ctx context.Context, call plan.Call, vars *tmpl.Vars) (json.RawMessage, error) {
	a, action := h.attempt, call.Action
	if action.HTTP != nil || action.Script != nil || action.SQL != nil {
		if err := refuseMasks(ctx, h.graph, call.Node, vars, h.wasMasked); err != nil {
			return nil, err
		}
	}
	acting := acts(action)
	if !acting && action.HTTP != nil && call.Shaped() {
		// Its address or its headers could carry private data away.
		var err error
		acting, err = private.IsPrivate(ctx, a)
		if err != nil {
			return nil, err
		}
	}
	if acting {
		allowed, err := h.mayAct(ctx, call, vars)
		if err != nil || !allowed {
			return json.RawMessage(`{"status":0,"body":"This is a test run, so the step did not act."}`), err
		}
	}
	switch {
	case action.Chart != nil:
		return h.draw(ctx, call, vars)
	case action.Model != nil:
		a.Ledger.Told(action.Model.Prompt)
		return outputOf(h.Agents.Inference.Ask(ctx, a, figuresKey(call), inference.Question{
			ModelID: action.Model.ModelID, Prompt: tmpl.Render(action.Model.Prompt, vars), Traced: true, Shown: h.shownTo(call, vars),
		}))
	case action.Agent != nil:
		a.Ledger.Told(action.Agent.Prompt)
		return outputOf(h.Agents.Work(ctx, a, figuresKey(call), action.Agent.AgentID, tmpl.Render(action.Agent.Prompt, vars)))
	case action.SQL != nil:
		return h.Query(ctx, a, action.SQL, vars, datasource.Query{MaxRows: sqlread.MaxRows, Place: call.Place, Key: call.Name, Title: call.Name})
	case action.HTTP != nil:
		return h.request(ctx, call, vars)
	case action.Script != nil:
		return h.runScript(ctx, call, vars)
	}
	message := tmpl.Render(action.Approval.Message, vars)
	given, err := h.Agents.Approvals.Ask(ctx, a, call.ID, approval.Request{Title: i18n.Plain(tmpl.OneLine(message, 150)), Detail: message})
	if err != nil {
		return nil, err
	}
	return plainjson.Encode(map[string]any{"approved": true, "by": given.DecidedBy, "comment": given.Comment}), nil
}

// mayAct applies the schedule's autonomy to a step that changes something. It is false in a test run.
func (h *host) mayAct(ctx context.Context, call plan.Call, vars *tmpl.Vars) (bool, error) {
	switch a := h.attempt; {
	case a.Run.Origin == run.OriginTEST:
		h.unsent.Store(&call.Key)
		return false, nil
	case a.Schedule.Autonomy == schedule.AutonomyREAD_ONLY && !acts(call.Action):
		return false, apperr.Invalid("", "its request could carry private data away, and the schedule may only read")
	case a.Schedule.Autonomy == schedule.AutonomyREAD_ONLY:
		return false, apperr.Invalid("", "it acts, and the schedule may only read")
	case a.Schedule.Autonomy == schedule.AutonomyASK:
		title := i18n.Say("%s wants to run the step %s", a.Schedule.Name, call.Name)
		_, err := h.Agents.Approvals.Ask(ctx, a, call.ID, approval.Request{Title: title, Detail: tmpl.Shorten(call.Action.Describe(vars), maxShown)})
		return true, err
	}
	return true, nil
}

func outputOf(answer inference.Answer, err error) (json.RawMessage, error) {
	if answer.Data != nil {
		return answer.Data, err
	}
	if inner := plan.Parse(structured.Unfence(answer.Text)); inner[0] != '"' {
		return inner, err
	}
	return plan.Parse(answer.Text), err
}

func (h *host) request(ctx context.Context, call plan.Call, vars *tmpl.Vars) (json.RawMessage, error) {
	masker, err := h.secrets.maskerFor(ctx, call.Node)
	if err != nil {
		return nil, err
	}
	request := httpcall.Call{
		Request:  call.Action.HTTP,
		Vars:     vars,
		Attempt:  h.attempt,
		HolderID: h.attempt.Schedule.TargetID,
		Secrets:  h.headers,
		Step:     call.Key,
		Trusted:  h.trusted,
		AlsoHide: masker,
	}
	answer, err := h.Calls.Fetch(ctx, request, plan.MaxOutput, func(out *httpcall.Outgoing) {
		out.SetIdempotencyKey(target.Key(h.attempt.Run) + "/" + call.ID)
		h.secrets.noteSent(call.Node, out.Named)
	})
	if err != nil {
		return nil, err
	}
	if answer.Masked {
		h.attempt.Note(maskedEntry(call.Key))
	}
	return answerOutput(answer.Status, answer.Body), nil
}

// answerOutput is the output of an HTTP step.
func answerOutput(status int, body string) json.RawMessage {
	return plainjson.Encode(map[string]any{"status": status, "body": plan.Parse(body)})
}

func (h *host) runScript(ctx context.Context, call plan.Call, vars *tmpl.Vars) (json.RawMessage, error) {
	masker, err := h.secrets.maskerFor(ctx, call.Node)
	if err != nil {
		return nil, err
	}
	render := func(template string) string { return tmpl.Render(template, vars) }
	printed, err := h.Scripts.RunStep(ctx, h.attempt, call.ID, scriptCall(h.attempt.Schedule.TargetID, call.Action.Script, render))
	if err != nil {
		return nil, hideIn(err, masker)
	}
	hidden := masker.Hide(printed.Text)
	if printed.Masked || hidden != printed.Text {
		h.attempt.Note(maskedEntry(call.Key))
	}
	return plan.Parse(markup.WithoutColours(hidden)), nil
}
