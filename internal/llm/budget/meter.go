package budget

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"belfry/ent"
	"belfry/ent/spend"
	"belfry/internal/db"
	"belfry/internal/db/live"
	"belfry/internal/id"
	"belfry/internal/inbox"
)

const (
	monthLayout = "2006-01"
	warnAt      = 0.8
)

// Payer is whom a model call counts against.
type Payer struct {
	UserID string
	// The others are set for a call within a run.
	Schedule *ent.Schedule
	RunID    string
	Epoch    int
}

func (p Payer) scheduleID() string {
	if p.Schedule == nil {
		return ""
	}
	return p.Schedule.ID
}

// Charge is what one model call used.
type Charge struct {
	ModelID                   string
	InputTokens, OutputTokens int
	Cost                      float64
}

// Spent refuses a call, naming the budget.
type Spent struct{ message string }

func (e *Spent) Error() string { return e.message }

// meter is one budget, with the query that tells how much of it is used.
type meter struct {
	// level is empty for the budget of a run.
	level spend.Level
	name  string
	limit amount
	query string
	args  []any
	// covers reports whether a reservation counts against it.
	covers func(*ent.Reservation) bool
}

// meters returns the payer's budgets that have a limit.
func meters(p Payer, s settings, now time.Time) (limited []meter) {
	const sum = `SELECT CAST(COALESCE(SUM(input_tokens + output_tokens), 0) AS BIGINT), COALESCE(SUM(cost), 0) FROM spends WHERE day >= $1 AND `
	first := now.UTC().Format(monthLayout) + "-01"
	add := func(m meter) {
		if m.limit != (amount{}) {
			limited = append(limited, m)
		}
	}
	if sch := p.Schedule; sch != nil {
		add(meter{"", "The run's budget", amount{sch.MaxTokensPerRun, sch.MaxCostPerRun},
			`SELECT input_tokens + output_tokens, cost FROM runs WHERE id = $1`, []any{p.RunID},
			func(r *ent.Reservation) bool { return r.RunID == p.RunID }})
		add(meter{spend.LevelSCHEDULE, "The schedule's monthly budget", amount{sch.MaxTokensPerMonth, sch.MaxCostPerMonth},
			sum + `schedule_id = $2`, []any{first, sch.ID}, func(r *ent.Reservation) bool { return r.ScheduleID == sch.ID }})
	}
	add(meter{spend.LevelUSER, "The user's monthly budget", s.of(p.UserID), sum + `level = 'USER' AND user_id = $2`, []any{first, p.UserID},
		func(r *ent.Reservation) bool { return r.UserID == p.UserID }})
	add(meter{spend.LevelINSTALLATION, "The installation's monthly budget", s.Installation, sum + `level = 'INSTALLATION' AND user_id = ''`, []any{first},
		func(*ent.Reservation) bool { return true }})
	return limited
}

func (m meter) read(ctx context.Context, c db.Conn) (used amount, err error) {
	err = c.QueryRow(ctx, m.query, m.args...).Scan(&used.Tokens, &used.Cost)
	return used, err
}

// reached says in words what was used, when that is at least the given share of a limit.
func (m meter) reached(used amount, share float64, currency string) (string, bool) {
	// Sums of prices are off in their last digits.
	const slack = 1 - 1e-9
	switch {
	case m.limit.Tokens > 0 && float64(used.Tokens) >= share*float64(m.limit.Tokens):
		return fmt.Sprintf("%d of %d tokens", used.Tokens, m.limit.Tokens), true
	case m.limit.Cost > 0 && used.Cost >= share*m.limit.Cost*slack:
		return fmt.Sprintf("%s of %s %s", money(used.Cost), money(m.limit.Cost), currency), true
	}
	return "", false
}

func money(value float64) string {
	if value < 1 {
		return strconv.FormatFloat(value, 'f', 4, 64)
	}
	return strconv.FormatFloat(value, 'f', 2, 64)
}

