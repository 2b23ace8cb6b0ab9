// Package maintenance keeps maintenance windows: times in which ticks are skipped or held, and alerts are silent.
package maintenance

import (
	"context"
	"slices"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"belfry/ent"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/trigger"
)

// Set is some windows.
type Set []*ent.MaintenanceWindow

// All returns every window, whoever asks.
func All(ctx context.Context, c *ent.Client) (Set, error) {
	return c.MaintenanceWindow.Query().All(access.System(ctx))
}

// At returns the window that is open for a schedule at a moment, and when it ends. Of several, it is the one that ends last.
// The window is nil if none is open. The schedule may be nil, for an alert that is about none.
func (set Set) At(s *ent.Schedule, moment time.Time) (open *ent.MaintenanceWindow, until time.Time) {
	for _, w := range set {
		if !covers(w, s) {
			continue
		}
		start := Start(w, moment)
		hasBegun := !start.IsZero() && !start.After(moment)
		end := start.Add(w.Duration)
		if hasBegun && end.After(until) {
			open, until = w, end
		}
	}
	return open, until
}

// covers reports whether a window applies to a schedule. None applies to Belfry's own schedules.
func covers(w *ent.MaintenanceWindow, s *ent.Schedule) bool {
	switch {
	case s == nil:
		return w.Tag == ""
	case s.Source == entschedule.SourceSYSTEM:
		return false
	default:
		return w.Tag == "" || slices.Contains(s.Tags, w.Tag)
	}
}

// Start returns when a window began, if it is open at the moment, or else when it next begins. It is zero for one that is over.
func Start(w *ent.MaintenanceWindow, moment time.Time) time.Time {
	if w.StartAt != nil && w.StartAt.Add(w.Duration).After(moment) {
		return *w.StartAt
	}
	starts, err := recurrence{w.Cron, w.TimeZone}.compile()
	if err != nil {
		return time.Time{}
	}
	start, _ := starts.Next(moment.Add(-w.Duration))
	return start
}

// recurrence says when a window opens again and again.
type recurrence struct{ cron, zone string }

// compiled is a cache, because every claim of a run looks at the windows.
var compiled, _ = lru.New[recurrence, *trigger.Trigger](maxWindows) // it fails only for a size of zero

func (r recurrence) compile() (*trigger.Trigger, error) {
	if known, ok := compiled.Get(r); ok {
		return known, nil
	}
	starts, err := trigger.Compile(trigger.Spec{Kind: trigger.Cron, Expression: r.cron, TimeZone: r.zone}, trigger.Bounds{})
	if err != nil {
		return nil, err
	}
	compiled.Add(r, starts)
	return starts, nil
}
