package watch

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"belfry/ent"
	entrun "belfry/ent/run"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/db"
	"belfry/internal/figure"
	"belfry/internal/i18n"
	"belfry/internal/id"
	"belfry/internal/private"
	"belfry/internal/run"
	"belfry/internal/target"
	"belfry/internal/watch/decide"
)

// A follow-up is the work of a watch's model, agent or flow on its news. Its result becomes the message.
//
// The state is stored before that work begins, with the news in it, and the news is taken out when the run completes.
// So if the work fails, the next check or a restart tells the same items. An alarm does not wait for that: it goes out
// as it is whenever its follow-up fails, has to wait, or takes longer than alarmPatience.

// alarmPatience is how long an alarm waits for its follow-up.
const alarmPatience = 30 * time.Second

// needsFollowUp reports whether a message has items or an alarm. A recovery is sent as it is.
func needsFollowUp(message decide.Message) bool {
	return message.Alarms() || len(message.Of(decide.New, decide.Changed, decide.Gone)) > 0
}

// messageEntry is the step that keeps the message, so that every attempt of the run works on the same one.
func (c *check) messageEntry() target.Entry {
	return target.Entry{Key: "message", Kind: "watch", Name: c.Source.kind(), Free: true}
}

func (c *check) beginFollowUp(ctx context.Context, seen decide.Observation, now time.Time) (*target.Result, error) {
	message, err := c.storeFirst(ctx, seen, now)
	if err != nil {
		return nil, err
	}
	_, err = target.Step(ctx, c.attempt, c.messageEntry(), func(context.Context) (decide.Message, error) { return message, nil })
	if err != nil {
		return nil, err
	}
	return c.followUp(ctx, message)
}

// storeFirst stores the state that follows an observation, and returns its message.
func (c *check) storeFirst(ctx context.Context, seen decide.Observation, now time.Time) (decide.Message, error) {
	if !c.remembers() {
		return decide.Next(c.rules, c.state, seen, now).Message(), nil
	}
	claim := c.attempt.Run
	return db.Get(ctx, c.DB, func(tx *db.Tx) (decide.Message, error) {
		current, err := recallLocked(ctx, tx, claim.ScheduleID)
		if err != nil {
			return decide.Message{}, err
		}
		holds, err := tx.Run.Query().Where(entrun.ID(claim.ID), entrun.Epoch(claim.Epoch), entrun.FinishedAtIsNil()).Exist(access.System(ctx))
		if err != nil {
			return decide.Message{}, err
		}
		if !holds {
			return decide.Message{}, target.ErrLeaseLost
		}
		next := decide.Next(c.rules, current.state, seen, now)
		message := next.Message()
		return message, current.store(ctx, tx, next, message, claim.ID)
	})
}

// followUp has the worker work on a message.
func (c *check) followUp(ctx context.Context, message decide.Message) (*target.Result, error) {
	result, err := c.work(ctx, message)
	if err != nil {
		return nil, err
	}
	if !c.remembers() {
		c.annotate(result, message, message.Alarms())
		return result, nil
	}
	// A ping may have ended the alarm in the meantime.
	current, err := c.DB.Read.Schedule.Query().Where(entschedule.ID(c.attempt.Schedule.ID)).Select(entschedule.FieldAlarm).
		Only(access.System(context.WithoutCancel(ctx)))
	if err != nil {
		return nil, err
	}
	c.annotate(result, message, current.Alarm)
	workersThen := result.Then
	result.Then = func(ctx context.Context, tx *db.Tx) error {
		last, err := recallLocked(ctx, tx, c.attempt.Schedule.ID)
		if err != nil {
			return err
		}
		if last.state.Alarm != current.Alarm {
			return c.tryAgain(ctx, tx)
		}
		if err := last.store(ctx, tx, last.state.Told(message), message, c.attempt.Run.ID); err != nil || workersThen == nil {
			return err
		}
		return workersThen(ctx, tx)
	}
	return result, nil
}

// tryAgain hands the run back in place of its end, because a ping has come in the moment between the decision and its commit.
func (c *check) tryAgain(ctx context.Context, tx *db.Tx) error {
	return run.Requeue(ctx, tx, []run.Setback{{Run: c.attempt.Run, Due: time.Now()}})
}

