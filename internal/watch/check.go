package watch

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"strings"
	"time"

	"belfry/ent"
	entrun "belfry/ent/run"
	"belfry/internal/alert"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/id"
	"belfry/internal/markup"
	"belfry/internal/plainjson"
	"belfry/internal/run"
	"belfry/internal/schedule"
	"belfry/internal/target"
	"belfry/internal/tmpl"
	"belfry/internal/watch/extract"
)

// itemsInAlarm is how many of the source's items an alarm lists.
const itemsInAlarm = 20

// check is one look at a source.
type check struct {
	*Service
	spec
	// attempt is nil for a trial.
	attempt *target.Attempt
	// sealed has the source's secret headers, or its password.
	sealed []byte
	vars   *tmpl.Vars
	// state is what the last check left.
	state state
}

// Run implements target.Kind. It reads the source, has decide.go judge it, and passes any news on.
func (s *Service) Run(ctx context.Context, a *target.Attempt) (*target.Result, error) {
	row, err := s.stored(ctx, a.Schedule.ID)
	if err != nil {
		return nil, err
	}
	c, err := s.newCheck(a, row)
	if err != nil {
		return nil, target.Fail(target.InvalidConfig, "The stored watch cannot be read. Save the schedule again.")
	}
	found, err := c.find(ctx, row)
	if err != nil {
		return nil, err
	}
	result, err := c.tell(ctx, found)
	if err != nil {
		return nil, err
	}
	result.Meta.Alarm = found.Next.Alarm
	stateChanged := !bytes.Equal(plainjson.Encode(found.Next), plainjson.Encode(c.state))
	if stateChanged && run.Regular(a.Run) {
		result.Then = func(ctx context.Context, tx *db.Tx) error { return c.remember(ctx, tx, found) }
	}
	return result, nil
}

func (s *Service) newCheck(a *target.Attempt, row *ent.WatchState) (*check, error) {
	w, err := specOf(a.Schedule.TargetConfig)
	if err != nil {
		return nil, err
	}
	c := &check{Service: s, spec: w, attempt: a, sealed: a.Schedule.TargetSealed, vars: a.Vars()}
	if len(row.State) > 0 {
		if err := json.Unmarshal(row.State, &c.state); err != nil {
			return nil, err
		}
	}
	// An edit can end an alarm, and notes that only on the schedule.
	c.state.Alarm = c.state.Alarm && a.Schedule.Alarm
	// Private addresses are out of reach while the last change is not the owner's own.
	c.Trusted = c.Trusted && a.Schedule.SteeredBy == ""
	return c, nil
}

func (c *check) newsEntry() target.Entry {
	return target.Entry{Key: "news", Kind: "watch", Name: c.Source.kind(), Free: true}
}

// find returns the news that an earlier attempt of this run found, or else looks at the source.
func (c *check) find(ctx context.Context, row *ent.WatchState) (finding, error) {
	var found finding
	known, err := c.attempt.Recall(ctx, c.newsEntry().Key, &found)
	if err != nil || known {
		return found, err
	}
	if c.Source.Heartbeat != nil {
		found, err = c.heartbeat(ctx, row)
	} else {
		found, err = c.look(ctx)
	}
	if apperr.As(err) != nil {
		return finding{}, target.Fail("source_unreadable", "The source cannot be read: %v", err)
	}
	return found, err
}

func (c *check) decider() decider {
	return decider{
		previous:    c.state,
		now:         time.Now(),
		checks:      c.Checks,
		remindEvery: c.RemindEvery,
		language:    target.Language(c.attempt.Schedule),
	}
}

// digest changes with every setting that makes the remembered items worthless. Stored states hold it, so its form must stay.
func (w spec) digest() string {
	return extract.Digest(string(plainjson.Encode([]any{w.Source, w.ItemsPath, w.ItemKey, w.Selector, w.Condition == ""})))
}

