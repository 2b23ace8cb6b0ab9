package watch

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"strings"
	"time"

	"github.com/samber/lo"

	"belfry/ent"
	entrun "belfry/ent/run"
	entwatchstate "belfry/ent/watchstate"
	"belfry/internal/access"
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

// state is what a watch remembers. It is stored as JSON, with the end of the run that changed it.
type state struct {
	// Source is the digest of the source that Seen is about. It is empty before the first check.
	Source string `json:"source,omitempty"`
	// Seen has a digest of each item's key and one of its content, the most recent first.
	Seen [][2]string `json:"seen,omitempty"`
	// Cursor is what the source needs to give only what has changed.
	Cursor [2]string `json:"cursor,omitzero"`
	// Streak counts the checks in a row at which the condition held, up to the alarm.
	Streak int       `json:"streak,omitempty"`
	ToldAt time.Time `json:"toldAt,omitzero"`
	Alarm  bool      `json:"alarm,omitempty"`
	// Counted is the latest ping that a tick has used.
	Counted time.Time `json:"counted,omitzero"`
}

// finding is what a check comes to. One with news is journaled, so that a retry works on the same.
type finding struct {
	// Text is Markdown, and empty for a quiet check. News is what follows from it, unless it is a recovery.
	Text string          `json:"text"`
	News json.RawMessage `json:"news,omitempty"`
	Next state           `json:"next"`
}

// check is one look at a source. attempt is nil for a trial.
type check struct {
	*Service
	spec
	attempt *target.Attempt
	sealed  []byte
	vars    *tmpl.Vars
	state   state
}

func (s *Service) stored(ctx context.Context, scheduleID string) (*ent.WatchState, error) {
	row, err := db.Each(ctx, s.DB, "watches", scheduleID, func(ctx context.Context, ids []string) (map[string]*ent.WatchState, error) {
		rows, err := s.DB.Read.WatchState.Query().Where(entwatchstate.ScheduleIDIn(ids...)).All(access.System(ctx))
		return lo.KeyBy(rows, func(row *ent.WatchState) string { return row.ScheduleID }), err
	})
	return cmp.Or(row, &ent.WatchState{}), err
}

// Run implements target.Kind.
func (s *Service) Run(ctx context.Context, a *target.Attempt) (*target.Result, error) {
	c := &check{Service: s, attempt: a, sealed: a.Schedule.TargetSealed, vars: a.Vars()}
	row, err := s.stored(ctx, a.Schedule.ID)
	if err != nil {
		return nil, err
	}
	if c.spec, err = specOf(a.Schedule.TargetConfig); err != nil || len(row.State) > 0 && json.Unmarshal(row.State, &c.state) != nil {
		return nil, target.Fail(target.InvalidConfig, "The stored watch cannot be read. Save the schedule again.")
	}
	c.state.Alarm, c.Trusted = c.state.Alarm && a.Schedule.Alarm, c.Trusted && a.Schedule.SteeredBy == ""
	var found finding
	entry := target.Entry{Key: "news", Kind: "watch", Name: c.Source.kind(), Free: true}
	if known, err := a.Recall(ctx, entry.Key, &found); err != nil {
		return nil, err
	} else if !known {
		if found, err = c.look(ctx, row); apperr.As(err) != nil {
			return nil, target.Fail("source_unreadable", "The source cannot be read: %v", err)
		} else if err != nil {
			return nil, err
		}
	}
	result := &target.Result{Text: found.Text}
	if kind := s.Then[id.Prefix(a.Schedule.TargetID)]; found.Text == "" {
		result.Reason = &api.RunReason{Code: target.Quiet, Message: i18n.Say("Nothing to tell.")}
	} else if kind != nil && found.News != nil {
		if _, err := target.Step(ctx, a, entry, func(context.Context) (finding, error) { return found, nil }); err != nil {
			return nil, err
		}
		a.News = found.News
		if result, err = kind.Run(ctx, a); err != nil {
			return nil, err
		}
	}
	if result.Meta.Alarm = found.Next.Alarm; run.Regular(a.Run) && !bytes.Equal(plainjson.Encode(found.Next), plainjson.Encode(c.state)) {
		result.Then = func(ctx context.Context, tx *db.Tx) error { return c.remember(ctx, tx, found) }
	}
	return result, nil
}

