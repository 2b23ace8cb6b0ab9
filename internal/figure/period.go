package figure

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
)

// This file works out the time that a result, or one of its columns, is about.

// Day is a date that a query compares with.
type Day struct {
	Date time.Time
	// Operator is <, <=, =, >= or >, with the date on its right. Field is what stands on its left, if that is known.
	Operator, Field string
	// Column is the one column of the result that the comparison holds for. It is empty if there is no such column.
	Column string
}

func (d Day) isStart() bool { return strings.HasPrefix(d.Operator, ">") }

func (d Day) isEnd() bool { return strings.HasPrefix(d.Operator, "<") }

// included is the nearest day that meets the comparison.
func (d Day) included() time.Time {
	switch d.Operator {
	case "<":
		return d.Date.AddDate(0, 0, -1)
	case ">":
		return d.Date.AddDate(0, 0, 1)
	}
	return d.Date
}

// periodOf is the time from the first day that some comparisons allow to the last. It is zero unless they have both ends.
func periodOf(days []Day) period {
	if len(days) == 0 || slices.ContainsFunc(days, Day.isStart) != slices.ContainsFunc(days, Day.isEnd) {
		return period{}
	}
	included := lo.Map(days, func(d Day, _ int) time.Time { return d.included() })
	from, to := lo.Earliest(included...), lo.Latest(included...)
	// No day lies after the 30th and before the 31st, so such a query is about the times of the 30th.
	if len(days) == 2 && days[0].isStart() && included[0].After(included[1]) {
		to = from
	}
	return period{dateOf(from), dateOf(to)}
}

// shiftsDates finds arithmetic on dates, the clock, and variables that may be other dates.
// With those, the dates of a query say nothing of its rows.
var shiftsDates = regexp.MustCompile(`(?i)['"] ?[-+] ?\d|\binterval\b|date_?(?:sub|add|diff)|julianday|\}\}['"]?\)?(?:::date)? ?[-+]|start of|trunc|\bover ?\(|\bnow\b|current_(?:date|time)|\{\{(?:steps|item|vars|scheduled_at)`)

func (s *Source) hasPlainDays() bool {
	return s.Tabular && len(s.Days) > 0 && !shiftsDates.MatchString(s.Query) && len(reads.FindAllString(s.Query, 2)) < 2
}

// period is the time that the source's query asked for, or zero.
func (s *Source) period() period {
	if !s.hasPlainDays() {
		return period{}
	}
	return periodOf(s.Days)
}

// periodOfColumn is the time that the query asked for in one column alone, or zero. An end that the column lacks is that of the whole query.
func (s *Source) periodOfColumn(name string) period {
	fields := lo.Uniq(lo.Compact(lo.Map(s.Days, func(d Day, _ int) string { return d.Field })))
	own := lo.Filter(s.Days, func(d Day, _ int) bool { return d.Column != "" && strings.EqualFold(d.Column, name) })
	if len(own) == 0 || len(fields) > 1 || !s.hasPlainDays() {
		return period{}
	}
	starts, ends := slices.ContainsFunc(own, Day.isStart), slices.ContainsFunc(own, Day.isEnd)
	lacking := lo.Filter(s.Days, func(d Day, _ int) bool {
		return d.Column == "" && (starts && !ends && d.isEnd() || ends && !starts && d.isStart())
	})
	return periodOf(append(own, lacking...))
}

var monthInKey = regexp.MustCompile(`(?:^|_)(` + monthNames + `)(?:_|$)`)

// monthInName is the month of a column such as dec_revenue, or zero.
func (c *column) monthInName() period {
	match := monthInKey.FindStringSubmatch(c.key())
	isLimit := c.cues.has(versus|excludes) || lo.Some(c.stems, []string{"ytd", "throug"})
	if match == nil || isLimit || c.isChange() || monthInKey.MatchString(strings.Replace(c.key(), match[1], "", 1)) {
		return period{}
	}
	named := date{month: numberOf(lo.Capitalize(match[1]), monthStarts)}
	return period{named, named}
}

// dayAfter is zero for a period that does not end on a known day.
func (p period) dayAfter() period {
	if !bothKnown(p.to.year, p.to.day) {
		return period{}
	}
	next := dateOf(p.to.time().AddDate(0, 0, 1))
	return period{next, next}
}
