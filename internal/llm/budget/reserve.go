package budget

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"belfry/ent"
	"belfry/ent/model"
	entrun "belfry/ent/run"
	"belfry/internal/access"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/run"
)

const (
	// Reserved is the reason code of a run that waits for other calls to be counted.
	Reserved = "budget_reserved"
	// unboundOutput is assumed to be the longest answer of a model that has no output cap.
	unboundOutput = 128_000
	// A reservation outside a run has no lease, and lapses after callLimit.
	callLimit = 15 * time.Minute
	lookAgain = 100 * time.Millisecond
)

// Call is a model call that is about to be made.
type Call struct {
	Model *ent.Model
	// Bytes is the size of its request.
	Bytes int
}

// Hold is a call's reservation. It is empty when no budget applies.
type Hold string

// Busy says that a budget may be used up by calls that are in flight.
type Busy struct {
	// Until is when to look again, unless the run is woken sooner.
	Until time.Time
	// own says that the payer's own run has such a call.
	own bool
}

func (b *Busy) Error() string { return b.Text().String() }

// Text implements i18n.Worded.
func (*Busy) Text() i18n.Text {
	return i18n.Say("It waits until the model calls in flight are counted against the budget.")
}

// Reserve admits a call if each budget would have something left even if every call in flight used its maximum.
// That way, a budget is exceeded by one call at most. Its error is *Spent, *Unpriced or, in a run, *Busy.
func (s *Service) Reserve(ctx context.Context, p Payer, c Call) (Hold, error) {
	ctx = access.System(ctx)
	for {
		stored, err := db.Once(ctx, s.DB, "budgets", func(ctx context.Context) (settings, error) { return load(ctx, s.DB.Read) })
		if err != nil {
			return "", err
		}
		limits := meters(p, stored, time.Now())
		if len(limits) == 0 {
			return "", nil
		}
		if err := requirePrices(limits, c.Model); err != nil {
			return "", err
		}
		var hold Hold
		var refusal error
		// A refusal is not the transaction's error, because what judge has written must be committed.
		err = s.DB.Tx(ctx, func(tx *db.Tx) (err error) {
			refusal, err = s.judge(ctx, tx, p, limits, stored.Currency)
			if err != nil || refusal != nil {
				return err
			}
			hold, err = reserve(ctx, tx, p, c)
			return err
		})
		if err != nil {
			return hold, err
		}
		// A busy run is parked. A caller outside a run cannot be, nor can a run that has another call in flight: they wait here.
		busy, isBusy := errors.AsType[*Busy](refusal)
		waitHere := isBusy && (p.RunID == "" || busy.own)
		if !waitHere {
			return hold, refusal
		}
		select {
		case <-time.After(lookAgain):
		case <-ctx.Done():
			return "", ctx.Err()
		}
	}
}

// judge returns why the payer may make no call now, or nil. It keeps other reservations out until the transaction ends.
func (s *Service) judge(ctx context.Context, tx *db.Tx, p Payer, limits []meter, currency string) (refusal, err error) {
	if err := tx.LockName(ctx, "reservations"); err != nil {
		return nil, err
	}
	if err := s.chargeLapsed(ctx, tx); err != nil {
		return nil, err
	}
	// Reservations are read before the sums. A call that is settled in between then counts twice, which is safer than not at all.
	held, err := tx.Reservation.Query().All(ctx)
	if err != nil {
		return nil, err
	}
	for _, m := range limits {
		used, err := m.read(ctx, tx.Conn)
		if err != nil {
			return nil, err
		}
		if words, spent := m.reached(used, 1, currency); spent {
			return &Spent{i18n.Say("%s is spent: %s.", m.name, words)}, s.wake(ctx, tx)
		}
		for _, r := range held {
			if m.covers(r) {
				used.Tokens += r.MostTokens
				used.Cost += r.MostCost
			}
		}
		if _, full := m.reached(used, 1, currency); full {
			refusal = &Busy{own: slices.ContainsFunc(held, func(r *ent.Reservation) bool { return r.RunID == p.RunID })}
		}
	}
	if busy, ok := errors.AsType[*Busy](refusal); ok {
		// The more runs wait, the less often each of them polls.
		waiting, err := tx.Run.Query().Where(waitingRuns...).Count(ctx)
		busy.Until = time.Now().Add(2*time.Second + time.Duration(waiting)*20*time.Millisecond)
		return busy, err
	}
	return nil, nil
}

