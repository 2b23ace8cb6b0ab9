package handler

import (
	"context"
	"time"

	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/schedule"
)

// systemSchedules are Belfry's own. Each is known by its handler, whatever an admin has renamed it to.
var systemSchedules = []struct{ handler, name, description, cron string }{
	{"backup", "Backup", "Writes the database to a file, and deletes the oldest backups.", "0 3 * * *"},
	{"maintenance", "Maintenance", "Deletes what has expired, and keeps the database quick.", "30 3 * * *"},
}

// EnsureSystemSchedules creates those that are missing. Instances may call it at the same moment.
func EnsureSystemSchedules(ctx context.Context, d *db.DB, schedules *schedule.Service) error {
	ctx = access.System(ctx)
	return d.Tx(ctx, func(tx *db.Tx) error {
		if err := tx.LockName(ctx, "system schedules"); err != nil {
			return err
		}
		for _, s := range systemSchedules {
			own := tx.Schedule.Query().Where(entschedule.SourceEQ(entschedule.SourceSYSTEM), entschedule.SourceID(s.handler))
			exists, err := own.Exist(ctx)
			if err != nil {
				return err
			}
			if exists {
				continue
			}
			origin := schedule.Origin{Source: entschedule.SourceSYSTEM, SourceID: s.handler}
			_, err = schedules.CreateFor(ctx, tx, origin, &api.CreateScheduleInput{
				Name: s.name, Description: &s.description,
				Trigger: &api.TriggerInput{Cron: &api.CronTriggerInput{Expression: s.cron, TimeZone: "UTC"}},
				Target:  &api.TargetInput{Handler: &api.HandlerTargetInput{Name: s.handler}},
				// A week with a full disk must not switch backups off for good.
				Policy: &api.PolicyInput{Timeout: new(2 * time.Hour), DeadLetterAfter: new(0)},
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// KeepSystemTarget is a schedule.Extension's Prepare. A system schedule acts for nobody, so it may run nothing but its handler.
func KeepSystemTarget(_ context.Context, _ *db.Tx, e schedule.Edit) error {
	s := e.Schedule
	if s.Source == entschedule.SourceSYSTEM && (s.TargetKind != entschedule.TargetKindHANDLER || s.TargetID != s.SourceID) {
		return apperr.Invalid("target", "this system schedule always runs the handler %s; create another schedule for other work", s.SourceID)
	}
	return nil
}