var states = &db.Batch[[]any]{Store: func(ctx context.Context, tx *db.Tx, items [][]any) error {
	var rows db.Rows
	for _, item := range items {
		rows.Add(item...)
	}
	_, err := tx.Exec(ctx, "INSERT INTO watch_states (id, schedule_id, state, created_at) SELECT v.*, $2 FROM "+tx.Table("$1", "id text", "schedule text", "state json")+
		" v WHERE true ON CONFLICT (schedule_id) DO UPDATE SET state = excluded.state", rows, time.Now())
	return err
}}

func (c *check) remember(ctx context.Context, tx *db.Tx, found finding) error {
	s, alarm := c.attempt.Schedule, found.Next.Alarm
	if states.Add(tx, []any{id.New("wst"), s.ID, plainjson.Encode(found.Next)}); alarm == c.state.Alarm {
		return nil
	}
	key := alert.ScheduleKey(alert.WatchAlarm, s.ID)
	if !alarm {
		return cmp.Or(schedule.SetAlarm(ctx, tx, s.ID, false), alert.Recover(ctx, tx, key))
	}
	sentence, _, _ := strings.Cut(found.Text, "\n")
	blocks, _ := markup.Parse(sentence)
	return cmp.Or(schedule.SetAlarm(ctx, tx, s.ID, true), alert.Raise(ctx, tx, alert.Alert{
		UserID: s.OwnerID, Kind: alert.WatchAlarm, Key: key, ScheduleID: s.ID, RunID: c.attempt.Run.ID, Subject: s.Name, Detail: i18n.Plain(markup.Plain(blocks)),
	}))
}

func (c *check) say(sentence i18n.Text) string {
	return sentence.In(target.Language(c.attempt.Schedule))
}

func (c *check) look(ctx context.Context, row *ent.WatchState) (finding, error) {
	if c.Source.Heartbeat != nil {
		return c.heartbeat(ctx, row)
	}
	// A test shows what there is, and another source starts afresh.
	own := extract.Digest(string(plainjson.Encode([]any{c.Source, c.ItemsPath, c.ItemKey, c.Selector, c.Condition == ""})))
	first := c.state.Source != own
	if first || c.Condition != "" {
		c.state.Seen, c.state.Cursor = nil, [2]string{}
	}
	read, err := c.read(ctx)
	if err != nil {
		return finding{}, err
	}
	if c.Condition == "" {
		found := c.compare(read, first && c.attempt.Run.Origin != entrun.OriginTEST)
		found.Next.Source = own
		return found, nil
	}
	holds, values, err := c.decide(ctx, read)
	found := c.turn(holds, i18n.Plain(markup.Escape(c.Condition+" ("+values+")")), i18n.Plain(markup.Escape(values)))
	if found.Next.Source = own; found.News != nil && len(read.items) > 1 {
		found.Text += "\n\n" + list(firstOf(read.items, 20))
	}
	if found.News != nil {
		found.News = plainjson.Encode(found.Text)
	}
	return found, err
}

func (c *check) decide(ctx context.Context, read reading) (holds bool, values string, err error) {
	vars := *c.vars
	vars.Extra = map[string]json.RawMessage{"items": valuesOf(read.items), "count": plainjson.Encode(len(read.items))}
	maps.Copy(vars.Extra, read.fields)
	verdict, err := extract.Decide(ctx, c.Condition, &vars)
	return verdict.Holds, strings.Join(verdict.Values, ", "), err
}

// turn speaks when a condition has turned, and to remind. bad and good are what it then says.
func (c *check) turn(holds bool, bad, good i18n.Text) finding {
	f, now := finding{Next: c.state}, time.Now()
	switch {
	case !holds:
		if f.Next.Alarm, f.Next.Streak = false, 0; c.state.Alarm {
			f.Text = c.say(i18n.Say("**Recovered:** %s", good))
		}
		return f
	case !c.state.Alarm && c.state.Streak+1 < c.Checks:
		f.Next.Streak++
		return f
	case !c.state.Alarm:
		f.Text = c.say(i18n.Say("**Alarm:** %s", bad))
	case c.RemindEvery > 0 && now.Sub(c.state.ToldAt) >= c.RemindEvery:
		f.Text = c.say(i18n.Say("**Still in alarm:** %s", bad))
	default:
		return f
	}
	f.Next.Alarm, f.Next.ToldAt, f.News = true, now, plainjson.Encode(f.Text)
	return f
}