// reserve holds the most that a call can use: a token for each byte sent plus the longest answer, or twice the
// model's recent average if that is more. Nothing is known before a model's first call, so that reserves the whole budget.
func reserve(ctx context.Context, tx *db.Tx, p Payer, c Call) (Hold, error) {
	var calls, input, output int
	err := tx.QueryRow(ctx, `SELECT CAST(COALESCE(SUM(calls), 0) AS BIGINT),
			CAST(COALESCE(MAX(input_tokens / calls), 0) AS BIGINT),
			CAST(COALESCE(MAX(output_tokens / calls), 0) AS BIGINT)
		FROM spends WHERE level = 'INSTALLATION' AND user_id = '' AND day >= $1 AND model_id = $2`,
		time.Now().UTC().AddDate(0, -2, 0).Format(time.DateOnly), c.Model.ID).Scan(&calls, &input, &output)
	if err != nil {
		return "", err
	}
	longest := cmp.Or(c.Model.MaxOutputTokens, unboundOutput)
	if c.Model.Kind == model.KindEMBEDDING {
		longest = 0
	}
	// The likely amount is charged if the call is never settled.
	likely := ChargeOf(c.Model, max(input, c.Bytes/4), output)
	most := ChargeOf(c.Model, max(c.Bytes, 2*input), max(longest, 2*output))
	if calls == 0 {
		most = ChargeOf(c.Model, maxAmount, maxAmount)
	}
	row, err := tx.Reservation.Create().
		SetUserID(p.UserID).SetScheduleID(p.scheduleID()).SetRunID(p.RunID).SetEpoch(p.Epoch).SetModelID(c.Model.ID).
		SetMostTokens(most.InputTokens + most.OutputTokens).SetMostCost(most.Cost).
		SetInputTokens(likely.InputTokens).SetOutputTokens(likely.OutputTokens).SetCost(likely.Cost).Save(ctx)
	if err != nil {
		return "", err
	}
	return Hold(row.ID), nil
}

// Settle replaces a call's reservation with its charge. If the reservation has lapsed, the call was already charged an estimate.
func (s *Service) Settle(ctx context.Context, tx *db.Tx, p Payer, hold Hold, c Charge) error {
	if hold != "" {
		deleted, err := tx.Exec(ctx, "DELETE FROM reservations WHERE id = $1", string(hold))
		if err != nil || deleted == 0 {
			return err
		}
		if err := s.wake(ctx, tx); err != nil {
			return err
		}
	}
	if c.InputTokens+c.OutputTokens > 0 {
		runCharges.Add(tx, paid{p, c})
		dayCharges.Add(tx, paid{p, c})
	}
	return nil
}

// chargeLapsed charges an estimate for the calls whose attempt has ended without settling them, as when its process died.
func (s *Service) chargeLapsed(ctx context.Context, tx *db.Tx) error {
	lapsed, err := tx.Strings(ctx, `SELECT id FROM reservations v WHERE CASE WHEN run_id = '' THEN created_at < $1
		ELSE NOT EXISTS (SELECT 1 FROM runs r WHERE r.id = v.run_id AND r.epoch = v.epoch AND r.lease_until IS NOT NULL) END`,
		time.Now().Add(-callLimit))
	if err != nil || len(lapsed) == 0 {
		return err
	}
	rows, err := tx.Reservation.Query().Where(db.IDIn(lapsed)).All(ctx)
	if err != nil {
		return err
	}
	for _, r := range rows {
		payer := Payer{UserID: r.UserID, Schedule: &ent.Schedule{ID: r.ScheduleID}, RunID: r.RunID}
		estimate := Charge{ModelID: r.ModelID, InputTokens: r.InputTokens, OutputTokens: r.OutputTokens, Cost: r.Cost}
		if err := s.Settle(ctx, tx, payer, Hold(r.ID), estimate); err != nil {
			return err
		}
	}
	return tx.FlushAll(ctx)
}

var waitingRuns = []run.Predicate{entrun.StatusEQ(entrun.StatusWAITING), entrun.ReasonCode(Reserved)}

// wake wakes the two runs that have waited longest. With two for each settled call, more and more run at once while there is room.
func (s *Service) wake(ctx context.Context, tx *db.Tx) error {
	ids, err := tx.Run.Query().Where(waitingRuns...).Where(entrun.DueAtGT(time.Now())).
		Order(entrun.ByScheduledAt()).Limit(2).IDs(ctx)
	if err != nil {
		return err
	}
	for _, id := range ids {
		if err := s.Runs.Wake(ctx, tx, id); err != nil {
			return err
		}
	}
	return nil
}
