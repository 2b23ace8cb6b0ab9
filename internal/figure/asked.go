package figure

import (
	"regexp"
	"slices"
)

var (
	isoDate = regexp.MustCompile(`\d{4}-\d\d-\d\d`)
	// shiftsDates finds arithmetic on dates, the clock, and variables that may be other dates. With those, the dates of a query say nothing of its rows.
	shiftsDates = regexp.MustCompile(`(?i)['"] ?[-+] ?\d|\binterval\b|date_?(?:sub|add|diff)|julianday|\}\}['"]?\)?(?:::date)? ?[-+]|start of|trunc|\bover ?\(|\bnow\b|current_|\{\{(?:steps|item|vars|scheduled_at)`)
	// upTo and onFrom find a date that is one end of a period.
	upTo   = regexp.MustCompile(`<=? ?(?:(?i:date) ?\(?)?['{]`)
	onFrom = regexp.MustCompile(`>=? ?(?:(?i:date) ?\(?)?['{]`)
)

// period is the time from the first date of the source's query to the last. It is zero unless the query plainly has both ends.
func (s *Source) period() period {
	days := slices.Concat(s.Days, isoDate.FindAllString(s.Query, -1))
	isOpen := upTo.MatchString(s.Query) != onFrom.MatchString(s.Query)
	if !s.Tabular || len(days) == 0 || isOpen || shiftsDates.MatchString(s.Query) || len(reads.FindAllString(s.Query, 2)) > 1 {
		return period{}
	}
	from, _ := asDate(slices.Min(days))
	to, _ := asDate(slices.Max(days))
	return period{from, to}
}
