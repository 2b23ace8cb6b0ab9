package figure

import (
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"
)

var (
	isoDate = regexp.MustCompile(`\d{4}-\d\d-\d\d`)
	// shiftsDates finds arithmetic on dates, the clock, and variables that may be other dates.
	// With those, the dates of a query say nothing of its rows.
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

// namedFilter is a condition such as store = 'North'.
var namedFilter = regexp.MustCompile(`(?i)\b(?:where|and)[\s(]+(?:lower\(|upper\()?(?:["\x60]?\w+["\x60]?\.)?["\x60\[]?([\pL\d_]+)["\x60\])]*\s*(?:=\s*|\bin\s*\(\s*|\bi?like\s*)'%?(\pL[^'%]*)%?'\s*(?:[^,\s]|$)`)

// branches finds what lets a query's rows or columns be of several names.
var branches = regexp.MustCompile(`(?i)\b(?:or|case|filter)\b`)

// readFilter gives each row the name that a query asked for, if it plainly asked for one.
func (t *table) readFilter() {
	filters := namedFilter.FindAllStringSubmatch(t.source.Query, 2)
	if !t.source.Tabular || len(filters) != 1 || branches.MatchString(t.source.Query) || len(reads.FindAllString(t.source.Query, 2)) > 1 {
		return
	}
	if slices.ContainsFunc(t.columns, func(c *column) bool { return strings.EqualFold(c.name, filters[0][1]) }) {
		return
	}
	t.filter = t.newLabel(&column{table: t, name: strings.ToLower(filters[0][1])}, filters[0][2])
	t.filter.rows = t.rows
	for _, r := range t.rows {
		r.labels = append(r.labels, t.filter)
	}
}

// addRivals has each table know the names that its sentence takes from the column of its filter in other results.
func addRivals(namings []*naming) {
	filtered := lo.Filter(namings, func(n *naming, _ int) bool { return n.filter != nil })
	named := lo.FlatMap(namings, func(n *naming, _ int) []mention { return n.mentions })
	for _, n := range filtered {
		for _, m := range named {
			isKnown := slices.ContainsFunc(n.mentions, func(own mention) bool { return own.overlaps(m.span) })
			if m.label.column != nil && strings.EqualFold(m.label.column.name, n.filter.column.name) && !isKnown {
				m.label = &label{text: m.label.text, column: n.filter.column}
				n.mentions = append(n.mentions, m)
			}
		}
		slices.SortFunc(n.mentions, func(a, b mention) int { return a.start - b.start })
	}
}
