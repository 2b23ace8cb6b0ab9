package maintenance

import (
	"context"
	"slices"
	"time"

	"belfry/ent"
	"belfry/ent/maintenancewindow"
	"belfry/internal/access"
	"belfry/internal/db"
	"belfry/internal/run"
)

// Ending is the end of maintenance for some schedules.
type Ending struct {
	At time.Time
	// Frees reports whether it ended for a schedule, which may be nil. It did not while another window is open for that one.
	Frees func(*ent.Schedule) bool
}

// Settle acts once on each window that has come to its end, however long ago, and returns their number.
func (s *Service) Settle(ctx context.Context, now time.Time) (settled int, err error) {
	ctx = access.System(ctx)
	set, err := All(ctx, s.DB.Read)
	if err != nil {
		return 0, err
	}
	for _, w := range set {
		if _, ok := unsettledEnd(w, now); !ok && w.SettledAt != nil {
			continue
		}
		if err := s.DB.Tx(ctx, func(tx *db.Tx) error { return s.settle(ctx, tx, w.ID, now) }); err != nil {
			return settled, err
		}
		settled++
	}
	return settled, nil
}

func (s *Service) settle(ctx context.Context, tx *db.Tx, id string, now time.Time) error {
	if err := tx.Lock(ctx, maintenancewindow.Table, id); err != nil {
		return err
	}
	// Another instance may have settled it meanwhile, or an admin may have changed it.
	w, err := db.OrNil(tx.MaintenanceWindow.Get(ctx, id))
	if w == nil {
		return err
	}
	end, hasEnded := unsettledEnd(w, now)
	if !hasEnded && w.SettledAt != nil {
		return nil
	}
	if err := tx.MaintenanceWindow.UpdateOne(w).SetSettledAt(now).Exec(ctx); err != nil || !hasEnded {
		return err
	}
	return s.ended(ctx, tx, w, end)
}

// unsettledEnd returns the first end of a window that has come and has not been acted on.
func unsettledEnd(w *ent.MaintenanceWindow, now time.Time) (time.Time, bool) {
	if w.SettledAt == nil {
		return time.Time{}, false
	}
	end := Span(w, *w.SettledAt).End
	return end, !end.IsZero() && !end.After(now)
}

// ended acts on the end of a window, which is given as it was until then.
func (s *Service) ended(ctx context.Context, tx *db.Tx, w *ent.MaintenanceWindow, at time.Time) error {
	remaining, err := All(ctx, tx.Client)
	if err != nil {
		return err
	}
	now := time.Now()
	frees := func(of *ent.Schedule) bool { return covers(w, of) && !remaining.Open(of, now) }
	return s.OnEnd(access.System(ctx), tx, Ending{At: at, Frees: frees})
}

// Retagged ends maintenance for a schedule that has just been saved without the tag of an open window.
func (s *Service) Retagged(ctx context.Context, tx *db.Tx, old, saved *ent.Schedule) error {
	if old == nil || slices.Equal(old.Tags, saved.Tags) {
		return nil
	}
	set, err := All(ctx, tx.Client)
	now := time.Now()
	if err != nil || !set.Open(old, now) {
		return err
	}
	if err := run.Release(ctx, tx, saved.ID); err != nil || set.Open(saved, now) {
		return err
	}
	frees := func(of *ent.Schedule) bool { return of != nil && of.ID == saved.ID }
	return s.OnEnd(access.System(ctx), tx, Ending{At: now, Frees: frees})
}
