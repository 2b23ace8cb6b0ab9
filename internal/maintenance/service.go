package maintenance

import (
	"cmp"
	"context"
	"strings"
	"time"

	"belfry/ent"
	entrun "belfry/ent/run"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/run"
	"belfry/internal/trigger"
)

const (
	maxDuration = 31 * 24 * time.Hour
	maxWindows  = 200
)

// Service manages the windows.
type Service struct{ DB *db.DB }

// List returns the windows by name.
func (s *Service) List(ctx context.Context) ([]*ent.MaintenanceWindow, error) {
	return s.DB.Read.MaintenanceWindow.Query().Order(db.ByName).All(ctx)
}

// Create is for admins.
func (s *Service) Create(ctx context.Context, in api.CreateMaintenanceWindowInput) (*ent.MaintenanceWindow, error) {
	if _, err := access.Admin(ctx); err != nil {
		return nil, err
	}
	name, err := apperr.Name("name", in.Name)
	if err != nil {
		return nil, err
	}
	tag := strings.TrimSpace(api.Or(in.Tag, ""))
	if err := apperr.Text("tag", tag, apperr.MaxName); err != nil {
		return nil, err
	}
	repeats := recurrence{cron: strings.TrimSpace(api.Or(in.Cron, "")), zone: cmp.Or(api.Or(in.TimeZone, ""), "UTC")}
	if err := checkTimes(in, repeats, time.Now()); err != nil {
		return nil, err
	}

	return db.Get(ctx, s.DB, func(tx *db.Tx) (*ent.MaintenanceWindow, error) {
		count, err := tx.MaintenanceWindow.Query().Count(ctx)
		if err != nil {
			return nil, err
		}
		if count >= maxWindows {
			return nil, apperr.Limit("", "there are at most %d maintenance windows; delete one first", maxWindows)
		}
		return tx.MaintenanceWindow.Create().
			SetName(name).SetTag(tag).SetNillableHold(in.Hold).
			SetNillableStartAt(in.StartAt).SetCron(repeats.cron).SetTimeZone(repeats.zone).SetDuration(in.Duration).
			Save(ctx)
	})
}

func checkTimes(in api.CreateMaintenanceWindowInput, repeats recurrence, now time.Time) error {
	if _, err := trigger.Zone(repeats.zone); err != nil {
		return apperr.Invalid("timeZone", "is not an IANA zone")
	}
	isOnce, isRecurring := in.StartAt != nil, repeats.cron != ""
	switch {
	case in.Duration <= 0 || in.Duration > maxDuration:
		return apperr.Invalid("duration", "must be above zero, and at most 31 days")
	case isOnce == isRecurring:
		return apperr.Invalid("startAt", "give either a start or a cron expression")
	case isOnce && in.StartAt.Add(in.Duration).Before(now):
		return apperr.Invalid("startAt", "is so early that the window is over")
	case isOnce:
		return nil
	}
	if _, err := repeats.compile(); err != nil {
		return apperr.Invalid("cron", "%s", apperr.As(err).Message)
	}
	return nil
}

// Delete is for admins. It makes every held run due, so that the engine looks again at the windows that remain.
func (s *Service) Delete(ctx context.Context, id string) error {
	return s.DB.Tx(ctx, func(tx *db.Tx) error {
		if _, err := access.ForWrite(ctx, "maintenance window", tx.MaintenanceWindow.Get, id); err != nil {
			return err
		}
		held, err := tx.Run.Query().
			Where(entrun.StatusEQ(entrun.StatusPENDING), entrun.ReasonCode(run.ReasonMaintenance), entrun.DueAtNotNil()).
			All(ctx)
		if err != nil {
			return err
		}
		for _, r := range held {
			r.DueAt = new(time.Now())
		}
		if err := run.Postpone(ctx, tx, held); err != nil {
			return err
		}
		return tx.MaintenanceWindow.DeleteOneID(id).Exec(ctx)
	})
}
