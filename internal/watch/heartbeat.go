package watch

import (
	"cmp"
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

// heartbeat waits, with no worker held, for the tick's ping.
func (c *check) heartbeat(ctx context.Context, pings *ent.WatchState) (finding, error) {
	a := c.attempt
	tick, since := a.Run.ScheduledAt, a.Run.ScheduledAt.Add(-skew)
	if every := schedule.SpecOf(a.Schedule).Every; every > 0 {
		since = tick.Add(-every) // a job at an interval keeps its own beat
	}
	pinged, started, failed := api.Or(pings.PingedAt, time.Time{}), api.Or(pings.StartedAt, time.Time{}), api.Or(pings.FailedAt, time.Time{})
	due := tick.Add(c.Source.Heartbeat.Grace)
	var bad i18n.Text
	switch {
	case failed.After(c.state.Counted) && failed.After(pinged):
		bad = i18n.Say("The job reported a failure, with the exit code %d.", pings.ExitCode)
	case pinged.After(c.state.Counted) && pinged.After(since):
	case a.Run.Origin != entrun.OriginTICK:
		// No ping was due for it.
		return finding{Next: c.state}, nil
	case time.Now().Before(due):
		return finding{}, target.Wait(WaitingForPing, due, "It waits for the job's ping.")
	default:
		up, err := c.DB.Read.Instance.Query().Where(entinstance.CreatedAtLTE(tick), entinstance.Stopped(false), entinstance.SeenAtGT(time.Now().Add(-alive))).Exist(access.System(ctx))
		if !up {
			// The ping may have come while nobody listened.
			return finding{Next: c.state}, err
		}
		if bad = i18n.Say("No ping came for the tick of %s.", c.vars.Lookup("scheduled_at").Text); started.After(since) && started.After(pinged) {
			bad = i18n.Say("The job started for the tick of %s, and did not end in time.", c.vars.Lookup("scheduled_at").Text)
		}
	}
	found := c.turn(bad != "", bad, i18n.Say("The job has reported again."))
	found.Next.Counted = lo.Latest(c.state.Counted, pinged, failed)
	return found, nil
}

func (s *Service) tryHeartbeat(ctx context.Context, scheduleID string) (*api.WatchTrial, error) {
	pings, err := s.stored(ctx, scheduleID)
	if pings.PingedAt == nil {
		return &api.WatchTrial{}, err
	}
	return &api.WatchTrial{Count: 1, Text: pings.PingedAt.UTC().Format(time.DateTime + " MST")}, err
}

// Ping takes a call of a heartbeat's webhook, and reports false for another schedule's. signal is empty, start, fail or an exit code.
func (s *Service) Ping(ctx context.Context, scheduleID, signal string) (bool, error) {
	row, err := access.ForRead(ctx, "webhook", s.DB.Read.Schedule.Get, scheduleID)
	if err != nil || row.TargetKind != entschedule.TargetKindWATCH || !gjson.GetBytes(row.TargetConfig, "source.heartbeat").Exists() {
		return false, err
	}
	code, err := strconv.ParseUint(cmp.Or(map[string]string{"": "0", "start": "0", "fail": "1"}[signal], signal), 10, 8)
	if err != nil {
		return true, apperr.Invalid("", "a ping ends with /start, /fail or an exit code from 0 to 255")
	}
	column := lo.If(signal == "start", "started_at").ElseIf(code == 0, "pinged_at").Else("failed_at")
	return true, s.DB.Tx(ctx, func(tx *db.Tx) error {
		_, err := tx.Exec(ctx, "INSERT INTO watch_states (id, schedule_id, created_at, "+column+", exit_code) VALUES ($1, $2, $3, $3, $4) ON CONFLICT (schedule_id) DO UPDATE SET "+
			column+" = $3, exit_code = CASE WHEN excluded.exit_code > 0 THEN excluded.exit_code ELSE watch_states.exit_code END", id.New("wst"), scheduleID, time.Now(), int64(code))
		// The next tick may be a day away.
		if key := alert.ScheduleKey(alert.WatchAlarm, scheduleID); code > 0 && row.State != entschedule.StatePAUSED {
			detail := i18n.Say("The job reported a failure, with the exit code %d.", code)
			err = cmp.Or(err, alert.Raise(ctx, tx, alert.Alert{UserID: row.OwnerID, Kind: alert.WatchAlarm, Key: key, ScheduleID: scheduleID, Subject: row.Name, Detail: detail}))
		} else if column == "pinged_at" && !row.Alarm {
			err = cmp.Or(err, alert.Recover(ctx, tx, key))
		}
		waiting, findErr := tx.Run.Query().Where(entrun.ScheduleID(scheduleID), run.Going()).IDs(ctx)
		for _, runID := range waiting {
			err = cmp.Or(err, s.Runs.Wake(ctx, tx, runID))
		}
		return cmp.Or(err, findErr)
	})
}
