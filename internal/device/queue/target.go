package queue

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/samber/lo"

	"belfry/ent"
	entschedule "belfry/ent/schedule"
	entscript "belfry/ent/script"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/device/fleet"
	"belfry/internal/device/identity"
	"belfry/internal/device/placement"
	"belfry/internal/device/script"
	"belfry/internal/i18n"
	"belfry/internal/markup"
	"belfry/internal/runner/wire"
	"belfry/internal/target"
	"belfry/internal/tmpl"
	"belfry/internal/variable"
)

const maxPriority = 100

// Kind is the script as a schedule's target.
type Kind struct{ Service *Service }

// Traits implements target.Kind.
func (Kind) Traits() target.Traits {
	return target.Traits{
		Given: func(in *api.TargetInput) bool { return in.Script != nil },
		Input: inputOf,
	}
}

// Bind implements target.Kind. It refuses a target that no amount of waiting would let run.
func (Kind) Bind(ctx context.Context, tx *db.Tx, in *api.TargetInput, _ target.Ref) (target.Ref, error) {
	stored := *in.Script
	err := checkOptions(stored)
	if err == nil {
		err = identity.Check(ctx, tx.Client, requestOf(stored, func(template string) string { return template }))
	}
	if err != nil {
		return target.Ref{}, apperr.Under("target.script", err)
	}
	kept := config{QueueMillis: api.Or(stored.QueueTimeout, 0).Milliseconds()}
	api.Copy(&kept, &stored)
	encoded, err := json.Marshal(kept)
	return target.Ref{ID: stored.ScriptID, Config: encoded}, err
}

// config is the target as a schedule stores it. Clients read it, so its timeout is in milliseconds, as in the API.
type config struct {
	ScriptID        string                  `json:"scriptId"`
	PoolID          *string                 `json:"poolId,omitempty"`
	RunAsUserIds    []string                `json:"runAsUserIds,omitempty"`
	SchedulerUserID *string                 `json:"schedulerUserId,omitempty"`
	Version         *int                    `json:"version,omitempty"`
	Priority        *int                    `json:"priority,omitempty"`
	QueueMillis     int64                   `json:"queueTimeout,omitempty"`
	Inputs          []*api.ScriptValueInput `json:"inputs,omitempty"`
}

// inputOf reads what Bind stored.
func inputOf(ref target.Ref) (*api.TargetInput, error) {
	kept := config{ScriptID: ref.ID}
	if len(ref.Config) > 0 {
		if err := json.Unmarshal(ref.Config, &kept); err != nil {
			return nil, err
		}
	}
	in := &api.ScriptTargetInput{QueueTimeout: api.NilIfZero(time.Duration(kept.QueueMillis) * time.Millisecond)}
	api.Copy(in, &kept)
	return &api.TargetInput{Script: in}, nil
}

func checkOptions(in api.ScriptTargetInput) error {
	if p := api.Or(in.Priority, 0); p < -maxPriority || p > maxPriority {
		return apperr.Invalid("priority", "must be from -%d to %d", maxPriority, maxPriority)
	}
	if api.Or(in.Version, 1) < 1 {
		return apperr.Invalid("version", "counts from 1")
	}
	named := map[string]bool{}
	for i, input := range in.Inputs {
		if named[input.Name] {
			return apperr.Invalid(fmt.Sprintf("inputs.%d.name", i), "%s is given twice", input.Name)
		}
		named[input.Name] = true
		field := fmt.Sprintf("inputs.%d.value", i)
		if err := tmpl.Check(field, input.Value, "secrets"); err != nil {
			return err
		}
		if err := variable.CheckInput(field, input.Value); err != nil {
			return err
		}
	}
	return fleet.CheckWait("queueTimeout", in.QueueTimeout, fleet.MinQueueTimeout)
}

