package flow

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/samber/lo"
	"github.com/tidwall/gjson"

	"belfry/ent"
	"belfry/ent/database"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/flow/plan"
	"belfry/internal/httpcall"
	"belfry/internal/i18n"
	"belfry/internal/llm/inference"
	"belfry/internal/plainjson"
	"belfry/internal/private"
	"belfry/internal/secret"
	"belfry/internal/source/datasource"
	"belfry/internal/source/sqlread"
	"belfry/internal/tmpl"
	"belfry/internal/trigger"
)

const (
	// itemsInTry keeps a for-each step from making hundreds of calls while someone waits.
	itemsInTry = 3
	tryTimeout = 3 * time.Minute
)

// errLeftOut holds up a step that a try does not do, and so the steps after it.
var errLeftOut = errors.New("the step is left out")

// Try works steps as the viewer, with no schedule. It stores nothing, and does only the steps that change nothing.
func (s *Service) Try(ctx context.Context, in api.TryFlowInput, language string) (*api.FlowTrial, error) {
	if _, err := trigger.Zone(in.TimeZone); err != nil {
		return nil, apperr.Invalid("timeZone", "is not an IANA zone")
	}
	h, err := s.newTryHost(ctx, in)
	if err != nil {
		return nil, err
	}
	h.schedule = &ent.Schedule{Language: entschedule.Language(language), Trigger: plainjson.Encode(trigger.Spec{TimeZone: in.TimeZone})}
	vars := s.viewersVars(ctx, h.schedule, &ent.Run{ScheduledAt: time.Now(), Parameters: in.Parameters})

	limited, cancel := context.WithTimeout(ctx, tryTimeout)
	defer cancel()
	made, err := h.graph.Run(limited, h, *vars)

	trial := &api.FlowTrial{}
	for _, node := range h.graph.Nodes {
		trial.Steps = append(trial.Steps, h.steps[node.Key])
	}
	switch {
	case err == nil:
		trial.Result = api.NilIfZero(made.Text)
	case limited.Err() != nil:
		trial.Problem = new(i18n.Say("The try was stopped after %s.", tryTimeout))
	case !errors.Is(err, errLeftOut):
		trial.Problem = problemOf(err)
	}
	return trial, ctx.Err()
}

// tryHost is the plan.Host of a try in the editor.
type tryHost struct {
	*Service
	graph *plan.Plan
	// schedule is stored nowhere. It has the try's zone and language.
	schedule *ent.Schedule
	// flowID is empty unless the viewer manages the stored flow.
	flowID       string
	trusted      bool
	readsPrivate bool
	headers      secret.Set
	secrets      *runSecrets

	mu    sync.Mutex
	steps map[string]*api.FlowStepTrial
	// masked has the keys of the steps in whose output a secret was hidden.
	masked map[string]bool
}

// newTryHost checks the steps as saving them would.
func (s *Service) newTryHost(ctx context.Context, in api.TryFlowInput) (*tryHost, error) {
	viewer, err := access.Creator(ctx, ent.TypeFlow)
	if err != nil {
		return nil, err
	}
	old, err := db.OrNil(s.DB.Read.Flow.Get(ctx, db.Clean(api.Or(in.FlowID, ""))))
	if err != nil {
		return nil, err
	}
	// Only its owner or an admin may try a flow with the stored secrets.
	if old == nil || !access.Manages(ctx, old.OwnerID) {
		old = &ent.Flow{OwnerID: viewer.ID}
	}
	edit := api.UpdateFlowInput{Steps: append([]*api.FlowStepInput{}, in.Steps...), Result: new(api.Or(in.Result, ""))}
	def, headers, err := s.checkSteps(ctx, s.DB.Read, old, edit)
	if err != nil {
		return nil, err
	}
	// Someone is waiting, and can try again.
	for i := range def.Steps {
		def.Steps[i].Retries = 0
	}
	graph, err := plan.Compile(def.Definition)
	if err != nil {
		return nil, err
	}

	h := &tryHost{
		Service: s, graph: graph, flowID: old.ID, trusted: def.Trusted, headers: headers,
		secrets: newRunSecrets(graph, headers, s.Variables.Current, withoutScripts),
		steps:   map[string]*api.FlowStepTrial{}, masked: map[string]bool{},
	}
	var databaseIDs []string
	for _, node := range graph.Nodes {
		h.steps[node.Key] = &api.FlowStepTrial{Key: node.Key, Status: api.FlowStepStatusPending}
		if node.Action.SQL != nil {
			databaseIDs = append(databaseIDs, node.Action.SQL.DatabaseID)
		}
	}
	h.readsPrivate, err = s.DB.Read.Database.Query().Where(database.IDIn(databaseIDs...), database.Private(true)).Exist(ctx)
	return h, err
}

// withoutScripts gives no secrets, since a try runs no script.
func withoutScripts(context.Context, []string) ([]string, error) { return nil, nil }

// note changes what is shown of a step.
func (h *tryHost) note(call plan.Call, change func(step *api.FlowStepTrial)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	change(h.steps[call.Key])
}

// raise gives a step a state, unless another of its items has a graver one.
func raise(step *api.FlowStepTrial, status api.FlowStepStatus) {
	if slices.Index(gravity, status) > slices.Index(gravity, step.Status) {
		step.Status = status
	}
}