// Allows reports whether every monthly budget of a schedule has something left.
func (s *Service) Allows(ctx context.Context, row *ent.Schedule) (bool, error) {
	stored, err := load(ctx, s.DB.Read)
	if err != nil {
		return false, err
	}
	for _, m := range meters(Payer{UserID: row.OwnerID, Schedule: row}, stored, time.Now()) {
		if m.level == "" {
			continue
		}
		used, err := m.read(ctx, s.DB.Conn)
		if _, spent := m.reached(used, 1, stored.Currency); spent || err != nil {
			return false, err
		}
	}
	return true, nil
}

// record adds a call to its run and to the day's sums.
func (s *Service) record(ctx context.Context, tx *db.Tx, p Payer, c Charge) error {
	now, scheduleID := time.Now().UTC(), p.scheduleID()
	if p.RunID != "" {
		tx.Publish(live.Change{Topic: live.TopicRun, ID: p.RunID, Parent: scheduleID})
		_, err := tx.Exec(ctx, "UPDATE runs SET input_tokens = input_tokens + $2, output_tokens = output_tokens + $3, cost = cost + $4 WHERE id = $1",
			p.RunID, c.InputTokens, c.OutputTokens, c.Cost)
		if err != nil {
			return err
		}
	}
	_, err := tx.Exec(ctx, `INSERT INTO spends (id, level, user_id, schedule_id, created_at, day, model_id, calls, input_tokens, output_tokens, cost)
		VALUES ($1, 'SCHEDULE', $4, $5, $6, $7, $8, 1, $9, $10, $11),
			($2, 'USER', $4, '', $6, $7, $8, 1, $9, $10, $11),
			($3, 'INSTALLATION', '', '', $6, $7, $8, 1, $9, $10, $11)
		ON CONFLICT (level, user_id, day, schedule_id, model_id) DO UPDATE SET calls = spends.calls + 1, cost = spends.cost + excluded.cost,
			input_tokens = spends.input_tokens + excluded.input_tokens, output_tokens = spends.output_tokens + excluded.output_tokens`,
		id.New("spn"), id.New("spn"), id.New("spn"), p.UserID, scheduleID, now, now.Format(time.DateOnly), c.ModelID, c.InputTokens, c.OutputTokens, c.Cost)
	if err != nil {
		return err
	}
	return s.warn(ctx, tx, p, c, now)
}

// warn tells of each monthly budget that this very charge took to 80%.
func (s *Service) warn(ctx context.Context, tx *db.Tx, p Payer, c Charge, now time.Time) error {
	stored, err := load(ctx, tx.Client)
	if err != nil {
		return err
	}
	for _, m := range meters(p, stored, now) {
		if m.level == "" {
			continue
		}
		used, err := m.read(ctx, tx.Conn)
		if err != nil {
			return err
		}
		words, reached := m.reached(used, warnAt, stored.Currency)
		_, before := m.reached(amount{used.Tokens - c.InputTokens - c.OutputTokens, used.Cost - c.Cost}, warnAt, stored.Currency)
		if !reached || before {
			continue
		}
		if err := inbox.Raise(ctx, tx, m.alert(p, now, fmt.Sprintf("%s is nearly spent: %s.", m.name, words))); err != nil {
			return err
		}
	}
	return nil
}

// alert goes to the payer, or for the installation's budget to the admins.
func (m meter) alert(p Payer, now time.Time, detail string) inbox.Alert {
	a := inbox.Alert{Kind: inbox.Budget, Subject: now.Format(monthLayout), Detail: detail}
	if m.level != spend.LevelINSTALLATION {
		a.UserID = p.UserID
	}
	if m.level == spend.LevelSCHEDULE {
		a.ScheduleID, a.Subject = p.Schedule.ID, p.Schedule.Name
	}
	a.Key = fmt.Sprintf("budget:%s:%s:%s", m.level, a.ScheduleID, now.Format(monthLayout))
	return a
}
