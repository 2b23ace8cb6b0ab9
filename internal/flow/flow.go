// Package flow keeps flows, and runs them as a schedule's target. Package plan holds their graph.
package flow

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/tidwall/gjson"

	"belfry/ent"
	entagent "belfry/ent/agent"
	"belfry/ent/database"
	entflow "belfry/ent/flow"
	"belfry/ent/model"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/agent"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/device/queue"
	"belfry/internal/flow/plan"
	"belfry/internal/httpcall"
	"belfry/internal/llm/provider"
	"belfry/internal/plainjson"
	"belfry/internal/private"
	"belfry/internal/schedule"
	"belfry/internal/secret"
	"belfry/internal/source/datasource"
	"belfry/internal/variable"
)

const maxDescription = 2000

// Service manages flows, and is their target.Kind.
type Service struct {
	DB        *db.DB
	Box       *secret.Box
	Agents    *agent.Runner
	Data      *datasource.Service
	Scripts   *queue.Service
	Variables *variable.Service
	Calls     *httpcall.Client
}

// stored is the column steps.
type stored struct {
	plan.Definition
	// Trusted says that an admin saved the steps, so their fixed addresses may be private ones.
	Trusted bool `json:"trusted,omitempty"`
	// FlowID is set in a run's journal alone.
	FlowID string `json:"flowId,omitempty"`
}

// recast converts between the API's steps and the plan's, which have the same JSON.
func recast[T any](from any) (to T, err error) {
	encoded, err := json.Marshal(from)
	if err == nil {
		err = json.Unmarshal(encoded, &to)
	}
	return to, err
}

// Steps returns a flow's steps as the API shows them.
func Steps(row *ent.Flow) ([]*api.FlowStep, error) {
	shown, err := recast[struct{ Steps []*api.FlowStep }](row.Steps)
	return shown.Steps, err
}

// List returns the flows that the viewer may read, by name.
func (s *Service) List(ctx context.Context) ([]*ent.Flow, error) {
	return s.DB.Read.Flow.Query().Order(db.ByName, entflow.ByID()).All(ctx)
}

// Editable narrows ids to the flows that the viewer may change.
func (s *Service) Editable(ctx context.Context, ids []string) ([]string, error) {
	return s.DB.Read.Flow.Query().Where(db.IDIn(ids)).IDs(access.Writable(ctx))
}

// Create makes a flow for the viewer.
func (s *Service) Create(ctx context.Context, in api.CreateFlowInput) (*ent.Flow, error) {
	viewer, err := access.Creator(ctx, ent.TypeFlow)
	if err != nil {
		return nil, err
	}
	return db.Get(ctx, s.DB, func(tx *db.Tx) (*ent.Flow, error) {
		create := tx.Flow.Create().SetOwnerID(viewer.ID)
		// In an edit, nil steps would mean "unchanged".
		steps := append([]*api.FlowStepInput{}, in.Steps...)
		edit := api.UpdateFlowInput{Name: &in.Name, Description: in.Description, Steps: steps, Result: in.Result}
		if err := s.apply(ctx, tx, create.Mutation(), &ent.Flow{OwnerID: viewer.ID}, edit); err != nil {
			return nil, err
		}
		return create.Save(ctx)
	})
}

// Update edits a flow.
func (s *Service) Update(ctx context.Context, id string, in api.UpdateFlowInput) (*ent.Flow, error) {
	return db.Get(ctx, s.DB, func(tx *db.Tx) (*ent.Flow, error) {
		old, err := access.ForWrite(ctx, "flow", tx.Flow.Get, id)
		if err != nil {
			return nil, err
		}
		update := tx.Flow.UpdateOne(old)
		if err := s.apply(ctx, tx, update.Mutation(), old, in); err != nil {
			return nil, err
		}
		saved, err := update.Save(ctx)
		if err != nil {
			return nil, err
		}
		return saved, private.Record(ctx, tx, id, 0, private.Diff(executed(old), executed(saved)))
	})
}

// executed is what an edit can change about the runs of a flow.
func executed(f *ent.Flow) private.Fields {
	return private.Fields{"steps": json.RawMessage(gjson.GetBytes(f.Steps, "steps").Raw), "result": f.Result}
}

// Delete removes a flow.
func (s *Service) Delete(ctx context.Context, id string) error {
	return s.DB.Tx(ctx, func(tx *db.Tx) error {
		if _, err := access.ForWrite(ctx, "flow", tx.Flow.Get, id); err != nil {
			return err
		}
		if err := schedule.TargetGone(ctx, tx, entschedule.TargetKindFLOW, id); err != nil {
			return err
		}
		return tx.Flow.DeleteOneID(id).Exec(ctx)
	})
}

