package private

import (
	"context"
	"slices"
	"strings"

	"belfry/ent"
	"belfry/ent/run"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/live"
	"belfry/internal/revision"
	"belfry/internal/schedule"
)

// harmless are the fields of an edit that change neither what a run is told nor where its result
// goes. A field that is added to the API counts as steering until it is named here.
var harmless = []string{
	"name", "description", "tags", "trigger", "timeZone", "calendar", "editorMode", "startAt", "endAt", "maxRuns",
	"policy", "effort", "completenessCheck", "expectedVersion",
}

// Guard is the extension that calls Steer for each edit that needs it.
func Guard(schedules *schedule.Service) schedule.Extension {
	return schedule.Extension{Prepare: func(ctx context.Context, tx *db.Tx, e schedule.Edit) error {
		if e.Old == nil || access.Manages(ctx, e.Old.OwnerID) || access.From(ctx) == nil {
			return nil
		}
		old, err := schedules.Definition(access.System(ctx), tx.Client, e.Old)
		if err != nil || !steers(old, e) {
			return err
		}
		e.Schedule.SteeredBy = access.From(ctx).ID
		return Steer(ctx, tx, e.Old)
	}}
}

func steers(old *api.CreateScheduleInput, e schedule.Edit) bool {
	// A name and an event's payload reach the model through the prompt.
	if e.Schedule.Name != e.Old.Name && strings.Contains(e.Old.Prompt, "schedule_name") ||
		e.Schedule.EventName != e.Old.EventName && e.Schedule.EventName != "" {
		return true
	}
	before := revision.Plain(old).(map[string]any)
	for field, value := range revision.Plain(e.Input).(map[string]any) {
		if slices.Contains(harmless, field) {
			continue
		}
		for _, change := range revision.Diff(before[field], value) {
			// A client need not send back a notification's id and kind, nor a switch that is off.
			label := field == "notifications" && change.After == nil && (strings.HasSuffix(change.Field, ".id") || strings.HasSuffix(change.Field, ".kind"))
			if !label && api.Or(change.Before, "false") != api.Or(change.After, "false") {
				return true
			}
		}
	}
	return false
}

// Steer is called, with the viewer's context, in the transaction that changes what a schedule's runs
// are told or where their results go. The owner and admins always may. Anyone else is refused if the
// schedule has read a private source; if not, its runs get none until the owner has approved.
func Steer(ctx context.Context, tx *db.Tx, s *ent.Schedule) error {
	v := access.From(ctx)
	if v == nil || access.Manages(ctx, s.OwnerID) {
		return nil
	}
	ctx = access.System(ctx)
	if used, err := tx.Run.Query().Where(run.ScheduleID(s.ID), run.Private(true)).Exist(ctx); err != nil {
		return err
	} else if used {
		return apperr.Forbidden("this schedule reads private sources, so only its owner or an admin may change what it does or where its results go")
	}
	_, err := tx.Exec(ctx, "UPDATE schedules SET steered_by = $1 WHERE id = $2", v.ID, s.ID)
	tx.Publish(live.Change{Topic: live.TopicSchedule, ID: s.ID})
	return err
}

// Approve lets a schedule's runs read private sources again, for its owner or an admin who has seen this version.
func Approve(ctx context.Context, d *db.DB, scheduleID string, version int) (*ent.Schedule, error) {
	return db.Get(ctx, d, func(tx *db.Tx) (*ent.Schedule, error) {
		if err := tx.Lock(ctx, entschedule.Table, scheduleID); err != nil {
			return nil, err
		}
		row, err := access.ForRead(ctx, "schedule", tx.Schedule.Get, scheduleID)
		switch {
		case err != nil:
			return nil, err
		case !access.Manages(ctx, row.OwnerID):
			return nil, apperr.Forbidden("only its owner or an admin may approve changes to this schedule")
		case row.Version != version:
			return nil, apperr.Conflict("this schedule was changed again: it is at version %d now", row.Version)
		}
		tx.Publish(live.Change{Topic: live.TopicSchedule, ID: row.ID})
		return tx.Schedule.UpdateOne(row).SetSteeredBy("").Save(ctx)
	})
}
