package watch

import (
	"context"
	"reflect"
	"time"

	"github.com/samber/lo"

	"belfry/ent"
	entschedule "belfry/ent/schedule"
	"belfry/internal/alert"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/expression"
	"belfry/internal/schedule"
	"belfry/internal/schedule/event"
	"belfry/internal/trigger"
	"belfry/internal/variable"
	"belfry/internal/watch/decide"
)

// Extension checks what a watch asks of the rest of its schedule, and does what follows from an edit.
func (s *Service) Extension() schedule.Extension {
	return schedule.Extension{Prepare: prepareEdit, Saved: s.keepHeartbeats}
}

func prepareEdit(ctx context.Context, tx *db.Tx, e schedule.Edit) error {
	row := e.Schedule
	var w spec
	if row.TargetKind == entschedule.TargetKindWATCH {
		w, _ = specOf(row.TargetConfig) // Bind wrote it
		if row.Overlap == entschedule.OverlapALLOW {
			return apperr.Invalid("policy.overlap", "a watch's checks cannot overlap, or both would tell the same news")
		}
	}
	if row.TargetKind == entschedule.TargetKindWATCH && e.Input.Target != nil {
		before, _ := specOf(api.Or(e.Old, ent.Schedule{}).TargetConfig) // a new one has none
		if err := variable.MayName(ctx, tx.Client, row.OwnerID, w.mentions(), before.mentions()); err != nil {
			return err
		}
	}
	if err := checkTemplates(ctx, tx, e, w); err != nil {
		return err
	}
	if row.Alarm && !canAlarm(row) {
		row.Alarm = false
		return alert.Resolve(ctx, tx, alert.ScheduleKey(alert.WatchAlarm, row.ID))
	}
	return nil
}

// mentions are the variables that a watch reads outside its templates. Those of the templates are checked with the schedule's.
func (w spec) mentions() []variable.Mention {
	paths, _ := expression.Reads("condition", w.Condition) // no condition reads nothing
	mentions := lo.Map(paths, func(path string, _ int) variable.Mention {
		return variable.Mention{Field: "target.watch.condition", Path: path}
	})
	if m := w.Source.Mailbox; m != nil && m.Connection != "" {
		mentions = append(mentions, variable.MentionsIn("target.watch.source.mailbox.connection", m.tokenTemplate())...)
	}
	return mentions
}

// keepHeartbeats gives a heartbeat its address as it is saved. After an edit, a tick that waits looks at its grace and its trigger again.
func (s *Service) keepHeartbeats(ctx context.Context, tx *db.Tx, edits []schedule.Edit) error {
	for _, e := range edits {
		var err error
		switch was, is := isHeartbeat(e.Old), isHeartbeat(e.Schedule); {
		case is && !was:
			err = event.OpenPingHook(ctx, tx, s.Box, e.Schedule.ID)
		case is && !reflect.DeepEqual(timesOf(e.Old), timesOf(e.Schedule)):
			err = s.retime(ctx, tx, e.Schedule.ID)
		case is && e.Input.Target != nil:
			err = s.wakeRuns(ctx, tx, e.Schedule.ID, false)
		case was && !is:
			err = event.ClosePingHook(ctx, tx, e.Schedule.ID)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// timesOf is a schedule's trigger without the days that it leaves out.
func timesOf(row *ent.Schedule) trigger.Spec {
	times := schedule.SpecOf(row)
	times.SkipDates = nil
	times.HolidayCountry = ""
	return times
}

// retime calls off the ticks of a heartbeat's earlier trigger.
func (s *Service) retime(ctx context.Context, tx *db.Tx, scheduleID string) error {
	current, err := recallLocked(ctx, tx, scheduleID)
	if err != nil {
		return err
	}
	next := current.state
	next.Retimed = time.Now()
	if err := current.store(ctx, tx, next, decide.Message{}, ""); err != nil {
		return err
	}
	return s.wakeRuns(ctx, tx, scheduleID, false)
}
