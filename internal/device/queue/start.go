package queue

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/samber/lo"

	"belfry/ent"
	entdevice "belfry/ent/device"
	"belfry/ent/execution"
	entrun "belfry/ent/run"
	"belfry/internal/access"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/device/fleet"
	"belfry/internal/device/identity"
	"belfry/internal/i18n"
	"belfry/internal/private"
	"belfry/internal/run"
	"belfry/internal/runner/wire"
	"belfry/internal/target"
)

// start sends the job of an offer that the runner has accepted. The start is committed first, and binds
// the execution to this runner process. Even if the message is lost, no other process gets the job.
func (l *link) start(ctx context.Context, id string) error {
	if l.held[id] != nil {
		return nil
	}
	job, err := db.Get(ctx, l.db, func(tx *db.Tx) (*wire.Job, error) {
		if err := tx.Lock(ctx, entdevice.Table, l.deviceID); err != nil {
			return nil, err
		}
		current, err := tx.Device.Query().Where(entdevice.ID(l.deviceID), entdevice.Connection(l.id)).Exist(ctx)
		if err != nil {
			return nil, err
		}
		if !current {
			return nil, errReplaced
		}
		e, err := lockExecution(ctx, tx, id)
		switch {
		case err != nil || e == nil || e.DeviceID != l.deviceID || e.FinishedAt != nil || e.Lost:
			return nil, err
		case e.Stopping || e.RunID == nil:
			return nil, l.finish(ctx, tx, e, execution.StatusCANCELLED, run.ReasonCancelled, cancelledMessage)
		}
		job, err := l.commitStart(ctx, tx, e)
		if f, refused := errors.AsType[*target.Failure](err); refused {
			return nil, l.finish(ctx, tx, e, execution.StatusFAILED, f.Code, f.Message)
		}
		return job, err
	})
	if err != nil || job == nil {
		return err
	}
	l.held[id] = &upload{}
	return l.conn.Send(wire.Message{Start: job})
}

// commitStart checks the request again with the owner's present rights, and marks the execution as running.
// If its route has changed, it goes back to the queue instead, and there is no job.
func (l *link) commitStart(ctx context.Context, tx *db.Tx, e *ent.Execution) (*wire.Job, error) {
	var r identity.Request
	if err := json.Unmarshal(e.Request, &r); err != nil {
		return nil, target.Fail(target.InvalidConfig, "The stored request cannot be read.")
	}
	owner, err := ownerOf(ctx, tx.Client, e.OwnerID)
	if refused := apperr.As(err); refused != nil {
		return nil, target.Fail(target.OwnerUnavailable, "The script cannot run: %s.", refused.Message)
	} else if err != nil {
		return nil, err
	}
	p, err := identity.Resolve(access.As(ctx, owner), tx.Client, r)
	if err != nil {
		return nil, refusal(err)
	}
	if err := failIfBlocked(p); err != nil {
		return nil, err
	}
	if len(p.Script.SecretNames)+len(r.Secrets) > 0 {
		// Secrets may have been added since the script was queued.
		if err := private.Vouched(tx.Context(ctx), l.db, p.Script.ID, r.Version, i18n.Say("The secrets of “%s”", p.Script.Name)); err != nil {
			return nil, err
		}
	}
	secrets, err := l.scripts.Secrets(p.Script)
	if err != nil {
		return nil, target.Fail(target.InvalidConfig, "The script's secrets cannot be read with this server's key. Enter them again.")
	}
	named, err := l.variables.ForScript(access.As(tx.Context(ctx), owner), p.Script, lo.Values(r.Secrets), false)
	if err != nil {
		return nil, err
	}
	for input, name := range r.Secrets {
		secrets[input] = named[name]
	}
	update := tx.Execution.Update().Where(execution.ID(e.ID)).SetRoutedBy(p.RoutedBy).SetSchedulerUserName(p.SchedulerUser)
	if e.Status == execution.StatusASSIGNED && p.Route.String() != e.Route {
		l.changes.Note(tx, "")
		if _, err := tx.Exec(ctx, "UPDATE executions SET "+unplaced+" WHERE id = $1", e.ID); err != nil {
			return nil, err
		}
		return nil, update.SetRoute(p.Route.String()).Exec(ctx)
	}
	if err := update.SetStatus(execution.StatusRUNNING).SetSession(l.session).SetStartedAt(time.Now()).Exec(ctx); err != nil {
		return nil, err
	}
	fleet.Announce(tx, "")
	if err := l.show(ctx, tx, e, entrun.StatusRUNNING, nil); err != nil {
		return nil, err
	}
	return &wire.Job{
		ID: e.ID, Interpreter: string(p.Version.Interpreter), Source: p.Version.Source, Env: r.Env, Secrets: secrets,
		Account: e.Account, TimeoutMillis: e.Timeout.Milliseconds(),
	}, nil
}