func (c *check) work(ctx context.Context, message decide.Message) (*target.Result, error) {
	if !needsFollowUp(message) {
		return c.resultOf(message, false), nil
	}
	c.attempt.Handover = &target.Handover{Name: "news", Value: handover(message, c.language)}
	if message.Alarms() && c.remembers() {
		return c.workOnAlarm(ctx, message)
	}
	return c.worker().Run(ctx, c.attempt)
}

// workOnAlarm gives the follow-up one try, and sees to it that the alarm goes out whatever becomes of that.
func (c *check) workOnAlarm(ctx context.Context, message decide.Message) (*target.Result, error) {
	impatience := time.AfterFunc(alarmPatience, func() { c.sendAhead(ctx, message) })
	result, err := c.worker().Run(ctx, c.attempt)
	last, _ := message.LastVerdict()
	sentAhead := !impatience.Stop() || last.Kind == decide.FollowUp

	_, waits := errors.AsType[*target.Waiting](err)
	interrupted := err != nil && ctx.Err() != nil && !errors.Is(context.Cause(ctx), context.DeadlineExceeded)
	if waits || interrupted || c.attempt.Fault() != nil || err == nil && c.willBeHeld() {
		c.sendAhead(ctx, message)
		return result, err
	}
	hasNothing := err == nil && result.Reason != nil && result.Reason.Code == target.NothingToReport
	if err == nil && !hasNothing {
		return result, nil
	}

	// An earlier attempt of this run may have sent the alarm, too.
	sentAhead = sentAhead || !c.state.Owes(message) && c.state.LastNumber >= last.Number
	if hasNothing && sentAhead {
		return result, nil
	}
	plain := &target.Result{Text: write(message, c.language)}
	if sentAhead {
		plain.Text = i18n.Say("The alarm has been sent without it.").In(c.language)
	}
	if err != nil {
		plain.Reason = &api.RunReason{Code: followUpFailed, Message: i18n.Say("The follow-up of the alarm failed: %s", i18n.Of(err))}
	}
	return plain, nil
}

// willBeHeld reports whether the follow-up's message will wait for a person, because its figures were not found in the data.
func (c *check) willBeHeld() bool {
	return c.attempt.Schedule.FigureCheck == entschedule.FigureCheckHOLD && len(figure.Missing(c.attempt.Ledger.Figures())) > 0
}

// sendAhead sends an alarm without its follow-up, unless it has been sent. If that fails, the next check sends it.
func (c *check) sendAhead(ctx context.Context, message decide.Message) {
	if last, _ := message.LastVerdict(); last.Kind == decide.FollowUp {
		return
	}
	ctx, cancel := c.DB.Lasting(access.System(ctx))
	defer cancel()
	isPrivate, err := private.IsPrivate(ctx, c.attempt)
	if err == nil {
		err = c.DB.Tx(ctx, func(tx *db.Tx) error {
			current, err := recallLocked(ctx, tx, c.attempt.Schedule.ID)
			if err != nil || !current.state.Owes(message) {
				return err
			}
			announcement := run.Request{ID: id.New("run"), ActorName: "alarm", Private: isPrivate}
			if err := current.store(ctx, tx, current.state.Told(message), message, announcement.ID); err != nil {
				return err
			}
			return c.announce(ctx, tx, current.schedule, announcement, message)
		})
	}
	if err != nil {
		slog.Warn("could not send an alarm ahead of its follow-up", "run", c.attempt.Run.ID, "error", err)
	}
}

// announce sends a message at once, as a run that is complete from its start. before is the locked schedule as it was before the message.
func (s *Service) announce(ctx context.Context, tx *db.Tx, before *ent.Schedule, request run.Request, message decide.Message) error {
	verdict, _ := message.LastVerdict()
	meta := target.Meta{Alarm: message.Alarms(), Values: string(verdict.Values), News: newsIn(message)}
	return s.Runs.Record(ctx, tx, before, request, write(message, target.Language(before)), meta)
}
