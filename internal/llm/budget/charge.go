package budget

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"belfry/ent/spend"
	"belfry/internal/access"
	"belfry/internal/alert"
	"belfry/internal/db"
	"belfry/internal/db/live"
	"belfry/internal/i18n"
	"belfry/internal/id"
)

// paid is a charge with its payer.
type paid struct {
	Payer
	Charge
}

// sum is what some calls used together.
type sum struct {
	calls, input, output int
	cost                 float64
}

func (s sum) plus(c Charge) sum {
	return sum{s.calls + 1, s.input + c.InputTokens, s.output + c.OutputTokens, s.cost + c.Cost}
}

// runCharges adds calls to their runs.
var runCharges = &db.Batch[paid]{Rank: 2, Store: chargeRuns}

func chargeRuns(ctx context.Context, tx *db.Tx, calls []paid) error {
	byRun := map[string]sum{}
	for _, p := range calls {
		if p.RunID != "" {
			byRun[p.RunID] = byRun[p.RunID].plus(p.Charge)
			tx.Publish(live.Change{Topic: live.TopicRun, ID: p.RunID, Parent: p.scheduleID()})
		}
	}
	var runs db.Rows
	for runID, s := range byRun {
		runs.Add(runID, s.input, s.output, s.cost)
	}
	values := tx.Table("$1", "run text", "input bigint", "output bigint", "price float8")
	_, err := tx.Exec(ctx, `UPDATE runs
		SET input_tokens = input_tokens + v.input, output_tokens = output_tokens + v.output, cost = cost + v.price
		FROM `+values+" v WHERE runs.id = v.run", runs)
	return err
}

// dayCharges adds calls to the day's sums.
var dayCharges = &db.Batch[paid]{Rank: 3, Last: true, Store: chargeDay}

// spendKey identifies one of a day's sums.
type spendKey struct{ level, userID, scheduleID, modelID string }

func (k spendKey) compare(other spendKey) int {
	return cmp.Or(
		cmp.Compare(k.level, other.level),
		cmp.Compare(k.userID, other.userID),
		cmp.Compare(k.scheduleID, other.scheduleID),
		cmp.Compare(k.modelID, other.modelID),
	)
}

func chargeDay(ctx context.Context, tx *db.Tx, calls []paid) error {
	now := time.Now().UTC()
	sums := map[spendKey]sum{}
	for _, p := range calls {
		for _, key := range []spendKey{
			{level: "SCHEDULE", userID: p.UserID, scheduleID: p.scheduleID(), modelID: p.ModelID},
			{level: "USER", userID: p.UserID, modelID: p.ModelID},
			{level: "INSTALLATION", modelID: p.ModelID},
		} {
			sums[key] = sums[key].plus(p.Charge)
		}
	}
	var spends db.Rows
	// The rows are always written in the same order, so that two transactions cannot deadlock.
	for _, key := range slices.SortedFunc(maps.Keys(sums), spendKey.compare) {
		s := sums[key]
		spends.Add(id.New("spn"), key.level, key.userID, key.scheduleID, key.modelID, s.calls, s.input, s.output, s.cost)
	}
	values := tx.Table("$1", "id text", "level text", "payer text", "schedule text", "model text",
		"calls bigint", "input bigint", "output bigint", "cost float8")
	_, err := tx.Exec(ctx, `INSERT INTO spends
		(id, level, user_id, schedule_id, model_id, calls, input_tokens, output_tokens, cost, created_at, day)
		SELECT v.*, $2, $3 FROM `+values+` v WHERE true
		ON CONFLICT (level, user_id, day, schedule_id, model_id) DO UPDATE SET
			calls = spends.calls + excluded.calls,
			cost = spends.cost + excluded.cost,
			input_tokens = spends.input_tokens + excluded.input_tokens,
			output_tokens = spends.output_tokens + excluded.output_tokens`,
		spends, now, now.Format(time.DateOnly))
	if err != nil {
		return err
	}
	return warn(access.System(ctx), tx, calls, now)
}

// warn raises an alert for each monthly budget that these calls took past 80%.
func warn(ctx context.Context, tx *db.Tx, calls []paid, now time.Time) error {
	stored, err := load(ctx, tx.Client)
	if err != nil {
		return err
	}
	type charged struct {
		meter
		payer Payer
		sum   sum
	}
	byMeter := map[string]charged{}
	for _, p := range calls {
		for _, m := range meters(p.Payer, stored, now) {
			if !m.monthly() {
				continue
			}
			key := fmt.Sprint(m.level, m.args)
			byMeter[key] = charged{m, p.Payer, byMeter[key].sum.plus(p.Charge)}
		}
	}
	for _, m := range byMeter {
		used, err := m.read(ctx, tx.Conn)
		if err != nil {
			return err
		}
		usedBefore := amount{Tokens: used.Tokens - m.sum.input - m.sum.output, Cost: used.Cost - m.sum.cost}
		words, reached := m.reached(used, warnAt, stored.Currency)
		_, reachedBefore := m.reached(usedBefore, warnAt, stored.Currency)
		if !reached || reachedBefore {
			continue
		}
		if err := alert.Raise(ctx, tx, m.alert(m.payer, now, i18n.Say("%s is nearly spent: %s.", m.name, words))); err != nil {
			return err
		}
	}
	return nil
}

// alert goes to the payer, or for the installation's budget to the admins.
func (m meter) alert(p Payer, now time.Time, detail i18n.Text) alert.Alert {
	a := alert.Alert{Kind: alert.Budget, Subject: now.Format(monthLayout), Detail: detail}
	if m.level != spend.LevelINSTALLATION {
		a.UserID = p.UserID
	}
	if m.level == spend.LevelSCHEDULE {
		a.ScheduleID = p.Schedule.ID
		a.Subject = p.Schedule.Name
	}
	a.Key = fmt.Sprintf("budget:%s:%s:%s", m.level, a.ScheduleID, now.Format(monthLayout))
	return a
}
