package watch

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/samber/lo"

	"belfry/ent"
	entrun "belfry/ent/run"
	entschedule "belfry/ent/schedule"
	"belfry/internal/api"
	"belfry/internal/db"
	"belfry/internal/run"
	"belfry/internal/schedule"
	"belfry/internal/target"
	"belfry/internal/trigger"
	"belfry/internal/watch/decide"
)

const (
	maxGrace = 31 * 24 * time.Hour
	// skew is how long before its tick a job's ping may come, as two clocks differ.
	skew = time.Minute
	// retryTime is how long a job gets at least, once Belfry is back, to repeat a ping that did not get through.
	retryTime = time.Minute
	// WaitingForPing is the reason code of a tick within its grace.
	WaitingForPing = "waiting_for_ping"
)

type heartbeat struct {
	Grace time.Duration `json:"grace"`
}

// awaitPing returns the run's tick once it can be judged. Until then it parks the run, which a ping wakes.
// A run that is no tick, such as Run now, expects no ping and has no tick.
func (c *check) awaitPing(ctx context.Context) (*decide.Tick, error) {
	if origin := c.attempt.Run.Origin; origin != entrun.OriginTICK && origin != entrun.OriginCATCH_UP {
		return nil, nil
	}
	every := schedule.SpecOf(c.attempt.Schedule).Every
	tick := c.Source.Heartbeat.tickAt(c.attempt.Run.ScheduledAt, every, run.Outage{})
	if !c.state.Job.Answers(tick) {
		down, err := run.LastDowntime(ctx, c.DB.Read)
		if err != nil {
			return nil, err
		}
		tick = c.Source.Heartbeat.tickAt(tick.At, every, down)
	}
	vars := *c.vars
	vars.Language = c.language
	tick.Name = vars.Lookup("scheduled_at").Text

	if c.state.Awaits(c.rules, tick, time.Now()) {
		return nil, target.Wait(WaitingForPing, tick.Closes, "It waits for the job's ping.")
	}
	return &tick, nil
}

// standing adds to a watch's rules whether its schedule is paused, and when it was last resumed.
func standing(rules decide.Rules, of *ent.Schedule) decide.Rules {
	rules.Paused = of.State == entschedule.StatePAUSED
	rules.Since = of.ActivatedAt
	return rules
}

// Deadline implements target.Awaiter.
func (*Service) Deadline(of *ent.Schedule, tick time.Time) (time.Time, bool) {
	w, err := specOf(of.TargetConfig)
	if err != nil || w.Source.Heartbeat == nil {
		return time.Time{}, false
	}
	return tick.Add(w.Source.Heartbeat.Grace), true
}

// tickAt works out when a tick's ping may come. every is the schedule's interval, or zero. down is Belfry's last downtime.
func (h heartbeat) tickAt(at time.Time, every time.Duration, down run.Outage) decide.Tick {
	// A job that runs at an interval is not in step with Belfry's ticks, so any ping since the last tick counts.
	tick := decide.Tick{At: at, Opens: at.Add(-lo.Ternary(every > 0, every, skew)), Closes: at.Add(h.Grace)}
	// The job could not be heard while Belfry was down, so that time does not count against its grace.
	unheardFrom := lo.Ternary(every > 0, tick.Opens, at)
	if down.Until.After(unheardFrom) && down.From.Before(tick.Closes) {
		tick.Interrupted = true
		lost := max(0, down.Until.Sub(lo.Latest(down.From, at)))
		tick.Closes = lo.Latest(tick.Closes.Add(lost), down.Until.Add(min(h.Grace, retryTime)))
	}
	return tick
}

// endTick is the change that ends a heartbeat's run. Pings change the state at any moment, so it decides once more, on the state as it is then.
// If that comes to another message than the run has, the run is tried again.
func (c *check) endTick(seen decide.Observation, now time.Time, expected decide.State) target.Change {
	return func(ctx context.Context, tx *db.Tx) error {
		current, err := recallLocked(ctx, tx, c.attempt.Schedule.ID)
		if err != nil {
			return err
		}
		next := decide.Next(standing(c.rules, current.schedule), current.state, seen, now)
		if next.LastNumber != expected.LastNumber || len(next.Untold) != len(expected.Untold) || next.Alarm != expected.Alarm {
			return c.tryAgain(ctx, tx)
		}
		message := next.Message()
		return current.store(ctx, tx, next.Told(message), message, c.attempt.Run.ID)
	}
}

// Heartbeat returns the latest pings of a schedule that the viewer has read, or nil if it is no heartbeat.
// address gives where its pings go, or nothing if there is no such place or the viewer may not edit the schedule.
func (s *Service) Heartbeat(ctx context.Context, of *ent.Schedule, address func() (string, error)) (*api.Heartbeat, error) {
	if !isHeartbeat(of) {
		return nil, nil
	}
	remembered, err := s.recall(ctx, of)
	if err != nil {
		return nil, err
	}
	shown := &api.Heartbeat{Pings: lo.Map(remembered.state.Job.Pings, func(p decide.Ping, _ int) *api.Ping {
		return &api.Ping{At: p.At, Signal: api.PingSignal(p.Signal), ExitCode: p.ExitCode, Duration: api.NilIfZero(p.Took), Body: p.Body}
	})}
	url, err := address()
	if url != "" {
		shown.URL = &url
		shown.CrontabLine = new(crontabLine(schedule.SpecOf(of), url))
	}
	return shown, err
}

// crontabLine runs a job at the schedule's times, and reports its exit code. It has no times if cron could not keep them.
func crontabLine(timing trigger.Spec, address string) string {
	command := "your-job; curl -fsS -m 10 --retry 5 -o /dev/null " + address + "/$?"
	switch every := timing.Every; {
	case len(strings.Fields(timing.Expression)) == 5 || strings.HasPrefix(timing.Expression, "@"):
		return timing.Expression + " " + command
	case every <= 0:
	case every%time.Minute == 0 && every < time.Hour && time.Hour%every == 0:
		return fmt.Sprintf("*/%d * * * * %s", every/time.Minute, command)
	case every%time.Hour == 0 && 24*time.Hour%every == 0:
		return fmt.Sprintf("0 */%d * * * %s", every/time.Hour, command)
	}
	return command
}