func requestOf(in api.ScriptTargetInput, render func(template string) string) identity.Request {
	r := identity.Request{
		ScriptID: in.ScriptID, Version: api.Or(in.Version, 0), PoolID: api.Or(in.PoolID, ""), RunAsUserIDs: in.RunAsUserIds,
		SchedulerUserID: api.Or(in.SchedulerUserID, ""),
		Priority:        api.Or(in.Priority, 0), QueueTimeout: api.Or(in.QueueTimeout, 0),
	}
	templates := lo.Associate(in.Inputs, func(input *api.ScriptValueInput) (string, string) { return input.Name, input.Value })
	r.Env, r.Secrets = fill(templates, render)
	return r
}

// fill renders the inputs. For an input that is a secret it keeps only the secret's name, so that the value
// is never stored. The value is added when the script starts.
func fill(templates map[string]string, render func(template string) string) (env, secrets map[string]string) {
	env, secrets = map[string]string{}, map[string]string{}
	for input, template := range templates {
		if name := variable.Whole(template); name != "" {
			env[input] = ""
			secrets[input] = name
		} else {
			env[input] = render(template)
		}
	}
	return env, secrets
}

const unreadable = "The stored target cannot be read. Choose the script again."

// Names implements target.Kind.
func (Kind) Names(ctx context.Context, c *ent.Client, ids []string) (map[string]string, error) {
	return target.ScanNames(ctx, c.Script.Query().Where(db.IDIn(ids)).Select(entscript.FieldID, entscript.FieldName).Scan)
}

// Run implements target.Kind. The run is parked from the moment the script is queued until it has ended.
func (k Kind) Run(ctx context.Context, a *target.Attempt) (*target.Result, error) {
	in, err := inputOf(target.RefOf(a.Schedule))
	if err != nil {
		return nil, target.Fail(target.InvalidConfig, unreadable)
	}
	vars := a.Vars()
	render := func(template string) string { return tmpl.Render(template, vars) }
	e, stdout, err := k.Service.await(ctx, a, "", requestOf(*in.Script, render))
	if err != nil {
		return nil, err
	}
	result := &target.Result{Text: markup.WithoutColours(stdout), Meta: target.Meta{Plain: true}}
	if len(e.Notes) > 0 {
		result.Reason = &api.RunReason{Code: reasonOutputCut, Message: i18n.Plain(strings.Join(e.Notes, " "))}
	}
	if e.StdoutCut {
		result.Text += fmt.Sprintf("\n[The output is cut here, at its limit of %d MiB.]\n", wire.MaxStdout>>20)
	}
	return result, nil
}

// Call is a script as a flow's step.
type Call struct {
	ScriptID, PoolID, SchedulerUserID, FlowID string
	// Inputs are templates, which Render fills.
	Inputs map[string]string
	Render func(template string) string
}

func (c Call) request() identity.Request {
	env, secrets := fill(c.Inputs, c.Render)
	return identity.Request{
		ScriptID: c.ScriptID, PoolID: c.PoolID, SchedulerUserID: c.SchedulerUserID, FlowID: c.FlowID, Env: env, Secrets: secrets,
	}
}

// CheckStep refuses a step whose script the viewer may not run, or whose inputs do not fit it. Where it runs
// is judged when it does: that depends on the schedule's owner, and on a scheduler user that may name the flow later.
func CheckStep(ctx context.Context, c *ent.Client, call Call) error {
	p, err := identity.Resolve(ctx, c, call.request())
	if err == nil {
		_, err = script.Environment(p.Script, call.Inputs)
	}
	return err
}

// Printed is a script's standard output. Masked says that its device has hidden a secret in it.
type Printed struct {
	Text   string
	Masked bool
}

// RunStep starts a step's script once for its key, and returns its standard output. Until the
// script has ended the error is a *target.Waiting; the run is woken whenever the answer changes.
func (s *Service) RunStep(ctx context.Context, a *target.Attempt, key string, call Call) (Printed, error) {
	e, stdout, err := s.await(ctx, a, key, call.request())
	if err != nil {
		return Printed{}, err
	}
	if e.StdoutCut {
		return Printed{}, target.Fail(reasonOutputCut,
			"The script printed more than %d MiB, so later steps would get only a part.", wire.MaxStdout>>20)
	}
	return Printed{Text: stdout, Masked: e.StdoutMasked}, nil
}

