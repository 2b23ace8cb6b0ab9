package watch

import (
	"context"
	"strconv"
	"time"

	"github.com/samber/lo"
	"github.com/tidwall/gjson"

	"belfry/ent"
	entinstance "belfry/ent/instance"
	entrun "belfry/ent/run"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/alert"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/id"
	"belfry/internal/run"
	"belfry/internal/schedule"
	"belfry/internal/target"
)

const (
	// skew is how long before its tick a job's ping may come, as two clocks differ.
	skew = time.Minute
	// alive is how lately an instance must have been seen to count as up.
	alive = time.Minute
	// WaitingForPing is the reason code of a tick within its grace.
	WaitingForPing = "waiting_for_ping"
)

// heartbeat judges the job's pings. Within the grace period it parks the run, which the ping wakes.
func (c *check) heartbeat(ctx context.Context, row *ent.WatchState) (finding, error) {
	latest := pings{
		succeeded: api.Or(row.PingedAt, time.Time{}),
		started:   api.Or(row.StartedAt, time.Time{}),
		failed:    api.Or(row.FailedAt, time.Time{}),
	}
	window := c.pingWindow()
	d := c.decider()
	verdict := d.judgePings(latest, window)
	if verdict == jobSilent || verdict == jobUnfinished {
		listened, err := c.listenedSince(ctx, c.attempt.Run.ScheduledAt)
		if err != nil || !listened {
			// The ping may have come while Belfry was down.
			return d.quiet(), err
		}
	}
	tick := c.vars.Lookup("scheduled_at").Text
	var problem i18n.Text
	switch verdict {
	case pingNotExpected:
		return d.quiet(), nil
	case pingAwaited:
		return finding{}, target.Wait(WaitingForPing, window.closes, "It waits for the job's ping.")
	case jobFailed:
		problem = reportedFailure(int64(row.ExitCode))
	case jobSilent:
		problem = i18n.Say("No ping came for the tick of %s.", tick)
	case jobUnfinished:
		problem = i18n.Say("The job started for the tick of %s, and did not end in time.", tick)
	}
	found := d.onCondition(verdict != jobSucceeded, problem, i18n.Say("The job has reported again."))
	found.Next.Counted = lo.Latest(c.state.Counted, latest.succeeded, latest.failed)
	return found, nil
}

func reportedFailure(exitCode int64) i18n.Text {
	return i18n.Say("The job reported a failure, with the exit code %d.", exitCode)
}

func (c *check) pingWindow() pingWindow {
	tick := c.attempt.Run.ScheduledAt
	window := pingWindow{
		opens:    tick.Add(-skew),
		closes:   tick.Add(c.Source.Heartbeat.Grace),
		expected: c.attempt.Run.Origin == entrun.OriginTICK,
	}
	// A job that runs at an interval is not in step with Belfry's ticks, so any ping since the last tick counts.
	if every := schedule.SpecOf(c.attempt.Schedule).Every; every > 0 {
		window.opens = tick.Add(-every)
	}
	return window
}

// listenedSince reports whether an instance has been up from a given time until now.
func (s *Service) listenedSince(ctx context.Context, since time.Time) (bool, error) {
	return s.DB.Read.Instance.Query().
		Where(entinstance.CreatedAtLTE(since), entinstance.Stopped(false), entinstance.SeenAtGT(time.Now().Add(-alive))).
		Exist(access.System(ctx))
}

func (s *Service) tryHeartbeat(ctx context.Context, scheduleID string) (*api.WatchTrial, error) {
	row, err := s.stored(ctx, scheduleID)
	if row.PingedAt == nil {
		return &api.WatchTrial{}, err
	}
	return &api.WatchTrial{Count: 1, Text: row.PingedAt.UTC().Format(time.DateTime + " MST")}, err
}

// ping is one call of a heartbeat's address.
type ping struct {
	// column is where its time is stored.
	column   string
	exitCode int64
}

const (
	startedColumn   = "started_at"
	succeededColumn = "pinged_at"
	failedColumn    = "failed_at"
)

// parsePing reads the end of a ping's address, which is empty, start, fail or an exit code.
func parsePing(signal string) (ping, error) {
	switch signal {
	case "":
		return ping{column: succeededColumn}, nil
	case "start":
		return ping{column: startedColumn}, nil
	case "fail":
		return ping{column: failedColumn, exitCode: 1}, nil
	}
	code, err := strconv.ParseUint(signal, 10, 8)
	if err != nil {
		return ping{}, apperr.Invalid("", "a ping ends with /start, /fail or an exit code from 0 to 255")
	}
	if code == 0 {
		return ping{column: succeededColumn}, nil
	}
	return ping{column: failedColumn, exitCode: int64(code)}, nil
}

// Ping takes a call of a heartbeat's webhook. It reports false if the schedule is no heartbeat.
func (s *Service) Ping(ctx context.Context, scheduleID, signal string) (bool, error) {
	row, err := access.ForRead(ctx, "webhook", s.DB.Read.Schedule.Get, scheduleID)
	if err != nil {
		return false, err
	}
	if row.TargetKind != entschedule.TargetKindWATCH || !gjson.GetBytes(row.TargetConfig, "source.heartbeat").Exists() {
		return false, nil
	}
	p, err := parsePing(signal)
	if err != nil {
		return true, err
	}
	return true, s.DB.Tx(ctx, func(tx *db.Tx) error {
		if err := p.store(ctx, tx, scheduleID); err != nil {
			return err
		}
		if err := p.updateAlert(ctx, tx, row); err != nil {
			return err
		}
		return s.wakeRuns(ctx, tx, scheduleID)
	})
}

// store keeps the exit code of the last failure.
func (p ping) store(ctx context.Context, tx *db.Tx, scheduleID string) error {
	_, err := tx.Exec(ctx, `INSERT INTO watch_states (id, schedule_id, created_at, `+p.column+`, exit_code) VALUES ($1, $2, $3, $3, $4)
		ON CONFLICT (schedule_id) DO UPDATE SET `+p.column+` = $3,
		exit_code = CASE WHEN excluded.exit_code > 0 THEN excluded.exit_code ELSE watch_states.exit_code END`,
		id.New("wst"), scheduleID, time.Now(), p.exitCode)
	return err
}

// updateAlert tells of a failure at once, since the next tick may be a day away.
// A success ends that alert, unless a tick has raised the alarm meanwhile; then a tick ends it too.
func (p ping) updateAlert(ctx context.Context, tx *db.Tx, row *ent.Schedule) error {
	key := alert.ScheduleKey(alert.WatchAlarm, row.ID)
	switch {
	case p.column == failedColumn && row.State != entschedule.StatePAUSED:
		return alert.Raise(ctx, tx, alert.Alert{
			UserID: row.OwnerID, Kind: alert.WatchAlarm, Key: key, ScheduleID: row.ID,
			Subject: row.Name, Detail: reportedFailure(p.exitCode),
		})
	case p.column == succeededColumn && !row.Alarm:
		return alert.Recover(ctx, tx, key)
	}
	return nil
}

func (s *Service) wakeRuns(ctx context.Context, tx *db.Tx, scheduleID string) error {
	waiting, err := tx.Run.Query().Where(entrun.ScheduleID(scheduleID), run.Going()).IDs(ctx)
	if err != nil {
		return err
	}
	for _, runID := range waiting {
		if err := s.Runs.Wake(ctx, tx, runID); err != nil {
			return err
		}
	}
	return nil
}
