package maintenance

import (
	"cmp"
	"context"
	"strings"
	"time"

	"belfry/ent"
	"belfry/ent/maintenancewindow"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/api/loader"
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
type Service struct {
	DB *db.DB
	// OnEnd tells what is still broken when a window has ended. No privacy rule applies to its ctx.
	OnEnd func(ctx context.Context, tx *db.Tx, ending Ending) error
}

// List returns the windows by name.
func (s *Service) List(ctx context.Context) ([]*ent.MaintenanceWindow, error) {
	return s.DB.Read.MaintenanceWindow.Query().Order(db.ByName).All(ctx)
}

// OpenFor returns the window that is open for a schedule now, or nil.
func (s *Service) OpenFor(ctx context.Context, of *ent.Schedule) (*ent.MaintenanceWindow, error) {
	set, err := loader.Once(ctx, "maintenance windows", func(ctx context.Context) (Set, error) { return All(ctx, s.DB.Read) })
	open, _ := set.At(of, time.Now())
	return open, err
}

// Create is for admins.
func (s *Service) Create(ctx context.Context, in api.CreateMaintenanceWindowInput) (*ent.MaintenanceWindow, error) {
	if _, err := access.Admin(ctx); err != nil {
		return nil, err
	}
	now := time.Now()
	var edit api.UpdateMaintenanceWindowInput
	api.Copy(&edit, &in)
	w, err := edited(ent.MaintenanceWindow{}, edit, now)
	if err != nil {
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
		create := tx.MaintenanceWindow.Create().SetSettledAt(now)
		describe(create.Mutation(), w)
		return create.Save(ctx)
	})
}

// Update is for admins. For the schedules that the window then covers no more, it has ended.
func (s *Service) Update(ctx context.Context, id string, in api.UpdateMaintenanceWindowInput) (*ent.MaintenanceWindow, error) {
	return s.change(ctx, id, func(tx *db.Tx, old *ent.MaintenanceWindow, now time.Time) (*ent.MaintenanceWindow, error) {
		w, err := edited(*old, in, now)
		if err != nil {
			return nil, err
		}
		update := tx.MaintenanceWindow.UpdateOne(old).SetSettledAt(now)
		describe(update.Mutation(), w)
		if w.StartAt == nil {
			update.ClearStartAt()
		} else if !sameTimes(w, old) {
			// New times reopen a window that comes once. One that recurs stays closed until its next start.
			update.ClearEndedAt()
		}
		return update.Save(ctx)
	})
}

// End is for admins. It closes an open window now. One that recurs opens again at its next start.
func (s *Service) End(ctx context.Context, id string) (*ent.MaintenanceWindow, error) {
	return s.change(ctx, id, func(tx *db.Tx, old *ent.MaintenanceWindow, now time.Time) (*ent.MaintenanceWindow, error) {
		if !Span(old, now).Has(now) {
			return nil, apperr.Conflict("this maintenance window is not open")
		}
		return tx.MaintenanceWindow.UpdateOne(old).SetEndedAt(now).SetSettledAt(now).Save(ctx)
	})
}

// Delete is for admins. It ends a window that is open.
func (s *Service) Delete(ctx context.Context, id string) error {
	_, err := s.change(ctx, id, func(tx *db.Tx, old *ent.MaintenanceWindow, _ time.Time) (*ent.MaintenanceWindow, error) {
		return nil, tx.MaintenanceWindow.DeleteOne(old).Exec(ctx)
	})
	return err
}

// writer changes a locked window, and returns what becomes of it.
type writer func(tx *db.Tx, old *ent.MaintenanceWindow, now time.Time) (*ent.MaintenanceWindow, error)

