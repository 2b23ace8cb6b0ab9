package chart

import (
	"fmt"
	"slices"
	"time"

	"belfry/internal/table"
)

// grain is how exactly a date is written.
type grain int

const (
	bySecond grain = iota
	byMinute
	byDay
	byMonth
	byYear
)

// dates are the labels of an axis, when all of them are months, days or times.
type dates struct {
	moments  []table.Moment
	grain    grain
	language string
	// onlyMonths says that the labels name no day, as 2027-03 does.
	onlyMonths bool
	// length is the time from the first to the last, and oneYear says that they share their year.
	length  time.Duration
	oneYear bool
}

// readDates returns nil unless every label is a date.
func readDates(labels []string, in table.Locale) *dates {
	d := &dates{language: in.Language, grain: byYear, onlyMonths: true}
	column := table.Column{Type: table.TypeDate}
	if slices.ContainsFunc(labels, func(label string) bool { return !table.IsDay(label) }) {
		column.Type = table.TypeTime
	}
	for _, label := range labels {
		moment, ok := column.Moment(label, in.Zone)
		d.onlyMonths = d.onlyMonths && !ok
		if !ok {
			moment, ok = table.ReadTime(label+"-01", in.Zone)
		}
		if !ok {
			return nil
		}
		d.moments = append(d.moments, moment)
		d.grain = min(d.grain, grainOf(moment.Clock))
	}
	if d.onlyMonths {
		d.grain = byMonth
	} else if len(labels) < 3 {
		d.grain = min(d.grain, byDay) // so few may be the first of their month by chance
	}
	byClock := func(a, b table.Moment) int { return a.Clock.Compare(b.Clock) }
	first, last := slices.MinFunc(d.moments, byClock).Clock, slices.MaxFunc(d.moments, byClock).Clock
	d.length, d.oneYear = last.Sub(first), first.Year() == last.Year()
	return d
}

// grainOf is the coarsest grain that says all about a time.
func grainOf(at time.Time) grain {
	switch {
	case at.Second() != 0:
		return bySecond
	case at.Hour() != 0 || at.Minute() != 0:
		return byMinute
	case at.Day() != 1:
		return byDay
	case at.Month() != time.January:
		return byMonth
	}
	return byYear
}

// full writes a date whole, as a table does.
func (d *dates) full(i int) string {
	at := d.moments[i].Clock
	if !d.onlyMonths {
		return d.moments[i].In(d.language)
	}
	if d.language == "ko" {
		return d.year(at) + " " + d.month(at)
	}
	return d.month(at) + " " + d.year(at)
}

// dateTicks labels every date if all fit. Otherwise it labels the starts of days, months or years, whichever suits their length.
func (c *canvas) dateTicks(d *dates, order []int, x func(int) float64) []tick {
	const day = 24 * time.Hour
	if len(order) <= 40 {
		if all := c.spaced(d.ticksBy(d.grain, order, x)); len(all) == len(order) {
			return all
		}
	}
	coarse := d.grain
	switch {
	case d.length > 5*365*day:
		coarse = byYear
	case d.length > 150*day:
		coarse = max(coarse, byMonth)
	case d.length > 3*day:
		coarse = max(coarse, byDay)
	}
	return c.spaced(d.ticksBy(coarse, order, x))
}

// ticksBy has a tick for each date that reads otherwise than the one before it.
func (d *dates) ticksBy(g grain, order []int, x func(int) float64) []tick {
	var ticks []tick
	var before tick
	for n, i := range order {
		at := d.moments[i].Clock
		t := d.short(at, g)
		if t == before {
			continue
		}
		before = t
		// A first date in the middle of a month does not mark that month's start.
		if n == 0 && grainOf(at) < g {
			continue
		}
		t.x = x(i)
		ticks = append(ticks, t)
	}
	return ticks
}

func (d *dates) short(at time.Time, g grain) tick {
	switch g {
	case bySecond:
		return tick{text: at.Format(time.TimeOnly), context: d.day(at)}
	case byMinute:
		return tick{text: at.Format("15:04"), context: d.day(at)}
	case byMonth:
		return tick{text: d.month(at), context: d.year(at)}
	case byYear:
		return tick{text: d.year(at)}
	}
	if d.oneYear {
		return tick{text: d.day(at)}
	}
	return tick{text: d.day(at), context: d.year(at)}
}

var germanMonths = [...]string{"Jan.", "Feb.", "März", "Apr.", "Mai", "Juni", "Juli", "Aug.", "Sept.", "Okt.", "Nov.", "Dez."}

func (d *dates) day(at time.Time) string {
	switch d.language {
	case "de":
		return fmt.Sprintf("%d. %s", at.Day(), d.month(at))
	case "ko":
		return fmt.Sprintf("%s %d일", d.month(at), at.Day())
	}
	return at.Format("Jan 2")
}

func (d *dates) month(at time.Time) string {
	switch d.language {
	case "de":
		return germanMonths[at.Month()-1]
	case "ko":
		return fmt.Sprintf("%d월", at.Month())
	}
	return at.Format("Jan")
}

func (d *dates) year(at time.Time) string {
	if d.language == "ko" {
		return at.Format("2006년")
	}
	return at.Format("2006")
}
