package queue

import (
	"cmp"
	"context"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/samber/lo"

	"belfry/ent"
	"belfry/ent/execution"
	"belfry/ent/executionlog"
	"belfry/internal/access"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/device/fleet"
	"belfry/internal/device/identity"
	"belfry/internal/device/placement"
	"belfry/internal/device/script"
	"belfry/internal/i18n"
	"belfry/internal/private"
	"belfry/internal/run"
	"belfry/internal/target"
)

// The reason codes of scripts. They are part of the API.
const (
	reasonWaiting     = run.ReasonDevice
	reasonFailed      = "script_failed"
	reasonNotStarted  = "script_not_started"
	reasonInterrupted = "script_interrupted"
	reasonUnknown     = "outcome_unknown"
	reasonOutputCut   = "output_cut"
)

// await returns the completed execution of a run's step with its standard output, or else says why
// there is none. An attempt that takes over from another adopts its execution, so a script starts
// again only after a failure that was judged safe to repeat.
func (s *Service) await(ctx context.Context, a *target.Attempt, step string, r identity.Request) (*ent.Execution, string, error) {
	system := access.System(ctx)
	e, err := db.OrNil(s.db.Read.Execution.Query().Where(execution.RunID(a.Run.ID), execution.Step(step)).
		Order(ent.Desc(execution.FieldAttempt)).First(system))
	if err == nil && (e == nil || (e.Superseded && e.Attempt < a.Run.Attempts)) {
		e, err = s.enqueue(ctx, a, step, r)
	}
	switch {
	case err != nil:
		return nil, "", passing(err)
	case e.Lost || e.Status == execution.StatusFAILED || e.Status == execution.StatusCANCELLED:
		return nil, "", failure(ctx, a, e)
	case e.Status == execution.StatusQUEUED:
		return nil, "", &target.Waiting{Code: reasonWaiting, Message: cmp.Or(e.ReasonMessage, waitMessage(1, nil))}
	case e.Status != execution.StatusCOMPLETED:
		return nil, "", &target.Waiting{Running: true}
	}
	pieces, err := s.db.Read.ExecutionLog.Query().Where(executionlog.ExecutionID(e.ID), executionlog.Stderr(false)).
		Order(executionlog.BySeq()).Select(executionlog.FieldText).Strings(system)
	return e, strings.Join(pieces, ""), passing(err)
}

// passing keeps an outage of the database from failing a run whose script is fine.
func passing(err error) error {
	if err != nil && db.Unavailable(err) {
		return target.Transient(target.DatabaseUnavailable, 0, "Belfry's database was unavailable.")
	}
	return err
}

func failure(ctx context.Context, a *target.Attempt, e *ent.Execution) error {
	f := &target.Failure{Code: e.ReasonCode, Message: e.ReasonMessage}
	if e.Lost && e.ReasonCode != reasonUnknown {
		f.Code, f.Message = reasonUnknown, i18n.Say(DeviceSilent, e.DeviceName)
	}
	if f.Transient = e.SafeToRepeat && (f.Code == reasonUnknown || f.Code == reasonInterrupted || f.Code == run.ReasonTimeout); !f.Transient {
		return f
	}
	return cmp.Or(a.Write(ctx, func(ctx context.Context, tx *db.Tx) error {
		return tx.Execution.UpdateOneID(e.ID).SetSuperseded(true).Exec(ctx)
	}), error(f))
}

// enqueue puts a request in the queue, and returns its execution as placement left it.
func (s *Service) enqueue(ctx context.Context, a *target.Attempt, step string, r identity.Request) (*ent.Execution, error) {
	p, err := identity.Resolve(ctx, s.db.Read, r)
	if err == nil {
		r.Env, err = script.Environment(p.Script, r.Env)
	}
	if err == nil {
		err = p.Survey(ctx, s.db.Read)
	}
	if err := cmp.Or(refusal(err), hopeless(p)); err != nil {
		return nil, err
	}
	r.Version = p.Version.Number
	if err = private.Recheck(ctx, a); err == nil && len(p.Script.SecretNames)+len(r.Secrets) > 0 {
		err = private.UseSecrets(ctx, a, p.Script.ID, i18n.Say("The secrets of “%s”", p.Script.Name))
	}
	if err == nil {
		_, err = s.Variables.ForScript(ctx, p.Script, lo.Values(r.Secrets), true)
	}
	if err != nil {
		return nil, err
	}
	describeRun(r.Env, a)
	stored, err := json.Marshal(r)
	if err != nil {
		return nil, err
	}
	all, err := fleet.LoadSettings(ctx, s.db.Read)
	if err != nil {
		return nil, err
	}
	var obstacle *placement.Obstacle
	if len(p.Obstacles) > 0 {
		obstacle = p.Obstacles[0]
	}
	// This place leaves out the routes that only overlap with ours. The next survey of the queue counts those too.
	ahead, err := s.db.Read.Execution.Query().Where(execution.StatusEQ(execution.StatusQUEUED), execution.PriorityGTE(r.Priority),
		execution.Route(p.Route.String())).Limit(placesShown).IDs(access.System(ctx))
	if err != nil {
		return nil, err
	}

	var e *ent.Execution
	owner := access.From(ctx)
	err = a.Write(ctx, func(ctx context.Context, tx *db.Tx) (err error) {
		s.changes.Note(tx, "")
		e, err = tx.Execution.Create().SetRunID(a.Run.ID).SetStep(step).SetAttempt(a.Run.Attempts).SetOwnerID(owner.ID).SetRequest(stored).
			SetScriptID(p.Script.ID).SetScriptName(p.Script.Name).SetScriptVersion(r.Version).SetSafeToRepeat(p.Script.SafeToRepeat).
			SetRoute(p.Route.String()).SetRoutedBy(p.RoutedBy).SetSchedulerUserName(p.SchedulerUser).
			SetPriority(r.Priority).SetQueuedUntil(time.Now().Add(cmp.Or(r.QueueTimeout, all.QueueTimeout))).
			SetTimeout(a.Schedule.Timeout).SetReasonMessage(waitMessage(len(ahead)+1, obstacle)).Save(ctx)
		return err
	})
	if err != nil || obstacle != nil {
		return e, err
	}
	// A slot is free. Taking it now keeps the run from showing as waiting for an instant.
	if err := s.Place(access.System(ctx)); err != nil {
		return nil, err
	}
	return s.db.Read.Execution.Get(access.System(ctx), e.ID)
}

// refusal turns what would have been refused on save into the run's failure.
func refusal(err error) error {
	if e := apperr.As(err); e != nil {
		return target.Fail(target.InvalidConfig, "The script cannot run: %s.", e.Message)
	}
	return err
}

// hopeless fails a run that waiting would not help. p may be nil.
func hopeless(p *identity.Plan) error {
	if p == nil || p.Blocked() == "" {
		return nil
	}
	return target.Fail(target.RunnerUnavailable, "The script cannot run: %s.", p.Blocked())
}

// describeRun adds the variables that every script gets.
func describeRun(env map[string]string, a *target.Attempt) {
	env["BELFRY_SCHEDULE_ID"] = a.Schedule.ID
	env["BELFRY_SCHEDULE_NAME"] = a.Schedule.Name
	env["BELFRY_RUN_ID"] = a.Run.ID
	env["BELFRY_ATTEMPT"] = strconv.Itoa(a.Run.Attempts)
	env["BELFRY_SCHEDULED_AT"] = a.Run.ScheduledAt.UTC().Format(time.RFC3339)
	env["BELFRY_DATE"] = a.Vars().Lookup("date").Text
}
