// Package period turns a dashboard's time range into days, and into the variables of its queries.
package period

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"belfry/internal/apperr"
	"belfry/internal/tmpl"
	"belfry/internal/trigger/wallclock"
)

// Period is the days from From up to, and not including, To.
type Period struct {
	From, To time.Time
	// PreviousFrom and PreviousTo are the days to compare it with.
	PreviousFrom, PreviousTo time.Time

	tick time.Time
	zone *time.Location
}

// Of returns the period that a range, such as LAST_7_DAYS, means at a tick.
func Of(timeRange string, tick time.Time, zone *time.Location) Period {
	today := wallclock.Date(tick, zone)
	tomorrow := today.AddDate(0, 0, 1)
	month := wallclock.FirstOfMonth(today)
	p := Period{tick: tick, zone: zone}
	switch timeRange {
	case "TODAY":
		return p.before(tomorrow, 0, 1)
	case "YESTERDAY":
		return p.before(today, 0, 1)
	case "LAST_30_DAYS":
		return p.before(today, 0, 30)
	case "LAST_90_DAYS":
		return p.before(today, 0, 90)
	case "LAST_WEEK":
		return p.before(wallclock.Monday(today), 0, 7)
	case "LAST_MONTH":
		return p.before(month, 1, 0)
	case "LAST_QUARTER":
		return p.before(month.AddDate(0, -(int(month.Month())-1)%3, 0), 3, 0)
	case "THIS_MONTH":
		return p.soFar(month, today, 1)
	case "THIS_YEAR":
		return p.soFar(today.AddDate(0, 0, 1-today.YearDay()), today, 12)
	default:
		return p.before(today, 0, 7)
	}
}

// before is the months and days up to end, compared with as many before them.
func (p Period) before(end time.Time, months, days int) Period {
	p.From = end.AddDate(0, -months, -days)
	p.To = end
	p.PreviousFrom = p.From.AddDate(0, -months, -days)
	p.PreviousTo = p.From
	return p
}

// soFar runs from start through today, and is compared with the same days some months earlier.
func (p Period) soFar(start, today time.Time, months int) Period {
	p.From = start
	p.To = today.AddDate(0, 0, 1)
	p.PreviousFrom = start.AddDate(0, -months, 0)
	month := wallclock.FirstOfMonth(today).AddDate(0, -months, 0)
	p.PreviousTo = month.AddDate(0, 0, min(today.Day(), month.AddDate(0, 1, -1).Day()))
	return p
}

// String is the value of {{time_range}}: one day, or the first and the last.
func (p Period) String() string { return p.In("") }

// In is String as a language writes it.
func (p Period) In(language string) string {
	last := p.To.AddDate(0, 0, -1)
	if last.Equal(p.From) {
		return tmpl.Date(last, language)
	}
	return tmpl.Date(p.From, language) + " – " + tmpl.Date(last, language)
}

// Vars are what a panel's query or text can name.
func (p Period) Vars() *tmpl.Vars {
	vars := &tmpl.Vars{ScheduledAt: p.tick, Location: p.zone, TimeRange: p.String(), Extra: map[string]json.RawMessage{}}
	for name, value := range map[string]string{
		"from":          p.From.Format(time.DateOnly),
		"to":            p.To.Format(time.DateOnly),
		"previous_from": p.PreviousFrom.Format(time.DateOnly),
		"previous_to":   p.PreviousTo.Format(time.DateOnly),
		"from_utc":      wallclock.Start(p.From, p.zone).Format(time.DateTime),
		"to_utc":        wallclock.Start(p.To, p.zone).Format(time.DateTime),
	} {
		vars.Extra[name] = []byte(strconv.Quote(value))
	}
	return vars
}

var variables = []string{"from", "to", "previous_from", "previous_to", "from_utc", "to_utc", "date", "yesterday", "time_range"}

// Check refuses a template that names anything but the variables of Vars.
func Check(field, template string) error {
	for _, name := range tmpl.Names(template) {
		if !slices.Contains(variables, name) && !tmpl.Everywhere(name) {
			return apperr.Invalid(field, "unknown variable {{%s}}; use one of %s", name, strings.Join(variables, ", "))
		}
	}
	return nil
}
