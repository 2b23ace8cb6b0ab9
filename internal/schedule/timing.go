package schedule

import (
	"encoding/json"
	"time"

	"belfry/ent"
	entschedule "belfry/ent/schedule"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/trigger"
)

// MaxPreview is the most ticks in a preview.
const MaxPreview = 1000

// SpecOf reads a schedule's stored trigger. One that is damaged has no kind, and does not compile.
func SpecOf(row *ent.Schedule) trigger.Spec {
	var spec trigger.Spec
	if json.Unmarshal(row.Trigger, &spec) != nil {
		return trigger.Spec{}
	}
	return spec
}

// Compile returns a schedule's trigger, within its dates.
func (s *Service) Compile(row *ent.Schedule) (*trigger.Trigger, error) {
	return s.compile(SpecOf(row), row)
}

func (s *Service) compile(spec trigger.Spec, row *ent.Schedule) (*trigger.Trigger, error) {
	return trigger.Compile(spec, trigger.Bounds{
		Seed: row.ID, ActivatedAt: row.ActivatedAt, MinInterval: s.settings.MinInterval,
		StartAt: api.Or(row.StartAt, time.Time{}), EndAt: api.Or(row.EndAt, time.Time{}),
	})
}

// merge lays the inputs that were given over a spec.
func (s *Service) merge(spec trigger.Spec, in *api.TriggerInput, zone *string, calendar *api.CalendarInput) (trigger.Spec, error) {
	spec.TimeZone = api.Or(zone, spec.TimeZone)
	if calendar != nil {
		spec.SkipDates = nil
		spec.HolidayCountry = api.Or(calendar.HolidayCountry, "")
		spec.Jitter = api.Or(calendar.Jitter, 0)
		if len(calendar.SkipDates) > 0 {
			spec.SkipDates = calendar.SkipDates
		}
	}
	if in == nil {
		return spec, nil
	}
	next := trigger.Spec{TimeZone: spec.TimeZone, SkipDates: spec.SkipDates, HolidayCountry: spec.HolidayCountry, Jitter: spec.Jitter}
	members := 0
	if c := in.Cron; c != nil {
		members++
		next.Kind = trigger.Cron
		next.Expression = c.Expression
		next.TimeZone = c.TimeZone
	}
	if i := in.Interval; i != nil {
		anchor := s.settings.IntervalAnchor
		if i.Anchor != nil {
			anchor = string(*i.Anchor)
		}
		members++
		next.Kind = trigger.Interval
		next.Every = i.Every
		next.Anchor = anchor
	}
	if in.Once != nil {
		members++
		next.Kind, next.At = trigger.Once, in.Once.UTC()
	}
	if in.Event != nil {
		members++
		next.Kind, next.Event = trigger.Event, in.Event.Name
	}
	if b := in.BusinessDay; b != nil {
		members++
		next.Kind = trigger.BusinessDay
		next.Nth = b.Nth
		next.TimeOfDay = b.Time
		next.TimeZone = b.TimeZone
	}
	if members != 1 {
		return next, apperr.Invalid("trigger", "needs exactly one member")
	}
	return next, nil
}

// Preview is a trigger to try out.
type Preview struct {
	Trigger               api.TriggerInput
	TimeZone, ScheduleID  *string
	Calendar              *api.CalendarInput
	After, StartAt, EndAt *time.Time
	Count                 *int
	Language              *string
}

// Preview returns the ticks that a schedule with this trigger would have, were it created at p.After.
func (s *Service) Preview(p Preview) (*api.TriggerPreview, error) {
	count := api.Or(p.Count, 5)
	if count < 0 {
		return nil, apperr.Invalid("count", "must not be negative")
	}
	if count > MaxPreview {
		return nil, apperr.Limit("count", "a preview has at most %d ticks", MaxPreview)
	}
	spec, err := s.merge(trigger.Spec{}, &p.Trigger, p.TimeZone, p.Calendar)
	if err != nil {
		return nil, err
	}
	at := api.Or(p.After, time.Now())
	t, err := s.compile(spec, &ent.Schedule{ID: api.Or(p.ScheduleID, ""), ActivatedAt: at, StartAt: p.StartAt, EndAt: p.EndAt})
	if err != nil {
		return nil, err
	}
	preview := &api.TriggerPreview{Description: t.Describe(api.Or(p.Language, "en"))}
	for range count {
		var ok bool
		at, ok = t.Next(at)
		if !ok {
			break
		}
		preview.Ticks = append(preview.Ticks, new(at))
	}
	return preview, nil
}

// NextRunAt is a schedule's next tick, or nil.
func (s *Service) NextRunAt(row *ent.Schedule, now time.Time) *time.Time {
	if row.State != entschedule.StateACTIVE {
		return nil
	}
	t, err := s.Compile(row)
	if err != nil {
		return nil
	}
	next, ok := t.Next(now)
	// Without a cursor, only the ticks that are stored already will come.
	if !ok || (row.NextTickAt == nil && next.After(api.Or(row.LastTickAt, now))) {
		return nil
	}
	return &next
}

// Summary is a schedule's trigger in words.
func (s *Service) Summary(row *ent.Schedule, language string) string {
	t, err := s.Compile(row)
	if err != nil {
		return SpecOf(row).Expression
	}
	return t.Describe(language)
}

// SlowedTo is the installation's shortest interval when it slows this schedule, or nil.
func (s *Service) SlowedTo(row *ent.Schedule) *time.Duration {
	if t, err := s.Compile(row); err != nil || !t.Slowed() {
		return nil
	}
	return &s.settings.MinInterval
}
