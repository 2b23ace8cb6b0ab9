package event

import (
	"context"
	"time"

	"belfry/ent"
	entrun "belfry/ent/run"
	"belfry/internal/alert"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/run"
	"belfry/internal/schedule"
)

// The bounds on the events that wait for one schedule.
const (
	MaxWaiting      = 1000
	maxWaitingBytes = 32 << 20
	// followerRoom multiplies both for the ends of runs, which nobody can send again.
	followerRoom = 10
)

// ReasonQueueFull is the reason code of a follower's event that found no room.
const ReasonQueueFull = "queue_full"

// listener is a schedule that takes events now.
type listener struct {
	id, name, ownerID string
	// counted says that its events count towards its number of runs.
	counted        bool
	waiting, bytes int
}

// send starts runs for a sender who can try again, and so refuses them all when one has no room.
func (s *Service) send(ctx context.Context, tx *db.Tx, requests []run.Request) ([]*ent.Run, error) {
	return s.admit(ctx, tx, requests, 1, func(l *listener, _ *run.Request) error {
		return apperr.Busy("%d events wait for “%s” already; the limit is %d, or %d MiB", l.waiting, l.name, MaxWaiting, maxWaitingBytes>>20)
	})
}

// follow starts the runs of followers. One that has no room is recorded as missed, and its owner is told.
func (s *Service) follow(ctx context.Context, tx *db.Tx, requests []run.Request) error {
	var alerts []alert.Alert
	_, err := s.admit(ctx, tx, requests, followerRoom, func(l *listener, q *run.Request) error {
		q.Event, q.Missed = nil, &api.RunReason{Code: ReasonQueueFull, Message: i18n.Say("Too many events were waiting already.")}
		alerts = append(alerts, alert.Alert{
			UserID: l.ownerID, Kind: alert.Missed, Key: alert.ScheduleKey(alert.Missed, l.id), ScheduleID: l.id, Subject: l.name, Detail: q.Missed.Message,
		})
		return nil
	})
	if err != nil {
		return err
	}
	return alert.Raise(ctx, tx, alerts...)
}

// admit stores a run for each request whose schedule takes events now.
// room multiplies the limits on waiting events, and full is called for a request that exceeds them.
func (s *Service) admit(ctx context.Context, tx *db.Tx, requests []run.Request, room int, full func(*listener, *run.Request) error) ([]*ent.Run, error) {
	if len(requests) == 0 {
		return nil, nil
	}
	now := time.Now()
	listeners, err := listening(ctx, tx, run.Distinct(requests, scheduleOf), now)
	if err != nil {
		return nil, err
	}
	var admitted []run.Request
	for _, q := range requests {
		l, ok := listeners[q.ScheduleID]
		switch {
		case !ok:
		case l.waiting >= room*MaxWaiting || l.bytes+len(q.Event) > room*maxWaitingBytes:
			err = full(l, &q)
		case l.counted:
			ok, err = schedule.Spend(ctx, tx, l.id, now)
		}
		if err != nil {
			return nil, err
		}
		q.Origin = entrun.OriginEVENT
		q.By = entrun.TriggeredByEVENT
		if ok {
			admitted = append(admitted, q)
			l.waiting++
			l.bytes += len(q.Event)
		}
	}
	return s.Runs.Start(ctx, tx, admitted...)
}

// listening returns those of the schedules that are within their dates, and active or a dead letter that resumes by itself.
func listening(ctx context.Context, tx *db.Tx, ids []string, now time.Time) (map[string]*listener, error) {
	waiting := " FROM runs r" + tx.Using("run_event") + " WHERE r.schedule_id = s.id AND r.origin = 'EVENT' AND r.finished_at IS NULL AND r.attempts = 0)"
	query := `SELECT id, name, owner_id, max_runs > 0 AND event_name <> '', (SELECT count(*)` + waiting + `, (SELECT COALESCE(SUM(event_size), 0)` + waiting + `
		FROM schedules s WHERE ` + tx.In("id", "$1") + ` AND (state = 'ACTIVE' OR (state = 'DEAD_LETTER' AND auto_resume))
		AND (start_at IS NULL OR start_at <= $2) AND (end_at IS NULL OR end_at >= $2)`
	if tx.Postgres() {
		// It keeps them from being deleted, and unlike Lock it waits for no other run's ending.
		query += " FOR KEY SHARE"
	}
	fields := func(l *listener) []any { return []any{&l.id, &l.name, &l.ownerID, &l.counted, &l.waiting, &l.bytes} }
	rows, err := db.Collect(ctx, tx.Conn, fields, query, tx.List(ids), now)
	listeners := make(map[string]*listener, len(rows))
	for i := range rows {
		listeners[rows[i].id] = &rows[i]
	}
	return listeners, err
}