// change writes a window, and then lets go of whatever it holds no more.
func (s *Service) change(ctx context.Context, id string, write writer) (*ent.MaintenanceWindow, error) {
	return db.Get(ctx, s.DB, func(tx *db.Tx) (*ent.MaintenanceWindow, error) {
		if _, err := access.ForWrite(ctx, "maintenance window", tx.MaintenanceWindow.Get, id); err != nil {
			return nil, err
		}
		if err := tx.Lock(ctx, maintenancewindow.Table, id); err != nil {
			return nil, err
		}
		old, err := access.ForWrite(ctx, "maintenance window", tx.MaintenanceWindow.Get, id)
		if err != nil {
			return nil, err
		}
		now := time.Now()
		w, err := write(tx, old, now)
		if err != nil {
			return nil, err
		}
		if Span(old, now).Has(now) {
			if err := run.Release(ctx, tx); err != nil {
				return nil, err
			}
			return w, s.ended(ctx, tx, old, now)
		}
		if end, ok := unsettledEnd(old, now); ok {
			return w, s.ended(ctx, tx, old, end)
		}
		return w, nil
	})
}

// edited returns a window with an input laid over it. A start takes the place of a cron expression, and the other way round.
func edited(old ent.MaintenanceWindow, in api.UpdateMaintenanceWindowInput, now time.Time) (*ent.MaintenanceWindow, error) {
	w := old
	name, err := apperr.Name("name", api.Or(in.Name, old.Name))
	if err != nil {
		return nil, err
	}
	w.Name = name
	w.Tag = strings.TrimSpace(api.Or(in.Tag, old.Tag))
	if err := apperr.Text("tag", w.Tag, apperr.MaxName); err != nil {
		return nil, err
	}
	w.Hold = api.Or(in.Hold, old.Hold)
	w.Duration = api.Or(in.Duration, old.Duration)
	w.TimeZone = cmp.Or(api.Or(in.TimeZone, old.TimeZone), "UTC")
	cron := strings.TrimSpace(api.Or(in.Cron, ""))
	if in.StartAt != nil || cron != "" {
		w.StartAt, w.Cron = in.StartAt, cron
	} else if in.Cron != nil {
		w.Cron = ""
	}
	if err := checkTimes(&w); err != nil {
		return nil, err
	}
	// An open window may be shortened so far that it is over. Any other time in the past is a slip.
	isPast := w.StartAt != nil && w.StartAt.Add(w.Duration).Before(now)
	if isPast && !sameTimes(&w, &old) && !Span(&old, now).Has(now) {
		return nil, apperr.Invalid("startAt", "is so early that the window is over")
	}
	return &w, nil
}

func sameTimes(a, b *ent.MaintenanceWindow) bool {
	sameStart := api.Or(a.StartAt, time.Time{}).Equal(api.Or(b.StartAt, time.Time{}))
	return sameStart && a.Cron == b.Cron && a.Duration == b.Duration
}

func checkTimes(w *ent.MaintenanceWindow) error {
	if _, err := trigger.Zone(w.TimeZone); err != nil {
		return apperr.Invalid("timeZone", "is not an IANA zone")
	}
	isOnce, isRecurring := w.StartAt != nil, w.Cron != ""
	switch {
	case w.Duration <= 0 || w.Duration > maxDuration:
		return apperr.Invalid("duration", "must be above zero, and at most 31 days")
	case isOnce == isRecurring:
		return apperr.Invalid("startAt", "give either a start or a cron expression")
	case isOnce:
		return nil
	}
	if _, err := (recurrence{w.Cron, w.TimeZone}).compile(); err != nil {
		return apperr.Invalid("cron", "%s", apperr.As(err).Message)
	}
	return nil
}

// describe sets the fields that an admin chooses.
func describe(m *ent.MaintenanceWindowMutation, w *ent.MaintenanceWindow) {
	m.SetName(w.Name)
	m.SetTag(w.Tag)
	m.SetHold(w.Hold)
	m.SetCron(w.Cron)
	m.SetTimeZone(w.TimeZone)
	m.SetDuration(w.Duration)
	if w.StartAt != nil {
		m.SetStartAt(*w.StartAt)
	}
}
