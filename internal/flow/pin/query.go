package pin

import (
	"slices"
	"strings"

	"github.com/samber/lo"
	"github.com/tidwall/gjson"

	"belfry/internal/i18n"
	"belfry/internal/source/sqlread"
	"belfry/internal/source/sqltmpl"
	"belfry/internal/tmpl"
)

// literal is a value of a query, with what is needed to judge it.
type literal struct {
	sqltmpl.Literal
	query *query
	// inner is its text between the quotes, in which a quote is still doubled.
	inner string
	// alone says that no other column is compared with this value, and its column with no other value.
	alone bool
	// hasRivals says that its column is compared with other values too, as in a list of all regions.
	hasRivals bool
}

func (l literal) isCompared() bool { return l.Operator != "" }

// isCounted reports whether it is a term of a calculation, or the length of an interval.
func (l literal) isCounted() bool {
	signs := []string{"+", "-", "*", "/", "%", "INTERVAL"}
	return slices.Contains(signs, l.Before) || slices.Contains(signs, l.After)
}

// isFilter reports whether rows may be selected by it.
func (l literal) isFilter() bool {
	return (l.isCompared() || l.Before == "WHEN") && !l.isCounted() && !l.isOffset()
}

func (l literal) isEquated() bool {
	return !l.isCounted() && (l.Operator == "=" || l.Operator == "IN" || l.Operator == "LIKE")
}

// core is the span of the inner text without the wildcards at its ends.
func (l literal) core() sqltmpl.Span {
	start := len(l.inner) - len(strings.TrimLeft(l.inner, "%*"))
	return sqltmpl.Span{Start: start, End: max(start, len(strings.TrimRight(l.inner, "%*")))}
}

func unquote(inner string) string { return strings.ReplaceAll(inner, "''", "'") }

func literalsOf(q *query) []literal {
	var literals []literal
	subjectsOf := map[string]map[string]bool{} // the columns that each value is compared with
	valuesOf := map[string]map[string]bool{}   // the values that each column must equal
	for _, found := range sqltmpl.Literals(q.database.Engine, q.written) {
		l := literal{Literal: found, query: q, inner: q.written[found.Inner.Start:found.Inner.End]}
		literals = append(literals, l)
		if l.isCompared() {
			addTo(subjectsOf, l.inner, l.Subject)
		}
		if l.isEquated() && l.inner != "%" {
			addTo(valuesOf, l.Subject, l.inner)
		}
	}
	for i, l := range literals {
		literals[i].hasRivals = len(valuesOf[l.Subject]) > 1
		literals[i].alone = len(subjectsOf[l.inner]) == 1 && !literals[i].hasRivals
	}
	return literals
}

func addTo(sets map[string]map[string]bool, key, member string) {
	if sets[key] == nil {
		sets[key] = map[string]bool{}
	}
	sets[key][member] = true
}

// querySpots finds what in a query may belong to this run alone.
func (d *drafter) querySpots(q *query) []spot {
	literals := literalsOf(q)
	spots := d.clockSpots(q)
	spots = append(spots, d.listSpots(q, literals)...)
	taken := slices.Clone(spots)
	spots = append(spots, d.nameSpots(q, taken)...)
	for _, l := range withoutCalendarTable(q, literals) {
		if !slices.ContainsFunc(taken, func(s spot) bool { return s.Overlaps(l.Span) }) {
			spots = append(spots, d.literalSpots(l)...)
		}
	}
	return spots
}

// clockSpots puts the tick in place of the database's clock.
func (d *drafter) clockSpots(q *query) []spot {
	_, offset := d.Vars.ScheduledAt.In(d.zone()).Zone()
	inUTC := offset == 0 && !strings.Contains(d.zone().String(), "/")
	var spots []spot
	for _, clock := range sqltmpl.Clocks(q.database.Engine, q.written) {
		s := spot{Span: clock.Span, doubted: clock.Doubtful || d.toldItsPeriod}
		offer := func(key string, meaning i18n.Text, text string) {
			if text != "" {
				s.readings = append(s.readings, reading{Choice: Choice{Key: key, Meaning: meaning, Text: text}, likely: true})
			}
		}
		offer("date", i18n.Say("The same, counted from the day of the tick"), clock.Day)
		// UTC names the instant that the clock showed, and comes first unless a date is wanted.
		offer("scheduled_at_utc", i18n.Say("The time of the tick, in UTC"), clock.UTC)
		if !inUTC {
			offer("scheduled_at", i18n.Say("The time of the tick, in the schedule's time zone"), clock.Local)
		}
		if clock.ForDate {
			slices.Reverse(s.readings)
		}
		spots = append(spots, s)
	}
	return spots
}

// literalSpots returns the whole literal as one spot, or its parts where a string has several values.
func (d *drafter) literalSpots(l literal) []spot {
	parts := d.literalParts(l)
	for i := range parts {
		parts[i].personal = d.isPersonal() && !d.isStructural(l)
		if l.isEquated() && len(parts[i].readings) == 0 {
			parts[i].sharedAs = l.Subject + " " + l.Operator
		}
	}
	if len(parts) == 1 {
		return []spot{d.widen(l, parts[0])}
	}
	for i := range parts {
		parts[i].Start += l.Inner.Start
		parts[i].End += l.Inner.Start
	}
	return parts
}

