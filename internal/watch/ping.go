package watch

import (
	"context"
	"io"
	"strconv"
	"strings"
	"time"

	entrun "belfry/ent/run"
	"belfry/internal/access"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/id"
	"belfry/internal/markup"
	"belfry/internal/run"
	"belfry/internal/schedule/event"
	"belfry/internal/tmpl"
	"belfry/internal/watch/decide"
)

const (
	// maxPingBody is the most characters that are kept of a ping's body, and maxPingRead the most bytes that are read.
	maxPingBody = 1000
	maxPingRead = 16 << 10
)

// parsePing reads the end of a ping's address, which is empty, start, fail, log or an exit code.
func parsePing(signal string) (decide.Ping, error) {
	switch strings.ToLower(signal) {
	case "":
		return decide.Ping{Signal: decide.Succeeded}, nil
	case "start":
		return decide.Ping{Signal: decide.Started}, nil
	case "fail":
		return decide.Ping{Signal: decide.Failed}, nil
	case "log":
		return decide.Ping{Signal: decide.Logged}, nil
	}
	code, err := strconv.ParseUint(signal, 10, 8)
	if err != nil {
		return decide.Ping{}, apperr.Invalid("", "a ping ends with /start, /fail, /log or an exit code from 0 to 255")
	}
	if code == 0 {
		return decide.Ping{Signal: decide.Succeeded, ExitCode: new(0)}, nil
	}
	return decide.Ping{Signal: decide.Failed, ExitCode: new(int(code))}, nil
}

// Ping takes a call of a heartbeat's webhook. It reports false, and leaves the body unread, if the schedule is no heartbeat.
func (s *Service) Ping(ctx context.Context, call event.PingCall) (bool, error) {
	of, err := access.ForRead(ctx, "webhook", s.DB.Read.Schedule.Get, call.ScheduleID)
	if err != nil || !isHeartbeat(of) {
		return false, err
	}
	ping, err := parsePing(call.Signal)
	if err != nil {
		return true, err
	}
	start, _ := io.ReadAll(io.LimitReader(call.Body, maxPingRead)) // a body that breaks off does not undo the ping
	// A job that prints its commands prints the address too.
	body := call.Secrets.Hide(markup.WithoutColours(db.Clean(string(start))))
	ping.Body = tmpl.Shorten(strings.TrimSpace(body), maxPingBody)
	return true, s.DB.Tx(ctx, func(tx *db.Tx) error { return s.takePing(ctx, tx, call.ScheduleID, ping) })
}

// takePing stores a ping. If that raises or ends the alarm, it sends the message at once, since the next tick may be a day away.
func (s *Service) takePing(ctx context.Context, tx *db.Tx, scheduleID string, ping decide.Ping) error {
	current, err := recallLocked(ctx, tx, scheduleID)
	if err != nil {
		return err
	}
	of := current.schedule
	w, err := specOf(of.TargetConfig)
	if err != nil {
		return err
	}
	rules := standing(w.rules(of.Parameters), of)
	next := decide.Next(rules, current.state, decide.Observation{Ping: &ping}, time.Now())
	message := next.Message()
	speaks := next.LastNumber > current.state.LastNumber
	followsUp := speaks && message.Alarms() && w.Then != nil
	if speaks {
		next = next.Told(message)
	}
	if followsUp {
		next = next.WithFollowUp(message)
	}

	announcement := run.Request{ID: id.New("run"), ActorName: "ping"}
	if err := current.store(ctx, tx, next, message, announcement.ID); err != nil {
		return err
	}
	if err := event.NoteUse(ctx, tx, scheduleID); err != nil {
		return err
	}
	if speaks {
		if err := s.announce(ctx, tx, of, announcement, message); err != nil {
			return err
		}
	}
	if ping.Signal == decide.Started || ping.Signal == decide.Logged {
		return nil
	}
	return s.wakeRuns(ctx, tx, scheduleID, followsUp && run.Blocked(of) == nil)
}

// wakeRuns wakes the ticks that wait for a ping. With orStart, it starts a run if there is none.
func (s *Service) wakeRuns(ctx context.Context, tx *db.Tx, scheduleID string, orStart bool) error {
	going, err := tx.Run.Query().Where(entrun.ScheduleID(scheduleID), run.Going()).IDs(ctx)
	if err != nil {
		return err
	}
	if len(going) == 0 && orStart {
		_, err := s.Runs.Start(ctx, tx, run.Request{ScheduleID: scheduleID, Origin: entrun.OriginEVENT, By: entrun.TriggeredByEVENT, ActorName: "ping"})
		return err
	}
	for _, runID := range going {
		if err := s.Runs.Wake(ctx, tx, runID); err != nil {
			return err
		}
	}
	return nil
}
