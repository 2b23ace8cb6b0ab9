package figure

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/samber/lo"
)

// lastLimit finds the most rows that a query asks for.
var lastLimit = regexp.MustCompile(`(?i)\b(?:limit (?:\d+ ?, ?)?|fetch (?:first|next) )\s*(\d+)(?:\s+offset \d+|\s+rows? only)?[\s;]*$`)

// isAtLimit reports whether the table has just as many rows as its query allows, so that there may be more.
func (t *table) isAtLimit() bool {
	match := lastLimit.FindStringSubmatch(t.source.Query)
	return match != nil && match[1] == strconv.Itoa(len(t.rows))
}

// Filter says that a query's rows are of certain names, as store IN ('North', 'South') does.
type Filter struct {
	Column string
	Names  []string
}

// maxFilterNames is the longest list of names that a sentence can be expected to spell out.
const maxFilterNames = 50

// takeFilters gives each row the names that its query asked for, unless the rows say themselves whose they are.
func (t *table) takeFilters() {
	for _, filter := range t.source.Filters {
		c := newColumn(t, filter.Column)
		names := lo.Map(filter.Names, func(name string, _ int) string { return c.labelFor(name) })
		isShown := slices.ContainsFunc(t.columns, func(own *column) bool {
			return strings.EqualFold(own.name, filter.Column) || slices.ContainsFunc(names, own.hasLabel)
		})
		if isShown || slices.Contains(names, "") || len(names) > maxFilterNames {
			continue
		}
		labels := lo.Map(names, func(name string, _ int) *label { return t.newLabel(c, name) })
		for _, l := range labels {
			l.rows = t.rows
			l.isAsked = true
		}
		for _, r := range t.rows {
			r.labels = append(r.labels, labels...)
		}
		t.filters = append(t.filters, labels)
	}
}

var digitsOnly = regexp.MustCompile(`^\d+$`)

// labelFor is how a sentence would call the rows with some value, as in "store 101". It is empty for a date, and for what is no name.
func (c *column) labelFor(value string) string {
	_, isDate := asDate(value)
	switch {
	case isDate || len(value) > maxLabel:
		return ""
	case digitsOnly.MatchString(value) && len(c.stems) > 0:
		return c.stems[0] + " " + value
	case !strings.ContainsFunc(value, unicode.IsLetter):
		return ""
	}
	return value
}

func (c *column) hasLabel(text string) bool {
	sharing := c.table.byStem[lo.FirstOrEmpty(stemsOf(text))]
	return slices.ContainsFunc(sharing, func(l *label) bool { return l.column == c && strings.EqualFold(l.text, text) })
}

// askedFor names what the table's query asked for, for people.
func (t *table) askedFor() string {
	return strings.Join(lo.Map(t.filters, func(labels []*label, _ int) string {
		return strings.Join(lo.Map(labels, func(l *label, _ int) string { return l.text }), " + ")
	}), ", ")
}

// addRivals has each table know the names that its sentence takes from other results, if they are of the kind that a filter asked for.
func addRivals(namings []*naming) {
	named := lo.FlatMap(namings, func(n *naming, _ int) []mention { return n.mentions })
	for _, n := range namings {
		if len(n.filters) == 0 {
			continue
		}
		for _, m := range named {
			isKnown := slices.ContainsFunc(n.mentions, func(own mention) bool { return own.overlaps(m.span) })
			filter, isRival := lo.Find(n.filters, func(labels []*label) bool { return m.label.isOfKind(labels[0]) })
			if isRival && !isKnown {
				m.label = &label{text: m.label.text, column: filter[0].column}
				n.mentions = append(n.mentions, m)
			}
		}
		slices.SortFunc(n.mentions, func(a, b mention) int { return a.start - b.start })
	}
}

// isOfKind reports whether a label's column is named like that of another, or has that label too.
func (l *label) isOfKind(other *label) bool {
	return l.column != nil && (strings.EqualFold(l.column.name, other.column.name) || l.column.hasLabel(other.text))
}
