package pin

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/samber/lo"
	"github.com/tidwall/gjson"

	"belfry/internal/chart"
	"belfry/internal/flow/plan"
	"belfry/internal/i18n"
	"belfry/internal/source/sqltmpl"
	"belfry/internal/table"
	"belfry/internal/tmpl"
)

func chartKey(place int) string { return fmt.Sprint("chart_", place+1) }

func (d *drafter) takeChart(args gjson.Result) {
	written := d.Vars.FromModel(args.Get("title").Str)
	source, columns := d.chartSource(args)
	if source == nil {
		d.Notes = append(d.Notes, i18n.Say("The chart “%s” is left out: no query gives its rows.", tmpl.Render(written, d.Vars)))
		return
	}
	title := d.settleTitle(chartKey(len(d.charts)), written)
	d.charts = append(d.charts, plan.Chart{Step: source.key, Kind: chart.Kind(strings.ToUpper(args.Get("kind").Str)), Title: title, Columns: columns})
}

// settleTitle rewrites a title. Where runs differ, any word in it may belong to this one, as Albany does to store 101.
// So if words are left beside its values, the title as a whole is a question too.
func (d *drafter) settleTitle(step, written string) string {
	spots := d.titleSpots(written)
	title := d.settle(step, written, spots)

	rest := []byte(tmpl.Blank(written))
	for _, s := range spots {
		copy(rest[s.Start:], strings.Repeat("_", s.End-s.Start))
	}
	if !d.varies() || saysNothing(string(rest)) {
		return title
	}
	whole := spot{Span: sqltmpl.Span{End: len(title)}, isTitle: true, personal: d.isPersonal()}
	return d.choose(step, title, whole).Text
}

// lastCharts leaves out the charts that a later one of the same title replaced.
func lastCharts(calls []Call) []Call {
	var kept []Call
	for _, call := range calls {
		if call.Name == "create_chart" {
			title := gjson.Get(call.Arguments, "title").Str
			kept = slices.DeleteFunc(kept, func(c Call) bool { return c.Name == call.Name && gjson.Get(c.Arguments, "title").Str == title })
		}
		kept = append(kept, call)
	}
	return kept
}

// chartSource returns the query that a chart shows, and its columns that are drawn; none stands for all.
func (d *drafter) chartSource(args gjson.Result) (*query, []string) {
	points := args.Get("rows")
	if !points.IsArray() {
		// Without a number, it is the latest.
		return lo.NthOrEmpty(d.queries, args.Get("query").Int()-1), nil
	}
	for _, q := range slices.Backward(d.queries) {
		places, found := copiedColumns(q, points.Array())
		if !found {
			continue
		}
		if slices.Equal(places, lo.Range(len(q.columns))) {
			return q, nil
		}
		return q, lo.Map(places, func(place, _ int) string { return q.columns[place] })
	}
	return nil, nil
}

// copiedColumns finds, for each column of points that a model has copied, the column of a query that it came from.
// The numbers must be the query's. Labels may be reworded, as 2027-01-04 is to Mon.
func copiedColumns(q *query, points []gjson.Result) (places []int, found bool) {
	if len(points) == 0 || len(points) != len(q.rows) {
		return nil, false
	}
	for drawn := range points[0].Array() {
		copied := lo.Map(points, func(point gjson.Result, _ int) gjson.Result { return lo.NthOrEmpty(point.Array(), drawn) })
		free := lo.Without(lo.Range(len(q.columns)), places...)
		place, isCopy := lo.Find(free, func(column int) bool { return isCopyOf(q, column, copied) })
		if !isCopy && copied[0].Type == gjson.String {
			place, isCopy = lo.Find(free, func(column int) bool { return lo.NthOrEmpty(q.rows[0], column).Type == gjson.String })
		}
		if !isCopy {
			return nil, false
		}
		places = append(places, place)
	}
	return places, true
}

// isCopyOf compares in any order, since a model may have sorted its points.
func isCopyOf(q *query, column int, copied []gjson.Result) bool {
	return lo.EveryBy(copied, func(point gjson.Result) bool {
		return slices.ContainsFunc(q.rows, func(row []gjson.Result) bool {
			cell := lo.NthOrEmpty(row, column)
			return point.String() == cell.String() || rounds(point.String(), cell)
		})
	})
}

// titleSpots finds what in a title may belong to this run alone. A value that the queries have too follows them.
func (d *drafter) titleSpots(title string) []spot {
	text := tmpl.Blank(title)
	found := slices.Concat(d.writtenTimes(text, nil), d.spokenTimes(text), d.cellsIn(text), d.unexplainedWords(text))
	for _, f := range d.facts {
		for _, span := range occurrences(text, f.text) {
			found = append(found, spot{Span: span, readings: []reading{f.reading(distinctive(f.text))}})
		}
	}
	for value := range d.meant {
		if !d.isKept(value) {
			for _, span := range occurrences(text, value) {
				found = append(found, spot{Span: span, doubted: true})
			}
		}
	}
	slices.SortStableFunc(found, func(a, b spot) int { return a.Start - b.Start })

	spots := longest(found)
	for i, s := range spots {
		s.value = title[s.Start:s.End]
		s.personal = d.isPersonal()
		s.doubted = s.doubted || mentions(d.task, s.value)
		spots[i] = d.following(s)
	}
	return spots
}