// SecretsOf returns the values of scripts' own secrets. It asks for no rights, so they are only for masking.
func (s *Service) SecretsOf(ctx context.Context, scriptIDs []string) ([]string, error) {
	if len(scriptIDs) == 0 {
		return nil, nil
	}
	rows, err := s.db.Read.Script.Query().Where(entscript.IDIn(scriptIDs...)).All(access.System(ctx))
	if err != nil {
		return nil, retryOnOutage(err)
	}
	var values []string
	for _, row := range rows {
		secrets, _ := s.scripts.Secrets(row) // what cannot be decrypted was not sent
		values = append(values, lo.Values(secrets)...)
	}
	return values, nil
}

// Check answers "why can't this run?", with the rights of a schedule's owner or else the viewer's.
func (s *Service) Check(ctx context.Context, in api.ScriptTargetInput, scheduleID *string) (*api.ScriptTargetCheck, error) {
	if scheduleID != nil {
		ownerCtx, err := s.asOwner(ctx, *scheduleID, in)
		if err != nil {
			return nil, err
		}
		ctx = ownerCtx
	}
	request := requestOf(in, func(template string) string { return template })
	p, err := identity.Resolve(ctx, s.db.Read, request)
	if err == nil && scheduleID != nil {
		_, err = script.Environment(p.Script, request.Env)
	}
	if err != nil {
		return nil, apperr.Under("target", err)
	}
	err = p.Survey(ctx, s.db.Read)
	out := &api.ScriptTargetCheck{RoutedBy: api.NilIfZero(p.RoutedBy), SchedulerUserName: p.SchedulerUser}
	for _, o := range p.Obstacles {
		out.Obstacles = append(out.Obstacles, shown(o))
	}
	return out, err
}

// asOwner returns a context with the rights of a schedule's owner. A reader of the schedule gets it only
// to check the stored target, and an editor to check any target.
func (s *Service) asOwner(ctx context.Context, scheduleID string, in api.ScriptTargetInput) (context.Context, error) {
	schedule, err := access.ForRead(ctx, "schedule", s.db.Read.Schedule.Get, scheduleID)
	if err != nil {
		return nil, err
	}
	stored, err := inputOf(target.RefOf(schedule))
	isStored := err == nil && schedule.TargetKind == entschedule.TargetKindSCRIPT && sameRoute(*stored.Script, in)
	if !isStored {
		if _, err := access.ForWrite(ctx, "schedule", s.db.Read.Schedule.Get, scheduleID); err != nil {
			return nil, err
		}
	}
	owner, err := ownerOf(ctx, s.db.Read, schedule.OwnerID)
	return access.As(ctx, owner), err
}

func sameRoute(a, b api.ScriptTargetInput) bool {
	return a.ScriptID == b.ScriptID && api.Or(a.PoolID, "") == api.Or(b.PoolID, "") &&
		api.Or(a.SchedulerUserID, "") == api.Or(b.SchedulerUserID, "") && len(lo.Without(b.RunAsUserIds, a.RunAsUserIds...)) == 0
}

// ownerOf returns a person's present rights, and refuses one whose schedules must not run.
func ownerOf(ctx context.Context, c *ent.Client, id string) (*access.Viewer, error) {
	viewers, err := access.Viewers(ctx, c, id)
	if err != nil {
		return nil, err
	}
	return viewers[id], access.MaySchedule(viewers[id])
}

func shown(o *placement.Obstacle) *api.ScriptObstacle {
	if o == nil {
		return nil
	}
	return &api.ScriptObstacle{Kind: api.ScriptObstacleKind(o.Kind), Subject: o.Subject, Message: o.Text(), Blocking: o.Blocking()}
}
