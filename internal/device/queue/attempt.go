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

// await returns the completed execution of a run's step, with its standard output. Otherwise its error fails
// or parks the run. An attempt that takes over from another adopts that one's execution, so a script
// starts again only after a failure that is safe to repeat.
func (s *Service) await(ctx context.Context, a *target.Attempt, step string, r identity.Request) (*ent.Execution, string, error) {
	system := access.System(ctx)
	e, err := db.OrNil(s.db.Read.Execution.Query().Where(execution.RunID(a.Run.ID), execution.Step(step)).
		Order(ent.Desc(execution.FieldAttempt)).First(system))
	if err != nil {
		return nil, "", retryOnOutage(err)
	}
	if e == nil || (e.Superseded && e.Attempt < a.Run.Attempts) {
		e, err = s.enqueue(ctx, a, step, r)
		if err != nil {
			return nil, "", retryOnOutage(err)
		}
	}
	switch {
	case e.Lost || e.Status == execution.StatusFAILED || e.Status == execution.StatusCANCELLED:
		return nil, "", failure(ctx, a, e)
	case e.Status == execution.StatusQUEUED:
		return nil, "", &target.Waiting{Code: reasonWaiting, Message: cmp.Or(e.ReasonMessage, waitMessage(1, nil))}
	case e.Status != execution.StatusCOMPLETED:
		return nil, "", &target.Waiting{Running: true}
	}
	pieces, err := s.db.Read.ExecutionLog.Query().Where(executionlog.ExecutionID(e.ID), executionlog.Stderr(false)).
		Order(executionlog.BySeq()).Select(executionlog.FieldText).Strings(system)
	return e, strings.Join(pieces, ""), retryOnOutage(err)
}

// retryOnOutage makes an outage of the database a transient failure, so that it does not fail a run whose script is fine.
func retryOnOutage(err error) error {
	if err != nil && db.Unavailable(err) {
		return target.Transient(target.DatabaseUnavailable, 0, "Belfry's database was unavailable.")
	}
	return err
}

// failureOf returns how an execution that did not complete fails its run.
func failureOf(e *ent.Execution) *target.Failure {
	f := &target.Failure{Code: e.ReasonCode, Message: e.ReasonMessage}
	if e.Lost && e.ReasonCode != reasonUnknown {
		f.Code = reasonUnknown
		f.Message = i18n.Say(DeviceSilent, e.DeviceName)
	}
	cutShort := f.Code == reasonUnknown || f.Code == reasonInterrupted || f.Code == run.ReasonTimeout
	f.Transient = e.SafeToRepeat && cutShort
	return f
}

// failure is failureOf. If the run may retry, it also marks the execution as superseded, so that the retry queues a new one.
func failure(ctx context.Context, a *target.Attempt, e *ent.Execution) error {
	f := failureOf(e)
	lines, err := lastLines(access.System(ctx), a.DB.Read, e.ID)
	if err != nil {
		return retryOnOutage(err)
	}
	f.LastLines = lines
	if !f.Transient {
		return f
	}
	err = a.Write(ctx, func(ctx context.Context, tx *db.Tx) error {
		return tx.Execution.UpdateOneID(e.ID).SetSuperseded(true).Exec(ctx)
	})
	if err != nil {
		return err
	}
	return f
}

// plan checks that a request can run, and finds its route. It completes the request's inputs and version.
func (s *Service) plan(ctx context.Context, r *identity.Request) (*identity.Plan, error) {
	p, err := identity.Resolve(ctx, s.db.Read, *r)
	if err != nil {
		return nil, refusal(err)
	}
	r.Env, err = script.Environment(p.Script, r.Env)
	if err != nil {
		return nil, refusal(err)
	}
	if err := p.Survey(ctx, s.db.Read); err != nil {
		return nil, refusal(err)
	}
	if err := failIfBlocked(p); err != nil {
		return nil, err
	}
	r.Version = p.Version.Number
	return p, nil
}

// checkSecrets makes sure that the run may use the secrets that its script will get.
func (s *Service) checkSecrets(ctx context.Context, a *target.Attempt, row *ent.Script, r identity.Request) error {
	if err := private.Recheck(ctx, a); err != nil {
		return err
	}
	if len(row.SecretNames)+len(r.Secrets) > 0 {
		if err := private.UseSecrets(ctx, a, row.ID, i18n.Say("The secrets of “%s”", row.Name)); err != nil {
			return err
		}
	}
	_, err := s.variables.ForScript(ctx, row, lo.Values(r.Secrets), true)
	return err
}

// enqueue puts a request in the queue. It returns the execution, which may already have a device.
func (s *Service) enqueue(ctx context.Context, a *target.Attempt, step string, r identity.Request) (*ent.Execution, error) {
	p, err := s.plan(ctx, &r)
	if err != nil {
		return nil, err
	}
	if err := s.checkSecrets(ctx, a, p.Script, r); err != nil {
		return nil, err
	}
	describeRun(r.Env, a)
	stored, err := json.Marshal(r)
	if err != nil {
		return nil, err
	}
	settings, err := fleet.LoadSettings(ctx, s.db.Read)
	if err != nil {
		return nil, err
	}
	var obstacle *placement.Obstacle
	if len(p.Obstacles) > 0 {
		obstacle = p.Obstacles[0]
	}
	// This first count leaves out the routes that only overlap with ours. Tend corrects it.
	ahead, err := s.db.Read.Execution.Query().
		Where(execution.StatusEQ(execution.StatusQUEUED), execution.PriorityGTE(r.Priority), execution.Route(p.Route.String())).
		Limit(placesShown).
		IDs(access.System(ctx))
	if err != nil {
		return nil, err
	}
	var e *ent.Execution
	owner := access.From(ctx)
	err = a.Write(ctx, func(ctx context.Context, tx *db.Tx) (err error) {
		s.changes.Note(tx, "")
		e, err = tx.Execution.Create().
			SetRunID(a.Run.ID).SetStep(step).SetAttempt(a.Run.Attempts).SetOwnerID(owner.ID).SetRequest(stored).
			SetScriptID(p.Script.ID).SetScriptName(p.Script.Name).SetScriptVersion(r.Version).SetSafeToRepeat(p.Script.SafeToRepeat).
			SetRoute(p.Route.String()).SetRoutedBy(p.RoutedBy).SetSchedulerUserName(p.SchedulerUser).
			SetPriority(r.Priority).SetQueuedUntil(time.Now().Add(cmp.Or(r.QueueTimeout, settings.QueueTimeout))).
			SetTimeout(a.Schedule.Timeout).SetReasonMessage(waitMessage(len(ahead)+1, obstacle)).
			Save(ctx)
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

// refusal turns an error that would have refused saving the schedule into a failure of the run.
func refusal(err error) error {
	if e := apperr.As(err); e != nil {
		return target.Fail(target.InvalidConfig, "The script cannot run: %s.", e.Message)
	}
	return err
}

// failIfBlocked returns a failure if the plan has an obstacle that waiting would not remove.
func failIfBlocked(p *identity.Plan) error {
	if p.Blocked() == "" {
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
