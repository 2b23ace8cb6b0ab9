package watch

import (
	"bytes"
	"context"
	"encoding/json"
	"time"

	"github.com/samber/lo"

	"belfry/ent"
	entschedule "belfry/ent/schedule"
	entwatchstate "belfry/ent/watchstate"
	"belfry/internal/access"
	"belfry/internal/alert"
	"belfry/internal/db"
	"belfry/internal/id"
	"belfry/internal/plainjson"
	"belfry/internal/schedule"
	"belfry/internal/watch/decide"
)

// storedFormat is that of the states which this release writes. Release 0.2 wrote none: see upgrade.go.
const storedFormat = 1

type storedState struct {
	Format int `json:"format"`
	decide.State
}

// memory is a watch's state, with the schedule that it belongs to.
type memory struct {
	schedule *ent.Schedule
	state    decide.State
	// stored is the JSON that the state was read from.
	stored []byte
}

// memoryOf reads a stored row, which is nil for a watch that has none yet.
func memoryOf(of *ent.Schedule, row *ent.WatchState) (memory, error) {
	m := memory{schedule: of}
	var read storedState
	if row != nil && len(row.State) > 0 {
		m.stored = row.State
		if err := json.Unmarshal(row.State, &read); err != nil {
			return memory{}, err
		}
	}
	if row != nil && read.Format < storedFormat {
		var err error
		read.State, err = upgrade(of, row)
		if err != nil {
			return memory{}, err
		}
	}
	m.state = read.State
	m.state.Alarm = of.Alarm
	return m, nil
}

// recall reads the state of a watch outside a transaction. Checks that ask at the same time share one query.
func (s *Service) recall(ctx context.Context, of *ent.Schedule) (memory, error) {
	row, err := db.Each(ctx, s.DB, "watches", of.ID, func(ctx context.Context, ids []string) (map[string]*ent.WatchState, error) {
		rows, err := s.DB.Read.WatchState.Query().Where(entwatchstate.ScheduleIDIn(ids...)).All(access.System(ctx))
		return lo.KeyBy(rows, func(row *ent.WatchState) string { return row.ScheduleID }), err
	})
	if err != nil {
		return memory{}, err
	}
	return memoryOf(of, row)
}

// recallLocked locks a schedule, and reads it and its state as they are now.
func recallLocked(ctx context.Context, tx *db.Tx, scheduleID string) (memory, error) {
	ctx = access.System(ctx)
	if err := tx.Lock(ctx, entschedule.Table, scheduleID); err != nil {
		return memory{}, err
	}
	of, err := tx.Schedule.Get(ctx, scheduleID)
	if err != nil {
		return memory{}, err
	}
	row, err := db.OrNil(tx.WatchState.Query().Where(entwatchstate.ScheduleID(scheduleID)).Only(ctx))
	if err != nil {
		return memory{}, err
	}
	return memoryOf(of, row)
}

// replacement is the next state of a watch, ready to be stored.
type replacement struct {
	scheduleID string
	encoded    json.RawMessage
}

// replaceBy returns the change that stores the next state, or nil if that is the same.
// runID is the run that tells the message. If the message raises or ends the alarm, the change does so in the inbox too.
func (m memory) replaceBy(next decide.State, message decide.Message, runID string) func(context.Context, *db.Tx) error {
	encoded := plainjson.Encode(storedState{Format: storedFormat, State: next})
	alarmTurns := next.Alarm != m.state.Alarm
	if !alarmTurns && bytes.Equal(encoded, m.stored) {
		return nil
	}
	return func(ctx context.Context, tx *db.Tx) error {
		replacements.Add(tx, replacement{scheduleID: m.schedule.ID, encoded: encoded})
		if !alarmTurns {
			return nil
		}
		return turnAlarm(access.System(ctx), tx, m.schedule.ID, next.Alarm, message, runID)
	}
}

// store is replaceBy for a caller that is in the transaction already.
func (m memory) store(ctx context.Context, tx *db.Tx, next decide.State, message decide.Message, runID string) error {
	if change := m.replaceBy(next, message, runID); change != nil {
		return change(ctx, tx)
	}
	return nil
}

// turnAlarm raises or ends the alarm of a locked schedule.
func turnAlarm(ctx context.Context, tx *db.Tx, scheduleID string, on bool, message decide.Message, runID string) error {
	of, err := tx.Schedule.Get(ctx, scheduleID)
	if err != nil {
		return err
	}
	// An edit may have taken the condition away while the check was under way.
	if on && !canAlarm(of) {
		return nil
	}
	if err := schedule.SetAlarm(ctx, tx, scheduleID, on); err != nil {
		return err
	}
	key := alert.ScheduleKey(alert.WatchAlarm, scheduleID)
	if !on {
		return alert.Recover(ctx, tx, key)
	}
	verdict, _ := message.LastVerdict()
	return alert.Raise(ctx, tx, alert.Alert{
		UserID: of.OwnerID, Kind: alert.WatchAlarm, Key: key, ScheduleID: scheduleID, RunID: runID, Subject: of.Name, Detail: verdict.Sentence,
	})
}

// replacements stores the states of all checks that end in one transaction, with one statement.
var replacements = &db.Batch[replacement]{Store: func(ctx context.Context, tx *db.Tx, all []replacement) error {
	var rows db.Rows
	for _, next := range all {
		rows.Add(id.New("wst"), next.scheduleID, next.encoded)
	}
	_, err := tx.Exec(ctx, `INSERT INTO watch_states (id, schedule_id, state, created_at)
		SELECT v.*, $2 FROM `+tx.Table("$1", "id text", "schedule text", "state json")+` v WHERE true
		ON CONFLICT (schedule_id) DO UPDATE SET state = excluded.state`, rows, time.Now())
	return err
}}