func (h *tryHost) Journal(ctx context.Context, call plan.Call, do func(context.Context) (json.RawMessage, error)) (json.RawMessage, error) {
	output, err := do(ctx)
	if err == nil && call.Action.ForEach != nil {
		output = h.firstItems(call, output)
	}
	h.note(call, func(step *api.FlowStepTrial) {
		switch {
		case errors.Is(err, errLeftOut):
			raise(step, api.FlowStepStatusSkipped)
		case err != nil:
			raise(step, api.FlowStepStatusFailed)
			step.Message = problemOf(err)
		case call.ContinueOnError && plan.Failed(output):
			raise(step, api.FlowStepStatusFailed)
			step.Message = new(i18n.Plain(gjson.GetBytes(output, "error").Str))
		default:
			raise(step, api.FlowStepStatusCompleted)
			step.Output = new(tmpl.Shorten(plan.Readable(call.Action.Kind(), output), maxShown))
			step.Fields = fieldsOf(call.Node, output)
		}
	})
	return output, err
}

func (h *tryHost) firstItems(call plan.Call, list json.RawMessage) json.RawMessage {
	items := gjson.ParseBytes(list).Array()
	if len(items) <= itemsInTry {
		return list
	}
	h.note(call, func(step *api.FlowStepTrial) {
		step.Message = new(i18n.Say("A try takes only the first %d of its %d items.", itemsInTry, len(items)))
	})
	return plainjson.Encode(lo.Map(items[:itemsInTry], func(item gjson.Result, _ int) json.RawMessage { return json.RawMessage(item.Raw) }))
}

func (h *tryHost) Skip(_ context.Context, call plan.Call) error {
	h.note(call, func(step *api.FlowStepTrial) { raise(step, api.FlowStepStatusSkipped) })
	return nil
}

func (*tryHost) Severity(err error) plan.Severity {
	if errors.Is(err, errLeftOut) {
		return plan.Waiting
	}
	return plan.Final
}

func (*tryHost) Bearable(err error) bool { return bearable(err) }

func (h *tryHost) Act(ctx context.Context, call plan.Call, vars *tmpl.Vars) (json.RawMessage, error) {
	action := call.Action
	if action.HTTP != nil || action.SQL != nil {
		if err := refuseMasks(ctx, h.graph, call.Node, vars, h.wasMasked); err != nil {
			return nil, err
		}
	}
	switch {
	case acts(action):
		return nil, h.leaveOut(call, i18n.Say("A try leaves out a step that acts, and the steps after it."))
	case action.HTTP != nil && h.readsPrivate && call.Shaped():
		return nil, h.leaveOut(call, i18n.Say("A try leaves out a request that could carry private data away, and the steps after it."))
	case action.HTTP != nil:
		return h.request(ctx, call, vars)
	case action.SQL != nil:
		return h.Query(ctx, nil, action.SQL, vars, datasource.Query{MaxRows: sqlread.MaxRows})
	case action.Chart != nil:
		return h.draw(call, vars)
	case action.Model != nil:
		question := inference.Question{ModelID: action.Model.ModelID, Prompt: tmpl.Render(action.Model.Prompt, vars)}
		return outputOf(h.Agents.Inference.AskNow(ctx, question))
	}
	return nil, h.leaveOut(call, i18n.Say("Agents and approvals need a run, so a try leaves out this step, and the steps after it."))
}

func (h *tryHost) leaveOut(call plan.Call, why i18n.Text) error {
	h.note(call, func(step *api.FlowStepTrial) { step.Message = &why })
	return errLeftOut
}

func (h *tryHost) draw(call plan.Call, vars *tmpl.Vars) (json.RawMessage, error) {
	drawing, output, err := drawingOf(call, vars, h.schedule)
	if drawing == nil {
		return output, err
	}
	svg, err := drawing.SVG()
	if err != nil {
		return nil, apperr.Invalid("", "%v", err)
	}
	h.note(call, func(step *api.FlowStepTrial) { step.SVG = &svg })
	return output, nil
}

func (h *tryHost) request(ctx context.Context, call plan.Call, vars *tmpl.Vars) (json.RawMessage, error) {
	hasSecrets := len(h.headers.OfStep(call.Key)) > 0 || len(tmpl.Below("secrets", append(call.Action.HTTP.Templates(), call.Action.HTTP.URL)...)) > 0
	// As in a run, what someone else has written reaches nothing guarded before the owner approves it.
	if (hasSecrets || h.readsPrivate) && h.flowID != "" {
		if err := private.Vouched(ctx, h.DB, h.flowID, 0, i18n.Say("The secrets and private sources")); err != nil {
			return nil, err
		}
	}
	masker, err := h.secrets.maskerFor(ctx, call.Node)
	if err != nil {
		return nil, err
	}
	request := httpcall.Call{Request: call.Action.HTTP, Vars: vars, Secrets: h.headers, Step: call.Key, Trusted: h.trusted, AlsoHide: masker}
	answer, err := h.Calls.Fetch(ctx, request, plan.MaxOutput, func(out *httpcall.Outgoing) { h.secrets.noteSent(call.Node, out.Named) })
	if err != nil {
		return nil, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.masked[call.Key] = h.masked[call.Key] || answer.Masked
	return answerOutput(answer.Status, answer.Body), nil
}

func (h *tryHost) wasMasked(_ context.Context, stepKey string) (bool, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.masked[stepKey], nil
}