// literalParts finds the spots within a literal's inner text. It has parts only if they cover all in it that may change.
func (d *drafter) literalParts(l literal) []spot {
	text := tmpl.Blank(l.inner)
	core := l.core()
	parts := longest(slices.Concat(d.factParts(l), d.timeParts(text, l)))
	if !l.IsString {
		parts = slices.DeleteFunc(parts, func(s spot) bool { return s.Span != core })
	}
	rest := []byte(text)
	for i, s := range parts {
		parts[i].value = unquote(l.inner[s.Start:s.End])
		parts[i].doubted = s.doubted || mentions(d.task, parts[i].value)
		d.addCells(l, &parts[i])
		copy(rest[s.Start:], strings.Repeat("_", s.End-s.Start))
	}
	isLengthOfSpan := timeSpan.MatchString(l.inner) && !hasDigit(string(rest))
	if len(parts) == 1 && (parts[0].Span == core || isLengthOfSpan) {
		return parts
	}

	whole := spot{Span: core, value: unquote(l.inner[core.Start:core.End])}
	d.addCells(l, &whole)
	wasSeen := len(whole.readings) > 0 || whole.picked
	if !wasSeen && d.isConstant(l, unquote(string(rest[core.Start:core.End]))) {
		return parts
	}
	whole.doubted = true
	if !l.isFilter() && (!l.IsString || l.isOffset()) {
		whole.readings = append(whole.readings, d.countReadings(l)...)
		whole.keepFirst = !wasSeen
	}
	return []spot{whole}
}

// longest joins the spots that have the same span, and drops those that overlap a longer one.
func longest(found []spot) []spot {
	slices.SortStableFunc(found, func(a, b spot) int { return (b.End - b.Start) - (a.End - a.Start) })
	var kept []spot
	for _, s := range found {
		at := slices.IndexFunc(kept, func(other spot) bool { return other.Overlaps(s.Span) })
		switch {
		case at < 0:
			kept = append(kept, s)
		case kept[at].Span == s.Span:
			kept[at].readings = lo.UniqBy(append(kept[at].readings, s.readings...), func(r reading) string { return r.Key })
			kept[at].doubted = kept[at].doubted || s.doubted
		}
	}
	return kept
}

// widen makes a spot of the whole literal, so that an answer can put any expression in its place.
func (d *drafter) widen(l literal, part spot) spot {
	whole := part
	whole.Span = l.Span
	whole.readings = nil
	for _, r := range part.readings {
		if r.template != "" {
			r.Text = d.expression(l, part.Span, r)
		}
		whole.readings = append(whole.readings, r)
	}
	return whole
}

// expression writes a literal with a reading in place of one part. It keeps the literal's type and its case.
func (d *drafter) expression(l literal, part sqltmpl.Span, r reading) string {
	engine := l.query.database.Engine
	filled := l.inner[:part.Start] + r.template + l.inner[part.End:]
	variable := d.lookup(r.Key)
	_, isText := variable.Native().(string)
	isBare := filled == braces(r.Key)

	// SQLite takes 7 and '7' for different values, unless a column's type says otherwise.
	switch {
	case !l.IsString && !isBare:
		return asInteger(engine, filled)
	case !l.IsString && strings.Contains(l.inner, ".") && strings.Contains(l.query.written, "/"):
		return sqltmpl.AsDecimal(filled)
	case !l.IsString && isText && engine == sqlread.SQLite:
		return "CAST(" + filled + " AS NUMERIC)"
	case !l.IsString:
		return filled
	case isBare && !isText && engine == sqlread.SQLite:
		return "CAST(" + filled + " AS TEXT)"
	}

	text := l.query.written[l.Start:l.Inner.Start] + filled + "'"
	// PostgreSQL needs the quotes to compare a parameter that is a number, in this row or another, with a text.
	needsQuotes := engine == sqlread.Postgres && strings.HasPrefix(r.Key, "params.")
	if isBare && !needsQuotes && d.isFact(r.Key) && (l.Start == 0 || !isWordEnd(l.query.written[:l.Start])) {
		text = filled
	}
	written := unquote(l.inner[part.Start:part.End])
	switch {
	case written == variable.Text:
		return text
	case written == strings.ToLower(variable.Text):
		return "lower(" + text + ")"
	case written == strings.ToUpper(variable.Text):
		return "upper(" + text + ")"
	}
	return text
}

func asInteger(engine sqlread.Kind, template string) string {
	if engine == sqlread.MySQL {
		return "CAST('" + template + "' AS SIGNED)"
	}
	return "CAST('" + template + "' AS INTEGER)"
}

// lookup gives the value that a variable had in the run, also where it reads the rows of a query.
func (d *drafter) lookup(variable string) tmpl.Value {
	cell, isCell := d.cellNamed(variable)
	if !isCell {
		return d.Vars.Lookup(variable)
	}
	return tmpl.Value{Name: variable, Text: cell.String(), JSON: cell.Raw, Found: cell.Type != gjson.Null}
}