func (s *Service) apply(ctx context.Context, tx *db.Tx, m *ent.FlowMutation, old *ent.Flow, in api.UpdateFlowInput) error {
	name, err := apperr.Name("name", api.Or(in.Name, old.Name))
	if err != nil {
		return err
	}
	description := api.Or(in.Description, old.Description)
	if err := apperr.Text("description", description, maxDescription); err != nil {
		return err
	}
	m.SetName(name)
	m.SetDescription(description)
	if in.Steps == nil && in.Result == nil {
		return nil
	}
	return s.applySteps(ctx, tx, m, old, in)
}

func (s *Service) applySteps(ctx context.Context, tx *db.Tx, m *ent.FlowMutation, old *ent.Flow, in api.UpdateFlowInput) error {
	def, secrets, err := s.checkSteps(ctx, tx.Client, old, in)
	if err != nil {
		return err
	}
	// The column is never NULL.
	m.SetHeadersSealed(append([]byte{}, s.Box.SealSet(secrets, secret.Headers{})...))
	m.SetResult(def.Result)
	m.SetSteps(plainjson.Encode(def))
	return nil
}

// checkSteps returns an edit's steps and result, which are checked together since the result reads the steps, and their secret headers.
func (s *Service) checkSteps(ctx context.Context, c *ent.Client, old *ent.Flow, in api.UpdateFlowInput) (stored, secret.Set, error) {
	def, err := recast[stored](old.Steps)
	if err != nil {
		return def, nil, err
	}
	if in.Steps != nil {
		def.Steps, err = recast[[]plan.Step](in.Steps)
		if err != nil {
			return def, nil, err
		}
		def.Trusted = access.From(ctx).Admin
	}
	def.Result = api.Or(in.Result, old.Result)
	keepHeaders(def.Steps, s.secretHeaders(old))
	compiled, err := plan.Compile(def.Definition)
	if err != nil {
		return def, nil, err
	}
	if err := variable.MayNameInTarget(ctx, c, old.ID, old.OwnerID, mentionsOf(compiled), s.storedMentions(old)); err != nil {
		return def, nil, err
	}
	// The editor must be allowed to use everything in the flow. Otherwise they could make its owner's runs reveal what those read.
	for i, step := range def.Steps {
		if err := mayUse(ctx, c, old.ID, step.Action); err != nil {
			return def, nil, apperr.Under(fmt.Sprintf("steps.%d.action.%s", i, step.Action.Kind()), err)
		}
	}
	if in.Steps != nil {
		if err := s.checkRequests(def); err != nil {
			return def, nil, err
		}
	}
	secrets, err := takeHeaders(def.Steps)
	return def, secrets, err
}

func mentionsOf(compiled *plan.Plan) []variable.Mention {
	var mentions []variable.Mention
	for field, path := range compiled.Reads() {
		mentions = append(mentions, variable.Mention{Field: field, Path: path})
	}
	return mentions
}

// storedMentions are the variables that a flow reads before an edit. A new flow reads none.
func (s *Service) storedMentions(row *ent.Flow) []variable.Mention {
	def, err := recast[stored](row.Steps)
	if err != nil {
		return nil
	}
	keepHeaders(def.Steps, s.secretHeaders(row))
	compiled, err := plan.Compile(def.Definition)
	if err != nil {
		return nil
	}
	return mentionsOf(compiled)
}

func mayUse(ctx context.Context, c *ent.Client, flowID string, a plan.Action) error {
	require := func(field string, exists func(context.Context) (bool, error)) error {
		if ok, err := exists(ctx); ok || err != nil {
			return err
		}
		return apperr.Invalid(field, "does not exist, or is not shared with you")
	}
	switch {
	case a.Model != nil:
		return provider.CheckModel(ctx, c, "modelId", a.Model.ModelID, model.KindCHAT)
	case a.Agent != nil:
		return require("agentId", c.Agent.Query().Where(entagent.ID(a.Agent.AgentID)).Exist)
	case a.SQL != nil:
		return require("databaseId", c.Database.Query().Where(database.ID(a.SQL.DatabaseID)).Exist)
	case a.Script != nil:
		return queue.CheckStep(ctx, c, scriptCall(flowID, a.Script, func(template string) string { return template }))
	}
	return nil
}

func scriptCall(flowID string, s *plan.Script, render func(template string) string) queue.Call {
	call := queue.Call{
		ScriptID: s.ScriptID, PoolID: s.PoolID, SchedulerUserID: s.SchedulerUserID,
		FlowID: flowID, Inputs: map[string]string{}, Render: render,
	}
	for _, input := range s.Inputs {
		call.Inputs[input.Name] = input.Value
	}
	return call
}