// look reads a source that is no heartbeat, and decides.
func (c *check) look(ctx context.Context) (finding, error) {
	digest := c.digest()
	firstCheck := c.state.Source != digest
	// A new source starts afresh, and a condition judges the whole source every time.
	if firstCheck || c.Condition != "" {
		c.state.Seen = nil
		c.state.Cursor = cursor{}
	}
	read, err := c.read(ctx)
	if err != nil {
		return finding{}, err
	}
	var found finding
	if c.Condition == "" {
		// A test run shows what there is, even at a first check.
		found = c.decider().onItems(read, firstCheck && c.attempt.Run.Origin != entrun.OriginTEST)
	} else {
		found, err = c.judgeCondition(ctx, read)
	}
	found.Next.Source = digest
	return found, err
}

func (c *check) judgeCondition(ctx context.Context, read reading) (finding, error) {
	holds, values, err := c.evaluate(ctx, read)
	if err != nil {
		return finding{}, err
	}
	problem := i18n.Plain(markup.Escape(c.Condition + " (" + values + ")"))
	recovery := i18n.Plain(markup.Escape(values))
	found := c.decider().onCondition(holds, problem, recovery)
	if found.News != nil && len(read.items) > 1 {
		found.Text += "\n\n" + list(firstOf(read.items, itemsInAlarm))
		found.News = plainjson.Encode(found.Text)
	}
	return found, nil
}

// evaluate reports whether the condition holds, and words the values that it compares.
func (c *check) evaluate(ctx context.Context, read reading) (holds bool, values string, err error) {
	vars := *c.vars
	vars.Extra = map[string]json.RawMessage{"items": valuesOf(read.items), "count": plainjson.Encode(len(read.items))}
	maps.Copy(vars.Extra, read.fields)
	verdict, err := extract.Decide(ctx, c.Condition, &vars)
	return verdict.Holds, strings.Join(verdict.Values, ", "), err
}

// tell makes the run's result: the finding's own text, or what the watch's model, agent or flow makes of the news.
func (c *check) tell(ctx context.Context, found finding) (*target.Result, error) {
	if found.Text == "" {
		return &target.Result{Reason: &api.RunReason{Code: target.Quiet, Message: i18n.Say("Nothing to tell.")}}, nil
	}
	worker := c.Service.Then[id.Prefix(c.attempt.Schedule.TargetID)]
	if worker == nil || found.News == nil {
		return &target.Result{Text: found.Text}, nil
	}
	_, err := target.Step(ctx, c.attempt, c.newsEntry(), func(context.Context) (finding, error) { return found, nil })
	if err != nil {
		return nil, err
	}
	c.attempt.Handover = &target.Handover{Name: "news", Value: found.News}
	return worker.Run(ctx, c.attempt)
}

// remember stores the next state, and raises or ends the alert when the alarm has changed.
func (c *check) remember(ctx context.Context, tx *db.Tx, found finding) error {
	row := c.attempt.Schedule
	stateChanges.Add(tx, stateChange{scheduleID: row.ID, next: found.Next})
	if found.Next.Alarm == c.state.Alarm {
		return nil
	}
	if err := schedule.SetAlarm(ctx, tx, row.ID, found.Next.Alarm); err != nil {
		return err
	}
	key := alert.ScheduleKey(alert.WatchAlarm, row.ID)
	if !found.Next.Alarm {
		return alert.Recover(ctx, tx, key)
	}
	firstLine, _, _ := strings.Cut(found.Text, "\n")
	blocks, _ := markup.Parse(firstLine)
	return alert.Raise(ctx, tx, alert.Alert{
		UserID:     row.OwnerID,
		Kind:       alert.WatchAlarm,
		Key:        key,
		ScheduleID: row.ID,
		RunID:      c.attempt.Run.ID,
		Subject:    row.Name,
		Detail:     i18n.Plain(markup.Plain(blocks)),
	})
}
