package budget

import (
	"context"
	"strconv"
	"time"

	"belfry/ent"
	"belfry/ent/spend"
	"belfry/internal/db"
	"belfry/internal/i18n"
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
type Spent struct{ message i18n.Text }

func (e *Spent) Error() string { return e.message.String() }

// Text implements i18n.Worded.
func (e *Spent) Text() i18n.Text { return e.message }

// meter is one budget, with the query that tells how much of it is used.
type meter struct {
	// level is empty for the budget of a run.
	level spend.Level
	name  i18n.Text
	limit amount
	query string
	args  []any
	// covers reports whether a reservation counts against it.
	covers func(*ent.Reservation) bool
}

func (m meter) monthly() bool { return m.level != "" }

// meters returns the payer's budgets that have a limit.
func meters(p Payer, s settings, now time.Time) []meter {
	const monthsSum = `SELECT CAST(COALESCE(SUM(input_tokens + output_tokens), 0) AS BIGINT), COALESCE(SUM(cost), 0)
		FROM spends WHERE day >= $1 AND `
	firstDay := now.UTC().Format(monthLayout) + "-01"
	var limited []meter
	add := func(m meter) {
		if m.limit != (amount{}) {
			limited = append(limited, m)
		}
	}
	if sch := p.Schedule; sch != nil {
		add(meter{
			name:   i18n.Say("The run's budget"),
			limit:  amount{sch.MaxTokensPerRun, sch.MaxCostPerRun},
			query:  `SELECT input_tokens + output_tokens, cost FROM runs WHERE id = $1`,
			args:   []any{p.RunID},
			covers: func(r *ent.Reservation) bool { return r.RunID == p.RunID },
		})
		add(meter{
			level:  spend.LevelSCHEDULE,
			name:   i18n.Say("The schedule's monthly budget"),
			limit:  amount{sch.MaxTokensPerMonth, sch.MaxCostPerMonth},
			query:  monthsSum + `schedule_id = $2`,
			args:   []any{firstDay, sch.ID},
			covers: func(r *ent.Reservation) bool { return r.ScheduleID == sch.ID },
		})
	}
	add(meter{
		level:  spend.LevelUSER,
		name:   i18n.Say("The user's monthly budget"),
		limit:  s.of(p.UserID),
		query:  monthsSum + `level = 'USER' AND user_id = $2`,
		args:   []any{firstDay, p.UserID},
		covers: func(r *ent.Reservation) bool { return r.UserID == p.UserID },
	})
	add(meter{
		level:  spend.LevelINSTALLATION,
		name:   i18n.Say("The installation's monthly budget"),
		limit:  s.Installation,
		query:  monthsSum + `level = 'INSTALLATION' AND user_id = ''`,
		args:   []any{firstDay},
		covers: func(*ent.Reservation) bool { return true },
	})
	return limited
}

func (m meter) read(ctx context.Context, c db.Conn) (used amount, err error) {
	err = c.QueryRow(ctx, m.query, m.args...).Scan(&used.Tokens, &used.Cost)
	return used, err
}

// reached says in words what was used, when that is at least the given share of a limit.
func (m meter) reached(used amount, share float64, currency string) (i18n.Text, bool) {
	// Sums of floats have rounding errors, so a sum that is a hair below the limit has reached it.
	const slack = 1 - 1e-9
	switch {
	case m.limit.Tokens > 0 && float64(used.Tokens) >= share*float64(m.limit.Tokens):
		return i18n.Say("%d of %d tokens", used.Tokens, m.limit.Tokens), true
	case m.limit.Cost > 0 && used.Cost >= share*m.limit.Cost*slack:
		return i18n.Say("%s of %s %s", money(used.Cost), money(m.limit.Cost), currency), true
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
		if !m.monthly() {
			continue
		}
		used, err := m.read(ctx, s.DB.Conn)
		if err != nil {
			return false, err
		}
		if _, spent := m.reached(used, 1, stored.Currency); spent {
			return false, nil
		}
	}
	return true, nil
}
