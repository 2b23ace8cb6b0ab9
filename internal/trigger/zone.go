package trigger

import (
	"time"
	_ "time/tzdata" // for hosts that have no zone database

	lru "github.com/hashicorp/golang-lru/v2"

	"belfry/internal/apperr"
)

var zones = newCache[string, *time.Location](1024)

func newCache[K comparable, V any](size int) *lru.Cache[K, V] {
	cache, _ := lru.New[K, V](size) // fails only for a size below 1
	return cache
}

// Zone returns the IANA zone of that name, and UTC for none. Its error is an apperr.Error with no field.
func Zone(name string) (*time.Location, error) {
	if name == "" || name == "UTC" {
		return time.UTC, nil
	}
	if location, ok := zones.Get(name); ok {
		return location, nil
	}
	location, err := time.LoadLocation(name)
	// "Local", and lower-case files such as "localtime", differ from one host to the next.
	if err != nil || name == "Local" || name[0] < 'A' || name[0] > 'Z' {
		return nil, apperr.Invalid("", "%.64q is not a time zone; use an IANA name such as Europe/Berlin", name)
	}
	zones.Add(name, location)
	return location, nil
}

// period is a stretch [start, end) in which a zone's clock is offset ahead of UTC.
type period struct{ start, end, offset int64 }

func periodAt(at int64, location *time.Location) period {
	local := time.UnixMilli(at).In(location)
	_, offset := local.Zone()
	p := period{startOfTime, endOfTime + horizon, int64(offset) * second}
	start, end := local.ZoneBounds()
	if !start.IsZero() {
		p.start = start.UnixMilli()
	}
	if !end.IsZero() {
		p.end = end.UnixMilli()
	}
	// On 31 December of a leap year, ZoneBounds can give an end that has passed.
	if p.end <= at {
		p.end = floorTo(at, day) + day
	}
	return p
}

// zoned turns a series of wall-clock times, written as if in UTC, into instants.
type zoned struct {
	wall     series
	location *time.Location
	// fixedTime applies cron's rule for fixed times of day: those that a clock change skips fire
	// once when the gap ends, and those that it repeats fire on the first pass only.
	fixedTime bool
}

// enter returns the period of from, the wall time at which its ticks begin, and whether ticks
// that the clock has just skipped fire at from itself.
func (z zoned) enter(from int64) (p period, wallFrom int64, skipped bool) {
	p = periodAt(from, z.location)
	wallFrom = from + p.offset
	if !z.fixedTime || from-p.start > day {
		return p, wallFrom, false
	}
	reached := p.start + periodAt(p.start-1, z.location).offset
	if from == p.start && reached < wallFrom {
		tick, ok := z.wall.first(reached)
		skipped = ok && tick < wallFrom
	}
	return p, max(wallFrom, reached), skipped
}

func (z zoned) first(from int64) (int64, bool) {
	for limit := from + horizon; from < limit; {
		p, wallFrom, skipped := z.enter(from)
		if skipped {
			return from, true
		}
		tick, ok := z.wall.first(wallFrom)
		if !ok || tick-p.offset < p.end {
			return tick - p.offset, ok
		}
		from = p.end
	}
	return 0, false
}

func (z zoned) count(from, to int64) int {
	n := 0
	for from < to {
		p, wallFrom, skipped := z.enter(from)
		if skipped {
			n++
			wallFrom++ // a tick at the very end of the gap is the same one
		}
		if wallTo := min(to, p.end) + p.offset; wallFrom < wallTo {
			n += z.wall.count(wallFrom, wallTo)
		}
		from = p.end
	}
	return n
}