// isKept reports whether the queries have a value, and it stays as it is in all of them.
func (d *drafter) isKept(value string) bool {
	return slices.Equal(d.meant[value], []string{tmpl.Literal(value)})
}

// titleWord is a number with all that hangs on it, such as 11/2026 or FY26, or else a longer word.
var titleWord = regexp.MustCompile(`[A-Za-z]*\d+(?:[-/.,:][A-Za-z]?\d+)*|\pL{4,}`)

// unexplainedWords finds the numbers of a title that are not plainly constant, and the words that are a part of a fact.
// Each is whole, so that no reading is offered for the year of 11/2026 alone.
func (d *drafter) unexplainedWords(text string) []spot {
	var spots []spot
	for _, at := range titleWord.FindAllStringIndex(text, -1) {
		word := text[at[0]:at[1]]
		mayChange := d.resemblesFact(word)
		if hasDigit(word) {
			// The queries explain "Top 5" by their LIMIT 5.
			inQuery := slices.ContainsFunc(d.queries, func(q *query) bool { return mentions(q.pinned, word) })
			mayChange = !plainNumber.MatchString(word) || !inQuery
			mayChange = mayChange && !mentions(d.task, word)
		}
		if mayChange {
			spots = append(spots, spot{Span: sqltmpl.Span{Start: at[0], End: at[1]}})
		}
	}
	return spots
}

// following gives a spot of a title the reading that its value has in the queries, if it has just one there.
// A small number may be in a title for another reason, as in "Top 5 of store 5".
func (d *drafter) following(s spot) spot {
	templates := d.meant[s.value]
	if len(templates) != 1 || templates[0] == "" || !distinctive(s.value) {
		return s
	}
	s.readings = []reading{templateReading(templates[0], "", templates[0], true)}
	s.doubted = false
	return s
}

// spokenTimes finds the times that a title or a label has in words. It offers the days that the queries read.
func (d *drafter) spokenTimes(text string) []spot {
	var readings []reading
	for _, value := range slices.Sorted(maps.Keys(d.meant)) {
		for _, variable := range tmpl.Names(strings.Join(d.meant[value], " ")) {
			if !isDate(d.lookup(variable).Text) {
				continue
			}
			readings = append(readings, variableReading(variable, i18n.Say("The date that is %s in this run", value), false))
			if tmpl.Everywhere(variable+".month") && !d.isFact(variable) {
				month := notation{layout: "2006-01"}.template(variable, variable)
				readings = append(readings, templateReading(variable+".month", i18n.Say("The month of the date that is %s in this run", value), month, false))
			}
		}
	}
	readings = lo.UniqBy(readings, func(r reading) string { return r.Key })

	var spots []spot
	for _, at := range spokenTime.FindAllStringIndex(text, -1) {
		spots = append(spots, spot{Span: sqltmpl.Span{Start: at[0], End: at[1]}, readings: slices.Clone(readings), doubted: true, spoken: true})
	}
	return spots
}

// maxNameWords is the most words of a value that a title may shorten to one of them. A longer value is prose.
const maxNameWords = 4

// spansOf finds a result's value in a title, which may write 5850222 as 5,850,222, and Desk Pro as Desk.
func spansOf(title, value string) []sqltmpl.Span {
	spans := slices.Concat(occurrences(title, value), occurrences(title, grouped(value, ",")), occurrences(title, grouped(value, ".")))
	parts := strings.FieldsFunc(value, func(r rune) bool { return !unicode.IsLetter(r) })
	if len(spans) > 0 || len(parts) > maxNameWords {
		return spans
	}
	for _, part := range parts {
		if len(part) >= 3 {
			spans = append(spans, occurrences(title, part)...)
		}
	}
	return spans
}

// cellsIn finds the values of the results in a title, as in "North leads".
func (d *drafter) cellsIn(text string) []spot {
	var spots []spot
	for c := range d.eachCell {
		value := c.value().String()
		spans := spansOf(text, value)
		if len(spans) == 0 || !distinctive(value) || d.isKept(value) {
			continue
		}
		isFact := slices.ContainsFunc(d.facts, func(f fact) bool { return f.text == value })
		if mentions(text, value) && (isFact || d.meant[value] != nil) {
			// The title follows the fact or the queries.
			continue
		}
		for _, span := range spans {
			s := spot{Span: span, doubted: true}
			offered := lo.CountBy(spots, func(other spot) bool { return other.Span == span })
			if c.isRanked() && c.variable() != "" && offered < maxCells {
				s.readings = []reading{variableReading(c.variable(), c.meaning(), false)}
			}
			spots = append(spots, s)
		}
	}
	return spots
}

// grouped writes the whole part of a large number with a separator between its thousands. It is empty for any other value.
func grouped(value, separator string) string {
	whole, _, _ := strings.Cut(value, ".")
	if !plainNumber.MatchString(value) || len(whole) <= 3 {
		return ""
	}
	return table.Grouped(whole, separator)
}
