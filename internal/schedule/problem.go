package schedule

import (
	"context"
	"slices"
	"strings"
	"time"

	"entgo.io/ent/dialect/sql"

	"belfry/ent"
	"belfry/ent/instance"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/run"
)

// unarmedAfter is how far a cursor may lie in the past before its schedule counts as not scheduled.
const unarmedAfter = 10 * time.Second

// Instances counts the instances that run schedules at this moment.
func (s *Service) Instances(ctx context.Context) (int, error) {
	now, err := s.db.Now(ctx)
	if err != nil {
		return 0, err
	}
	return s.db.Read.Instance.Query().Where(instance.Stopped(false), instance.SeenAtGT(now.Add(-s.settings.LeaseDuration))).Count(access.System(ctx))
}

// Problems says why a schedule cannot run, given the number of instances.
func Problems(row *ent.Schedule, instances int, now time.Time) []*api.ScheduleProblem {
	var problems []*api.ScheduleProblem
	add := func(kind api.ProblemKind, format string, args ...any) {
		problems = append(problems, &api.ScheduleProblem{Kind: kind, Reason: i18n.Say(format, args...)})
	}
	if row.TargetMissing && row.State != entschedule.StateENDED {
		add(api.ProblemKindNoHandler, "Its %s no longer exists. Choose another target.", i18n.Word(strings.ToLower(string(row.TargetKind))))
	} else if row.Obstacle != "" && row.State != entschedule.StateENDED {
		add(api.ProblemKindCannotRun, "%s", row.Obstacle)
	}
	switch {
	case row.State != entschedule.StateACTIVE || row.EventName != "":
	case row.NeverFires != "":
		add(api.ProblemKindNotScheduled, "Its stored trigger cannot be used (%s). Edit the trigger.", row.NeverFires)
	case instances == 0:
		add(api.ProblemKindNotScheduled, "No instance runs the scheduler. Start one with BELFRY_SCHEDULER_ENABLED=true.")
	case row.NextTickAt != nil && row.NextTickAt.Before(now.Add(-unarmedAfter)):
		add(api.ProblemKindNotScheduled, "No pass has stored its tick of %s. The server's log may say why.", row.NextTickAt.UTC().Format(time.RFC3339))
	}
	return problems
}

// notRunnable matches the schedules that have Problems.
func (s *Service) notRunnable(ctx context.Context, now time.Time) (Predicate, error) {
	instances, err := s.Instances(ctx)
	// Each part reads one small index, which an OR would not.
	parts := []Predicate{
		// ent would write the bare column, for which SQLite takes no index.
		entschedule.And(func(s *sql.Selector) { s.Where(sql.ExprP(s.C(entschedule.FieldTargetMissing) + " = true")) }, entschedule.StateNEQ(entschedule.StateENDED)),
		entschedule.And(func(s *sql.Selector) { s.Where(sql.ExprP(s.C(entschedule.FieldObstacle) + " <> ''")) }, entschedule.StateNEQ(entschedule.StateENDED)),
		entschedule.NeverFiresGT(""),
		entschedule.NextTickAtLT(now.Add(-unarmedAfter)),
	}
	if instances == 0 {
		return entschedule.Or(parts[0], parts[1], entschedule.And(entschedule.StateEQ(entschedule.StateACTIVE), entschedule.EventName(""))), err
	}
	return func(outer *sql.Selector) {
		var union *sql.Selector
		for _, part := range parts {
			ids := sql.Dialect(outer.Dialect()).Select("id").From(sql.Table(entschedule.Table))
			part(ids)
			if union == nil {
				union = ids
			} else {
				union.UnionAll(ids)
			}
		}
		outer.Where(sql.In(outer.C("id"), union))
	}, err
}

// TargetNames returns the names of the targets of one kind that exist.
func (s *Service) TargetNames(ctx context.Context, kind entschedule.TargetKind, ids []string) (map[string]string, error) {
	if s.kinds[kind] == nil {
		return nil, nil
	}
	return s.kinds[kind].Names(access.System(ctx), s.db.Read, ids)
}

// FindGoneTargets marks the schedules whose target vanished without being deleted, as a handler can in an upgrade.
func (s *Service) FindGoneTargets(ctx context.Context) (int, error) {
	total := 0
	for kind := range s.kinds {
		used, err := s.db.Strings(ctx, "SELECT DISTINCT target_id FROM schedules WHERE target_kind = $1", string(kind))
		if err != nil {
			return total, err
		}
		for ids := range slices.Chunk(used, armBatch) {
			names, err := s.TargetNames(ctx, kind, ids)
			if err != nil {
				return total, err
			}
			gone := slices.DeleteFunc(ids, func(id string) bool { _, exists := names[id]; return exists })
			if len(gone) == 0 {
				continue
			}
			if err := s.db.Tx(ctx, func(tx *db.Tx) error { return TargetGone(ctx, tx, kind, gone...) }); err != nil {
				return total, err
			}
			total += len(gone)
		}
	}
	return total, nil
}

// Health counts over what the viewer may read. The role is the caller's to set.
func (s *Service) Health(ctx context.Context) (*api.Health, error) {
	now := time.Now()
	broken, err := s.notRunnable(ctx, now)
	if err != nil {
		return nil, err
	}
	h := &api.Health{}
	schedules, runs := s.db.Read.Schedule.Query, s.db.Read.Run.Query
	for counter, count := range map[*int]func(context.Context) (int, error){
		&h.Active:      func(ctx context.Context) (int, error) { return s.countOwned(ctx, entschedule.StateACTIVE) },
		&h.DeadLetter:  schedules().Where(entschedule.StateEQ(entschedule.StateDEAD_LETTER)).Count,
		&h.Overdue:     schedules().Where(withRun(run.Overdue(now))).Count,
		&h.Alarms:      schedules().Where(inAlarm).Count,
		&h.NotRunnable: schedules().Where(broken).Count,
		&h.Running:     runs().Where(run.Running()).Count,
		&h.Failures24h: runs().Where(run.FailedLately(now)).Count,
	} {
		*counter, err = count(ctx)
		if err != nil {
			return nil, err
		}
	}
	return h, nil
}

// inAlarm is written as its partial index is.
func inAlarm(q *sql.Selector) { q.Where(sql.ExprP(q.C(entschedule.FieldAlarm))) }

// SetAlarm notes whether a locked schedule's watch is in alarm.
func SetAlarm(ctx context.Context, tx *db.Tx, scheduleID string, alarm bool) error {
	tx.Publish(run.ScheduleChanged(scheduleID))
	_, err := tx.Exec(ctx, "UPDATE schedules SET alarm = $2 WHERE id = $1", scheduleID, alarm)
	return err
}

// Warnings names the settings of a schedule that will not hold as they are written.
func (s *Service) Warnings(row *ent.Schedule) []i18n.Text {
	if limit := s.settings.MaxAttempts; limit > 0 && row.MaxRetries >= limit {
		return []i18n.Text{i18n.Say("It is set to %d retries, but this installation allows a run %d attempts in all (BELFRY_SCHEDULER_MAX_ATTEMPTS).", row.MaxRetries, limit)}
	}
	return nil
}
