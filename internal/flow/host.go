package flow

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/samber/lo"
	"github.com/tidwall/gjson"

	entattachment "belfry/ent/attachment"
	"belfry/ent/run"
	"belfry/ent/schedule"
	"belfry/ent/step"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/approval"
	"belfry/internal/chart"
	"belfry/internal/db"
	"belfry/internal/figure"
	"belfry/internal/flow/plan"
	"belfry/internal/i18n"
	"belfry/internal/llm/inference"
	"belfry/internal/llm/structured"
	"belfry/internal/markup"
	"belfry/internal/plainjson"
	"belfry/internal/private"
	"belfry/internal/source/datasource"
	"belfry/internal/source/sqlread"
	"belfry/internal/target"
	"belfry/internal/tmpl"
)

// host does the steps of one attempt. It implements plan.Host.
type host struct {
	*Service
	attempt *target.Attempt
	trusted bool
	sealed  []byte
	graph   *plan.Plan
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

func acts(a plan.Action) bool { return a.Script != nil || (a.HTTP != nil && !isGet(a.HTTP)) }

func (h *host) Journal(ctx context.Context, call plan.Call, do func(context.Context) (json.RawMessage, error)) (json.RawMessage, error) {
	worked := false
	output, err := target.Step(ctx, h.attempt, entry(call), func(ctx context.Context) (json.RawMessage, error) {
		output, err := do(ctx)
		if worked = true; err == nil && call.Action.Agent != nil {
			err = h.recallFigures(ctx, call)
		}
		return output, err
	})
	switch action := call.Action; {
	case err != nil:
	case call.ContinueOnError && plan.Failed(output):
		h.passedOver.Store(&api.RunReason{Code: StepFailed, Message: i18n.Say("Step %s: %s", call.Name, h.failureOf(call, output))})
	case action.SQL != nil:
		h.attempt.Ledger.Saw(datasource.Evidence(call.ID, call.Name, action.SQL.Query, string(output)))
	case action.HTTP != nil || action.Script != nil:
		h.attempt.Ledger.Saw(figure.Source{Key: call.ID, Name: call.Name, Text: gjson.ParseBytes(output).String()})
	case action.Model != nil:
		// An answer that the journal gave is traced too.
		h.attempt.Ledger.Told(action.Model.Prompt)
		h.attempt.Trace(ctx, call.ID+"/model", gjson.ParseBytes(output).String())
	case action.Agent != nil && !worked:
		err = h.recallFigures(ctx, call)
	}
	return output, err
}

// recallFigures journals the figures of an agent's step, whose evidence a later attempt does not read again, or takes them from the journal.
func (h *host) recallFigures(ctx context.Context, call plan.Call) error {
	key := call.ID + "/agent"
	figures, err := target.Step(ctx, h.attempt, target.Entry{Key: key + "/figures", Kind: "figures", Name: "Figures", Free: true, Input: call.Input},
		func(context.Context) ([]*figure.Figure, error) { return h.attempt.Ledger.Kept(key), nil })
	h.attempt.Ledger.Keep(key, figures)
	return err
}

// Bearable leaves out what parks or loses the run, and what a person or a guard has refused.
func (h *host) Bearable(err error) bool {
	f, known := errors.AsType[*target.Failure](err)
	return apperr.As(err) != nil || known && !slices.Contains([]string{approval.Rejected, approval.Expired, private.Refused, target.DatabaseUnavailable}, f.Code)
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
		if err := h.refuseMasks(ctx, call.Node, vars); err != nil {
			return nil, err
		}
	}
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
	case action.Chart != nil:
		return h.draw(ctx, call, vars)
	case action.Model != nil:
		a.Ledger.Told(action.Model.Prompt)
		return outputOf(h.Agents.Inference.Ask(ctx, a, call.ID+"/model", inference.Question{
			ModelID: action.Model.ModelID, Traced: true, System: inference.Clock(a), Prompt: tmpl.Render(action.Model.Prompt, vars),
		}))
	case action.Agent != nil:
		a.Ledger.Told(action.Agent.Prompt)
		return outputOf(h.Agents.Work(ctx, a, call.ID+"/agent", action.Agent.AgentID, tmpl.Render(action.Agent.Prompt, vars)))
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

func isGet(h *plan.HTTP) bool { return http.CanonicalHeaderKey(h.Method) == "Get" }

func (h *host) request(ctx context.Context, call plan.Call, vars *tmpl.Vars) (json.RawMessage, error) {
	masker, err := h.maskerFor(ctx, call.Node)
	if err != nil {
		return nil, err
	}
	answer, err := h.Exchange(ctx, h.attempt, Exchange{
		Earlier: masker,
		Step:    call.Step, Vars: vars, HolderID: h.attempt.Schedule.TargetID, Sealed: h.sealed, Trusted: h.trusted, Limit: plan.MaxOutput,
		Prepare: func(request *http.Request) {
			// A step's own key wins, since a receiver may refuse two.
			if request.Header.Get("Idempotency-Key") == "" {
				request.Header["idempotency-key"] = []string{target.Key(h.attempt.Run) + "/" + call.ID} // spelled as in handler.HTTP
			}
		},
	})
	if err != nil {
		return nil, err
	}
	if answer.Masked {
		h.attempt.Note(maskedEntry(call.Key))
	}
	return plainjson.Encode(map[string]any{"status": answer.Status, "body": plan.Parse(answer.Body)}), nil
}

func (h *host) runScript(ctx context.Context, call plan.Call, vars *tmpl.Vars) (json.RawMessage, error) {
	masker, err := h.maskerFor(ctx, call.Node)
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

// draw attaches the chart of an SQL step's rows. With no rows there is none.
func (h *host) draw(ctx context.Context, call plan.Call, vars *tmpl.Vars) (json.RawMessage, error) {
	spec := call.Action.Chart
	title, found := tmpl.OneLine(tmpl.Render(spec.Title, vars), 200), gjson.Parse(vars.Lookup("steps."+spec.Step).JSON)
	all := texts(found.Get("columns"))
	drawn := lo.CoalesceSliceOrEmpty(lo.Map(spec.Columns, func(name string, _ int) int { return slices.Index(all, strings.ToLower(name)) }), lo.Range(len(all)))
	if at := slices.Index(drawn, -1); at >= 0 {
		return nil, apperr.Invalid("", "its query has no column %s", spec.Columns[at])
	}
	rows := lo.Map(found.Get("rows").Array(), func(row gjson.Result, _ int) []any {
		cells := row.Get("@values").Array()
		return lo.Map(drawn, func(at, _ int) any { return tmpl.Value{JSON: lo.NthOrEmpty(cells, at).Raw}.Native() })
	})
	if len(rows) == 0 {
		return plainjson.Encode(cmp.Or(title, call.Key)), nil
	}
	png, err := chart.Render(chart.Spec{Kind: spec.Kind, Title: title, Language: target.Language(h.attempt.Schedule)}, lo.Map(drawn, func(at, _ int) string { return found.Get("columns").Array()[at].Str }), rows)
	if err != nil {
		return nil, apperr.Invalid("", "%v", err)
	}
	return plainjson.Encode(cmp.Or(title, call.Key)), h.attempt.Write(ctx, func(ctx context.Context, tx *db.Tx) error {
		_, err := h.attempt.Attach(ctx, tx, target.File{Kind: entattachment.KindCHART, Name: fmt.Sprintf("step-%.4x.png", sha256.Sum256([]byte(call.Name))), Title: title, MediaType: "image/png", Content: png})
		return err
	})
}

// texts returns the strings of a list, in lower case.
func texts(list gjson.Result) []string {
	return lo.Map(list.Array(), func(item gjson.Result, _ int) string { return strings.ToLower(item.Str) })
}
