// Package maintenance keeps maintenance windows: times in which ticks are skipped or held, and alerts are silent.
package maintenance

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"belfry/ent"
	entrun "belfry/ent/run"
	entschedule "belfry/ent/schedule"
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

// Set is some windows.
type Set []*ent.MaintenanceWindow

// All returns every window, whoever asks.
func All(ctx context.Context, c *ent.Client) (Set, error) {
	return c.MaintenanceWindow.Query().All(access.System(ctx))
}

// At returns the window that covers a schedule at a moment and ends last, with its end; or nil.
// A nil schedule is covered only by a window for all. Belfry's own schedules never are.
func (set Set) At(s *ent.Schedule, moment time.Time) (open *ent.MaintenanceWindow, until time.Time) {
	of := api.Or(s, ent.Schedule{})
	for _, w := range set {
		if of.Source == entschedule.SourceSYSTEM || w.Tag != "" && !slices.Contains(of.Tags, w.Tag) {
			continue
		}
		if start := Start(w, moment); !start.IsZero() && !start.After(moment) && start.Add(w.Duration).After(until) {
			open, until = w, start.Add(w.Duration)
		}
	}
	return open, until
}

// compiled holds the triggers of recurring windows, which every claim asks for.
var compiled, _ = lru.New[[2]string, *trigger.Trigger](maxWindows) // it fails only for a size of zero

func compile(expression, zone string) (*trigger.Trigger, error) {
	if known, ok := compiled.Get([2]string{expression, zone}); ok {
		return known, nil
	}
	starts, err := trigger.Compile(trigger.Spec{Kind: trigger.Cron, Expression: expression, TimeZone: zone}, trigger.Bounds{})
	if err == nil {
		compiled.Add([2]string{expression, zone}, starts)
	}
	return starts, err
}

// Start is the first start of a window that has not ended at a moment; zero for none.
func Start(w *ent.MaintenanceWindow, moment time.Time) (start time.Time) {
	if w.StartAt != nil && w.StartAt.Add(w.Duration).After(moment) {
		return *w.StartAt
	}
	if starts, err := compile(w.Cron, w.TimeZone); err == nil {
		start, _ = starts.Next(moment.Add(-w.Duration))
	}
	return start
}

// List returns the windows by name.
func (s *Service) List(ctx context.Context) ([]*ent.MaintenanceWindow, error) {
	return s.DB.Read.MaintenanceWindow.Query().Order(db.ByName).All(ctx)
}

// Create is for admins.
func (s *Service) Create(ctx context.Context, in api.CreateMaintenanceWindowInput) (*ent.MaintenanceWindow, error) {
	_, err := access.Admin(ctx)
	name, nameErr := apperr.Name("name", in.Name)
	tag, expression, zone := strings.TrimSpace(api.Or(in.Tag, "")), strings.TrimSpace(api.Or(in.Cron, "")), cmp.Or(api.Or(in.TimeZone, ""), "UTC")
	if err := cmp.Or(err, nameErr, apperr.Text("tag", tag, apperr.MaxName)); err != nil {
		return nil, err
	}
	if _, err := trigger.Zone(zone); err != nil {
		return nil, apperr.Invalid("timeZone", "is not an IANA zone")
	}
	_, err = compile(expression, zone)
	switch {
	case in.Duration <= 0 || in.Duration > maxDuration:
		return nil, apperr.Invalid("duration", "must be above zero, and at most 31 days")
	case (in.StartAt == nil) == (expression == ""):
		return nil, apperr.Invalid("startAt", "give either a start or a cron expression")
	case in.StartAt != nil && in.StartAt.Add(in.Duration).Before(time.Now()):
		return nil, apperr.Invalid("startAt", "is so early that the window is over")
	case expression != "" && err != nil:
		return nil, apperr.Invalid("cron", "%s", apperr.As(err).Message)
	}
	return db.Get(ctx, s.DB, func(tx *db.Tx) (*ent.MaintenanceWindow, error) {
		if n, err := tx.MaintenanceWindow.Query().Count(ctx); err != nil || n >= maxWindows {
			return nil, cmp.Or(err, apperr.Limit("", "there are at most %d maintenance windows; delete one first", maxWindows))
		}
		return tx.MaintenanceWindow.Create().SetName(name).SetTag(tag).SetNillableStartAt(in.StartAt).SetCron(expression).SetTimeZone(zone).
			SetDuration(in.Duration).SetNillableHold(in.Hold).Save(ctx)
	})
}

// Delete is for admins. What any window holds is judged anew.
func (s *Service) Delete(ctx context.Context, id string) error {
	return s.DB.Tx(ctx, func(tx *db.Tx) error {
		if _, err := access.ForWrite(ctx, "maintenance window", tx.MaintenanceWindow.Get, id); err != nil {
			return err
		}
		held, err := tx.Run.Query().Where(entrun.StatusEQ(entrun.StatusPENDING), entrun.ReasonCode(run.ReasonMaintenance), entrun.DueAtNotNil()).All(ctx)
		for _, r := range held {
			r.DueAt = new(time.Now())
		}
		return cmp.Or(err, run.Postpone(ctx, tx, held), tx.MaintenanceWindow.DeleteOneID(id).Exec(ctx))
	})
}
