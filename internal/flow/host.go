package flow

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"belfry/ent/run"
	"belfry/ent/schedule"
	"belfry/ent/step"
	"belfry/internal/agent/approval"
	"belfry/internal/apperr"
	"belfry/internal/flow/plan"
	"belfry/internal/handler"
	"belfry/internal/llm/inference"
	"belfry/internal/llm/structured"
	"belfry/internal/netguard"
	"belfry/internal/schedule/private"
	"belfry/internal/secret"
	"belfry/internal/source/datasource"
	"belfry/internal/source/sqlread"
	"belfry/internal/source/sqltmpl"
	"belfry/internal/target"
	"belfry/internal/tmpl"
	"belfry/internal/tmpl/markup"
)

const httpLimit = 2 * time.Minute

// host does the steps of one attempt. It implements plan.Host.
type host struct {
	*Service
	attempt *target.Attempt
	trusted bool
	secrets map[string]string
	// unsent names a step that a test run left out.
	unsent atomic.Pointer[string]
}

func entry(call plan.Call) target.Entry {
	return target.Entry{Key: call.ID, Kind: "step", Name: call.Name, Input: call.Input, Acts: acts(call.Action)}
}

func acts(a plan.Action) bool { return a.Script != nil || (a.HTTP != nil && !isGet(a.HTTP)) }

func (h *host) Journal(ctx context.Context, call plan.Call, do func(context.Context) (json.RawMessage, error)) (json.RawMessage, error) {
	return target.Step(ctx, h.attempt, entry(call), do)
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

func (h *host) Act(ctx context.Context, call plan.Call, vars *tmpl.Vars) (json.RawMessage, error) {
	a, action := h.attempt, call.Action
	acting := acts(action)
	if !acting && action.HTTP != nil && call.Shaped() {
		// Its address or its headers could carry private data away.
		var err error
		if acting, err = private.IsPrivate(ctx, a); err != nil {
			return nil, err
		}
	}
	if acting {
		if made, err := h.mayAct(ctx, call, vars); err != nil || !made {
			return json.RawMessage(`{"status":0,"body":"This is a test run, so the step did not act."}`), err
		}
	}
	switch {
	case action.Model != nil:
		return outputOf(h.Agents.Inference.Ask(ctx, a, call.ID+"/model", inference.Question{
			ModelID: action.Model.ModelID, System: inference.Clock(a), Prompt: tmpl.Render(action.Model.Prompt, vars),
		}))
	case action.Agent != nil:
		return outputOf(h.Agents.Work(ctx, a, call.ID+"/agent", action.Agent.AgentID, tmpl.Render(action.Agent.Prompt, vars)))
	case action.SQL != nil:
		return h.query(ctx, action.SQL, vars)
	case action.HTTP != nil:
		return h.request(ctx, call, vars)
	case action.Script != nil:
		printed, err := h.Scripts.RunStep(ctx, a, call.ID, scriptCall(a.Schedule.TargetID, action.Script, func(t string) string { return tmpl.Render(t, vars) }))
		return plan.Parse(markup.WithoutColours(printed)), err
	}
	message := tmpl.Render(action.Approval.Message, vars)
	given, err := h.Agents.Approvals.Ask(ctx, a, call.ID, approval.Request{Title: tmpl.OneLine(message, 150), Detail: message})
	if err != nil {
		return nil, err
	}
	return plan.Encode(map[string]any{"approved": true, "by": given.DecidedBy, "comment": given.Comment}), nil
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
		_, err := h.Agents.Approvals.Ask(ctx, a, call.ID, approval.Request{Title: a.Schedule.Name + " wants to run the step " + call.Name, Detail: tmpl.Shorten(call.Action.Describe(vars), maxShown)})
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

func (h *host) query(ctx context.Context, q *plan.SQL, vars *tmpl.Vars) (json.RawMessage, error) {
	sql, params := sqltmpl.Bind(q.Query, vars)
	result, err := h.Data.QueryInRun(ctx, h.attempt, q.DatabaseID, datasource.Query{SQL: sql, Params: params, MaxRows: sqlread.MaxRows})
	switch {
	case errors.Is(err, datasource.ErrUnreachable):
		return nil, target.Transient(datasource.Unreachable, 0, "%v", err)
	case err != nil:
		return nil, err
	case result.Truncated:
		return nil, apperr.Limit("", "the query gives over %d rows, so later steps would get only a part", len(result.Rows))
	}
	return plan.Table(result.Columns, result.Rows)
}

func isGet(h *plan.HTTP) bool { return http.CanonicalHeaderKey(h.Method) == "Get" }

func (h *host) request(ctx context.Context, call plan.Call, vars *tmpl.Vars) (json.RawMessage, error) {
	limited, cancel := context.WithTimeout(ctx, httpLimit)
	defer cancel()
	spec := call.Action.HTTP
	if slices.ContainsFunc(spec.Headers, func(header plan.Header) bool { return header.Secret }) {
		if err := private.UseSecrets(ctx, h.attempt, h.attempt.Schedule.TargetID, "The secret headers"); err != nil {
			return nil, err
		}
	}
	request, err := spec.Request(limited, vars, func(name string) string { return h.secrets[headerKey(call.Step, name)] })
	if err != nil {
		return nil, err
	}
	// A step's own key wins, since a receiver may refuse two.
	if request.Header.Get("Idempotency-Key") == "" {
		request.Header["idempotency-key"] = []string{target.Key(h.attempt.Run) + "/" + call.ID} // spelled as in handler.HTTP
	}
	// The transport follows no redirect, which could take a secret header elsewhere.
	res, err := netguard.Client(h.AllowPrivate || (h.trusted && spec.Origin() != "")).Transport.RoundTrip(request)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), handler.ConnectionFailure(request.URL.Host, err))
	}
	defer func() { _ = res.Body.Close() }()
	read, err := io.ReadAll(io.LimitReader(res.Body, plan.MaxOutput+1))
	body := string(read)
	for _, header := range spec.Headers {
		body = secret.Hide(body, h.secrets[headerKey(call.Step, header.Name)])
	}
	if res.StatusCode/100 != 2 {
		return nil, handler.StatusFailure(request.URL.Host, res, body)
	} else if err != nil {
		return nil, cmp.Or(ctx.Err(), handler.ConnectionFailure(request.URL.Host, err))
	}
	// Trimmed or masked, the start of a longer answer could pass for the whole.
	if len(read) > plan.MaxOutput {
		return nil, apperr.Limit("", "the answer is over the limit of %d bytes", plan.MaxOutput)
	}
	return plan.Encode(map[string]any{"status": res.StatusCode, "body": plan.Parse(body)}), nil
}
