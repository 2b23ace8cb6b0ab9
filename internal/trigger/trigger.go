// Package trigger computes when a schedule fires. It reads no clock and no database: the same
// trigger gives the same ticks on every instance, before and after a restart.
package trigger

import (
	"hash/fnv"
	"regexp"
	"sort"
	"strings"
	"time"

	"belfry/internal/apperr"
)

// Kind says which fields of a Spec apply.
type Kind string

// The kinds of trigger.
const (
	Cron        Kind = "CRON"
	Interval    Kind = "INTERVAL"
	Once        Kind = "ONCE"
	Event       Kind = "EVENT"
	BusinessDay Kind = "BUSINESS_DAY"
)

// Where an interval's ticks are counted from.
const (
	AnchorClock      = "CLOCK"
	AnchorActivation = "ACTIVATION"
	// AnchorStart counts from Bounds.StartAt, which is the first tick; with none it is AnchorActivation.
	AnchorStart = "START"
)

// Belfry's own events. Followed by a colon and a schedule's id, each is of that schedule alone.
const (
	RunCompleted = "run.completed"
	RunFailed    = "run.failed"
)

// RunEvent splits the name of one of Belfry's own events. scheduleID is empty when it is of every schedule.
func RunEvent(name string) (event, scheduleID string, ok bool) {
	event, scheduleID, _ = strings.Cut(name, ":")
	return event, scheduleID, event == RunCompleted || event == RunFailed
}

// MaxJitter is the longest delay that Spec.Jitter may ask for.
const MaxJitter = 24 * time.Hour

// Spec is a trigger as it is stored. Its JSON form must stay readable by every later version.
type Spec struct {
	Kind       Kind   `json:"kind"`
	Expression string `json:"expression,omitzero"`
	// TimeZone is an IANA name; empty is UTC.
	TimeZone string        `json:"timeZone,omitzero"`
	Every    time.Duration `json:"every,omitzero"`
	// Anchor is one of the anchors; empty is AnchorClock.
	Anchor string    `json:"anchor,omitzero"`
	At     time.Time `json:"at,omitzero"`
	Event  string    `json:"event,omitzero"`
	// Nth is the business day of the month; a negative one counts from the end.
	Nth int `json:"nth,omitzero"`
	// TimeOfDay, such as "09:00", is when a business day's tick falls.
	TimeOfDay string `json:"timeOfDay,omitzero"`
	// SkipDates, such as "2027-01-31" in the zone, have no ticks and are not business days.
	SkipDates []string `json:"skipDates,omitzero"`
	// HolidayCountry is one of Countries. Its public holidays count as skip dates.
	HolidayCountry string `json:"holidayCountry,omitzero"`
	// Jitter delays every tick by one amount below it, which follows from Bounds.Seed.
	Jitter time.Duration `json:"jitter,omitzero"`
}

// Bounds is what a schedule and the installation add to a Spec.
type Bounds struct {
	// Seed is the schedule's id. With none there is no jitter.
	Seed string
	// ActivatedAt is what AnchorActivation counts from.
	ActivatedAt time.Time
	// StartAt and EndAt are inclusive; zero is open.
	StartAt, EndAt time.Time
	// MinInterval slows faster triggers to this.
	MinInterval time.Duration
}

// series is an ascending sequence of instants, in milliseconds since the Unix epoch.
type series interface {
	// first returns the earliest instant that is not before from.
	first(from int64) (int64, bool)
	// count returns the number of instants in [from, to).
	count(from, to int64) int
}

const (
	second = int64(1000)
	minute = 60 * second
	hour   = 60 * minute
	day    = 24 * hour
	// horizon ends a search for the next tick. The rarest expression, the fifth Monday of
	// February, comes round within 40 years.
	horizon = 50 * 366 * day
	// RFC 3339 has the years 1 to 9999.
	startOfTime = -62135596800 * second
	endOfTime   = 253402300800 * second
)

// Trigger is a checked Spec. It is safe for concurrent use.
type Trigger struct {
	spec     Spec
	location *time.Location
	cron     *expression
	// ticks is nil for an event.
	ticks series
	// offset is the jitter, added to every instant of ticks. The result lies in [start, end).
	offset, start, end int64
	slowedTo           time.Duration
}

// Compile checks spec and returns an apperr.Error that names the API's field if it is wrong.
// A trigger whose ticks are all past, or all on skipped days, compiles: Next says so.
func Compile(spec Spec, bounds Bounds) (*Trigger, error) {
	location, err := Zone(spec.TimeZone)
	if err != nil {
		return nil, apperr.Under(zoneField(spec.Kind), err)
	}
	t := &Trigger{spec: spec, location: location, start: startOfTime, end: endOfTime}
	closed, err := newCalendar(spec)
	if err != nil {
		return nil, err
	}
	if err := t.setTicks(closed, bounds); err != nil {
		return nil, err
	}
	if err := t.setBounds(bounds); err != nil {
		return nil, err
	}
	return t, nil
}

func zoneField(kind Kind) string {
	switch kind {
	case Cron:
		return "trigger.cron.timeZone"
	case BusinessDay:
		return "trigger.businessDay.timeZone"
	default:
		return "timeZone"
	}
}

