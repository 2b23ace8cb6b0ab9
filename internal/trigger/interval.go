package trigger

import (
	"time"

	"belfry/internal/apperr"
)

// The range of an interval.
const (
	MinEvery = time.Second
	MaxEvery = 3660 * 24 * time.Hour
)

// interval is the instants origin + n × every that are not before earliest.
type interval struct{ origin, every, earliest int64 }

func newInterval(spec Spec, bounds Bounds, zone *time.Location, floor time.Duration) (series, error) {
	switch {
	case spec.Every < MinEvery:
		return nil, apperr.Invalid("trigger.interval.every", "must be at least 1 second (1000 milliseconds)")
	case spec.Every > MaxEvery:
		return nil, apperr.Invalid("trigger.interval.every", "must be at most 10 years")
	}
	every := max(spec.Every, floor).Milliseconds()
	switch spec.Anchor {
	case "", AnchorClock:
		return interval{0, every, startOfTime}, nil
	case AnchorStart, AnchorActivation:
		fromStart := spec.Anchor == AnchorStart && !bounds.StartAt.IsZero()
		if fromStart && every%day == 0 {
			return everyDays{bounds.StartAt.In(zone), int(every / day)}, nil
		}
		if fromStart {
			return interval{ceilMilli(bounds.StartAt), every, startOfTime}, nil
		}
		origin := bounds.ActivatedAt.UnixMilli()
		return interval{origin, every, origin + every}, nil
	default:
		return nil, apperr.Invalid("trigger.interval.anchor", "must be CLOCK, ACTIVATION or START")
	}
}

func (i interval) first(from int64) (int64, bool) {
	return i.origin + ceilTo(max(from, i.earliest)-i.origin, i.every), true
}

func (i interval) count(from, to int64) int {
	first, _ := i.first(from)
	beyond, _ := i.first(to)
	return int((beyond - first) / i.every)
}

// everyDays is a number of days apart, at the time of day of its start, also when the clocks change.
type everyDays struct {
	start time.Time
	days  int
}

func (e everyDays) first(from int64) (int64, bool) {
	for n := max(0, int((from-e.start.UnixMilli())/day)/e.days-1); ; n++ {
		if tick := ceilMilli(e.start.AddDate(0, 0, n*e.days)); tick >= from {
			return tick, true
		}
	}
}

func (e everyDays) count(from, to int64) int { return countByWalking(e, from, to) }

// instant is a series of one.
type instant int64

func (i instant) first(from int64) (int64, bool) { return int64(i), int64(i) >= from }

func (i instant) count(from, to int64) int { return countByWalking(i, from, to) }

// slowed holds each tick back to the next multiple of step, where those that meet become one.
// Unlike "wait a step after the last tick", this needs no memory of the last tick.
type slowed struct {
	ticks series
	step  int64
}

func (s slowed) first(from int64) (int64, bool) {
	tick, ok := s.ticks.first(ceilTo(from, s.step) - s.step + 1)
	return ceilTo(tick, s.step), ok
}

func (s slowed) count(from, to int64) int { return countByWalking(s, from, to) }

func countByWalking(s series, from, to int64) int {
	n := 0
	for tick, ok := s.first(from); ok && tick < to; tick, ok = s.first(tick + 1) {
		n++
	}
	return n
}
