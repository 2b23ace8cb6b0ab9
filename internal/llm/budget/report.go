package budget

import (
	"context"
	"time"

	"belfry/ent/model"
	"belfry/ent/schedule"
	"belfry/ent/spend"
	"belfry/ent/user"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
)

// Report adds up a month, by default this one. An admin gets the installation's, or the named user's; anyone else their own.
func (s *Service) Report(ctx context.Context, month, userID *string) (*api.UsageReport, error) {
	viewer, err := access.User(ctx)
	if err != nil {
		return nil, err
	}
	q := report{Service: s, month: api.Or(month, time.Now().UTC().Format(monthLayout)), userID: api.Or(userID, "")}
	if _, err := time.Parse(monthLayout, q.month); err != nil {
		return nil, apperr.Invalid("month", "must be like 2027-02")
	}
	if !viewer.Admin {
		if q.userID != "" && q.userID != viewer.ID {
			return nil, apperr.Forbidden("only an admin may see another user's usage")
		}
		q.userID = viewer.ID
	}
	stored, err := load(ctx, s.DB.Read)
	if err != nil {
		return nil, err
	}
	whole, limit := spend.LevelINSTALLATION, stored.Installation
	if q.userID != "" {
		whole, limit = spend.LevelUSER, stored.of(q.userID)
	}
	const top = "SUM(cost) DESC, SUM(input_tokens + output_tokens) DESC, 1 LIMIT 20"
	out := &api.UsageReport{
		Month:     q.month,
		Budget:    limit.api(),
		Total:     &api.UsageLine{Key: q.month, Name: &q.month},
		Days:      q.lines(ctx, whole, spend.FieldDay, "1"),
		Models:    q.lines(ctx, whole, spend.FieldModelID, top),
		Users:     q.lines(ctx, spend.LevelUSER, spend.FieldUserID, top),
		Schedules: q.lines(ctx, spend.LevelSCHEDULE, spend.FieldScheduleID, top),
	}
	for _, day := range out.Days {
		day.Name = &day.Key
		out.Total.Calls += day.Calls
		out.Total.InputTokens += day.InputTokens
		out.Total.OutputTokens += day.OutputTokens
		out.Total.Cost += day.Cost
	}
	c := s.DB.Read
	q.name(ctx, out.Models, c.Model.Query().Where(model.IDIn(keys(out.Models)...)).Select(model.FieldID, model.FieldName).Scan)
	q.name(ctx, out.Users, c.User.Query().Where(user.IDIn(keys(out.Users)...)).Select(user.FieldID, user.FieldName).Scan)
	schedules := c.Schedule.Query().Where(schedule.IDIn(keys(out.Schedules)...))
	q.name(ctx, out.Schedules, schedules.Select(schedule.FieldID, schedule.FieldName).Scan)
	return out, q.err
}

// report runs the queries of one report, and keeps the first error.
type report struct {
	*Service
	month, userID string
	err           error
}

func (q *report) lines(ctx context.Context, level spend.Level, column, order string) (lines []*api.UsageLine) {
	if q.err != nil {
		return nil
	}
	where := "level = $1 AND day BETWEEN $2 AND $3"
	args := []any{string(level), q.month + "-01", q.month + "-31"}
	if q.userID != "" {
		where += " AND user_id = $4"
		args = append(args, q.userID)
	}
	var rows []api.UsageLine
	rows, q.err = db.Collect(ctx, q.DB.Conn,
		func(l *api.UsageLine) []any { return []any{&l.Key, &l.Calls, &l.InputTokens, &l.OutputTokens, &l.Cost} },
		`SELECT `+column+`, CAST(SUM(calls) AS BIGINT), CAST(SUM(input_tokens) AS BIGINT), CAST(SUM(output_tokens) AS BIGINT), SUM(cost)
		FROM spends WHERE `+where+` GROUP BY 1 ORDER BY `+order, args...)
	for i := range rows {
		lines = append(lines, &rows[i])
	}
	return lines
}

// name gives each line the name of its row, where scan finds that.
func (q *report) name(ctx context.Context, lines []*api.UsageLine, scan func(context.Context, any) error) {
	var rows []struct {
		ID   string `json:"id"`
		Name string `json:"name"`
	}
	if q.err == nil {
		q.err = scan(ctx, &rows)
	}
	for _, line := range lines {
		for _, row := range rows {
			if row.ID == line.Key {
				line.Name = &row.Name
			}
		}
	}
}

func keys(lines []*api.UsageLine) []string {
	out := make([]string, len(lines))
	for i, line := range lines {
		out[i] = line.Key
	}
	return out
}