func (t *Trigger) setTicks(closed calendar, bounds Bounds) error {
	floor := bounds.MinInterval.Truncate(time.Millisecond)
	switch t.spec.Kind {
	case Cron:
		parsed, err := parseCron(t.spec.Expression)
		if err != nil {
			return apperr.Under("trigger.cron.expression", err)
		}
		t.cron = parsed
		t.ticks = closed.skip(zoned{t.cron, t.location, t.cron.fixedTime}, t.location)
		if floor > time.Second && t.cron.shortestGap() < floor.Milliseconds() {
			t.ticks = slowed{t.ticks, floor.Milliseconds()}
			t.slowedTo = floor
		}
	case Interval:
		ticks, err := newInterval(t.spec, bounds, t.location, floor)
		if err != nil {
			return err
		}
		if t.spec.Every < floor {
			t.slowedTo = floor
		}
		t.ticks = closed.skip(ticks, t.location)
	case Once:
		if t.spec.At.IsZero() {
			return apperr.Invalid("trigger.once", "must be a time")
		}
		t.ticks = closed.skip(instant(ceilMilli(t.spec.At)), t.location)
	case BusinessDay:
		days, err := newBusinessDays(t.spec, closed)
		if err != nil {
			return err
		}
		t.ticks = zoned{days, t.location, true}
	case Event:
		return CheckEventName("trigger.event.name", t.spec.Event)
	default:
		return apperr.Invalid("trigger", "%q is not a kind of trigger", t.spec.Kind)
	}
	return nil
}

func (t *Trigger) setBounds(bounds Bounds) error {
	if t.spec.Jitter < 0 || t.spec.Jitter > MaxJitter {
		return apperr.Invalid("calendar.jitter", "must be between 0 and 24 hours")
	}
	if limit := t.spec.Jitter.Milliseconds(); limit > 0 && bounds.Seed != "" {
		hash := fnv.New64a()
		_, _ = hash.Write([]byte(bounds.Seed))
		t.offset = int64(hash.Sum64() % uint64(limit))
	}
	if !bounds.StartAt.IsZero() {
		t.start = ceilMilli(bounds.StartAt)
	}
	if !bounds.EndAt.IsZero() {
		if bounds.EndAt.Before(bounds.StartAt) {
			return apperr.Invalid("endAt", "must not be before the start")
		}
		t.end = min(t.end, bounds.EndAt.UnixMilli()+1)
	}
	return nil
}

var eventName = regexp.MustCompile(`^[\pL\pN][\pL\pN._:/-]{0,199}$`)

// CheckEventName refuses, at field, what cannot be the name of an event.
func CheckEventName(field, name string) error {
	if !eventName.MatchString(name) {
		return apperr.Invalid(field, "must be 1 to 200 letters, digits and . _ : / -, such as order.created")
	}
	return nil
}

// Next returns the first tick strictly after the given time, in UTC and whole milliseconds.
// It is false for an event, and when no tick is left.
func (t *Trigger) Next(after time.Time) (time.Time, bool) {
	tick, ok := t.first(after.UnixMilli() + 1)
	if !ok {
		return time.Time{}, false
	}
	return utc(tick), true
}

func (t *Trigger) first(from int64) (int64, bool) {
	if t.ticks == nil || from >= t.end {
		return 0, false
	}
	tick, ok := t.ticks.first(max(from, t.start) - t.offset)
	tick += t.offset
	return tick, ok && tick < t.end
}

// Count returns the number of ticks in (after, until]. Its cost follows the days between the two,
// not the ticks, unless a cron expression is slowed.
func (t *Trigger) Count(after, until time.Time) int {
	from := max(after.UnixMilli()+1, t.start)
	to := min(until.UnixMilli()+1, t.end)
	if t.ticks == nil || from >= to {
		return 0
	}
	return t.ticks.count(from-t.offset, to-t.offset)
}

// Span returns the number of ticks in (after, until], and the last of them.
func (t *Trigger) Span(after, until time.Time) (count int, last time.Time) {
	count = t.Count(after, until)
	if count == 0 {
		return 0, time.Time{}
	}
	from, _ := t.first(after.UnixMilli() + 1)
	if count == 1 {
		return count, utc(from)
	}
	// The last tick is the first instant with no tick between it and the end.
	to := until.UnixMilli() + 1
	distance := sort.Search(int(to-from), func(i int) bool {
		tick, ok := t.first(from + int64(i) + 1)
		return !ok || tick >= to
	})
	return count, utc(from + int64(distance))
}

// Slowed reports whether Bounds.MinInterval holds the trigger back.
func (t *Trigger) Slowed() bool { return t.slowedTo > 0 }

// Location returns the zone in which the trigger's dates and times of day are meant.
func (t *Trigger) Location() *time.Location { return t.location }

func utc(milli int64) time.Time { return time.UnixMilli(milli).UTC() }

func ceilMilli(t time.Time) int64 { return t.Add(time.Millisecond - 1).UnixMilli() }

// floorTo rounds n down to a multiple of step, also below zero.
func floorTo(n, step int64) int64 { return n - (n%step+step)%step }

func ceilTo(n, step int64) int64 { return floorTo(n+step-1, step) }
