// Package maintenance keeps maintenance windows: times in which ticks are skipped or held, and failures page nobody.
package maintenance

import (
	"context"
	"slices"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"belfry/ent"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/db"
	"belfry/internal/trigger"
)

// Set is some windows.
type Set []*ent.MaintenanceWindow

// All returns every window, whoever asks.
func All(ctx context.Context, c *ent.Client) (Set, error) {
	return c.MaintenanceWindow.Query().All(access.System(ctx))
}

// Pinned is All for a transaction that holds something back until a window ends. The windows that are open cannot
// be changed or ended before it commits, so whoever ends one finds all that was held.
func Pinned(ctx context.Context, tx *db.Tx) (Set, error) {
	set, err := All(ctx, tx.Client)
	if err != nil || !tx.Postgres() {
		return set, err
	}
	var open []string
	for _, w := range set {
		if Span(w, time.Now()).Has(time.Now()) {
			open = append(open, w.ID)
		}
	}
	if len(open) == 0 {
		return set, nil
	}
	if _, err := tx.Exec(ctx, "SELECT 1 FROM maintenance_windows WHERE "+tx.In("id", "$1")+" FOR SHARE", tx.List(open)); err != nil {
		return nil, err
	}
	return All(ctx, tx.Client)
}

// At returns the window that is open for a schedule at a moment, and when it ends. Of several, it is the one that ends last.
// The window is nil if none is open. The schedule may be nil, for an alert that is about none.
func (set Set) At(s *ent.Schedule, moment time.Time) (open *ent.MaintenanceWindow, until time.Time) {
	for _, w := range set {
		if !covers(w, s) {
			continue
		}
		span := Span(w, moment)
		if span.Has(moment) && span.End.After(until) {
			open, until = w, span.End
		}
	}
	return open, until
}

// Open reports whether any window is open for a schedule at a moment.
func (set Set) Open(s *ent.Schedule, moment time.Time) bool {
	open, _ := set.At(s, moment)
	return open != nil
}

// maxChained is how many windows, one after the other, OpenThroughout follows.
const maxChained = 1000

// OpenThroughout reports whether windows were open for a schedule, without a gap, from one moment to another.
func (set Set) OpenThroughout(s *ent.Schedule, first, last time.Time) bool {
	moment := first
	for range maxChained {
		open, until := set.At(s, moment)
		if open == nil {
			return false
		}
		if until.After(last) {
			return true
		}
		moment = until
	}
	return false
}

// OfTick returns the window that a tick fell into, or nil. Of several, one that holds ticks goes first, so that no work is lost.
// A window that was set up after the tick does not count.
func (set Set) OfTick(s *ent.Schedule, tick time.Time) (found *ent.MaintenanceWindow) {
	for _, w := range set {
		if !covers(w, s) || !w.CreatedAt.Before(tick) || !Span(w, tick).Has(tick) {
			continue
		}
		if w.Hold {
			return w
		}
		found = w
	}
	return found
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

// Period is one time that a window is open. End is the first instant after it.
type Period struct{ Start, End time.Time }

// Has reports whether a moment lies in the period.
func (p Period) Has(moment time.Time) bool { return !moment.Before(p.Start) && moment.Before(p.End) }

// Span returns the period in which a window is open at the moment, or else its next. It is zero for a window that is over.
func Span(w *ent.MaintenanceWindow, moment time.Time) Period {
	startsAfter := moment.Add(-w.Duration)
	if w.EndedAt != nil && w.EndedAt.After(startsAfter) && !w.EndedAt.After(moment) {
		startsAfter = *w.EndedAt
	}
	start, ok := firstStart(w, startsAfter)
	if !ok {
		return Period{}
	}
	span := Period{Start: start, End: start.Add(w.Duration)}
	if w.EndedAt != nil && w.EndedAt.After(moment) && span.Has(*w.EndedAt) {
		span.End = *w.EndedAt
	}
	return span
}

func firstStart(w *ent.MaintenanceWindow, after time.Time) (time.Time, bool) {
	if w.StartAt != nil {
		return *w.StartAt, w.StartAt.After(after)
	}
	starts, err := recurrence{w.Cron, w.TimeZone}.compile()
	if err != nil {
		return time.Time{}, false
	}
	return starts.Next(after)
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
