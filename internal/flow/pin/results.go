package pin

import (
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"
	"github.com/tidwall/gjson"

	"belfry/internal/source/sqltmpl"
	"belfry/internal/tmpl/words"
)

// A model often reads a value in one result and writes it into its next query. Nothing tells the best store
// of the day from a status that it only looked up how to spell, so such a value is always a question.

// maxCells is how many cells are offered for one value.
const maxCells = 3

// cell is a place in the result of an earlier query.
type cell struct {
	query       *query
	row, column int
}

func (c cell) value() gjson.Result { return c.query.rows[c.row][c.column] }

func (c cell) columnName() string { return c.query.columns[c.column] }

// variable is the cell's path in a flow. It is empty when the column's name cannot stand in a path.
func (c cell) variable() string {
	if !plainKey.MatchString(c.columnName()) {
		return ""
	}
	return fmt.Sprintf("steps.%s.rows.%d.%s", c.query.key, c.row, c.columnName())
}

func (c cell) meaning() string {
	return words.Say("The value of “%s” in row %d of %s", c.columnName(), c.row+1, c.query.key)
}

// eachCell yields the cells of the queries so far, those of the latest first.
func (d *drafter) eachCell(yield func(cell) bool) {
	for _, q := range slices.Backward(lo.Uniq(d.queries)) {
		for row, cells := range q.rows {
			for column := range min(len(cells), len(q.columns)) {
				if !yield(cell{q, row, column}) {
					return
				}
			}
		}
	}
}

func (d *drafter) cellNamed(variable string) (gjson.Result, bool) {
	if !strings.HasPrefix(variable, "steps.") {
		return gjson.Result{}, false
	}
	for c := range d.eachCell {
		if c.variable() == variable {
			return c.value(), true
		}
	}
	return gjson.Result{}, false
}

// cellsWith finds a value in the results so far: the first cell of each column that has it.
// A result that only repeats a value of its own query is no source of that value.
func (d *drafter) cellsWith(value string) []cell {
	var cells []cell
	mayBeRounded := distinctive(value)
	for c := range d.eachCell {
		text := c.value().String()
		if text == value || mayBeRounded && rounds(value, c.value()) || strings.HasPrefix(text, value+" ") && isDate(value) {
			cells = append(cells, c)
		}
	}
	cells = lo.UniqBy(cells, func(c cell) cell { return cell{query: c.query, column: c.column} })
	return slices.DeleteFunc(cells, func(c cell) bool { return d.repeats(c, value) })
}

// repeats reports whether a cell has a value because its query asked for that value.
func (d *drafter) repeats(c cell, value string) bool {
	for _, l := range literalsOf(&query{database: c.query.database, written: sqltmpl.Show(c.query.written, d.Vars)}) {
		if strings.Trim(unquote(l.inner), "%") == value && (l.isEquated() || !l.isCompared() && distinctive(value)) {
			return true
		}
	}
	return false
}

// resultReadings offers the cells of earlier results that a part of a literal may have come from.
func (d *drafter) resultReadings(l literal, part spot) []reading {
	// Where the value has another source, only the top of a result competes with it: any value is somewhere in a long list.
	explained := slices.ContainsFunc(part.readings, func(r reading) bool { return r.likely }) || mentions(d.task, part.value)
	var readings []reading
	for _, c := range d.cellsWith(part.value) {
		if explained && c.row > 0 || !mayComeFrom(l, part.value, c) || len(readings) == maxCells {
			continue
		}
		isWhole := part.End-part.Start == len(l.inner)
		switch {
		case c.variable() != "":
			readings = append(readings, variableReading(c.variable(), c.meaning(), false))
		case isWhole && c.query.database == l.query.database:
			text := fmt.Sprintf("(%s LIMIT 1 OFFSET %d)", columnQuery(c.query, c.column), c.row)
			key := fmt.Sprintf("steps.%s.rows.%d.%d", c.query.key, c.row, c.column)
			readings = append(readings, reading{Choice: Choice{Key: key, Meaning: c.meaning(), Text: text}})
		}
	}
	return readings
}

// mayComeFrom rules out the small numbers that every query and every result has.
func mayComeFrom(l literal, value string, c cell) bool {
	if distinctive(value) {
		return true
	}
	if !l.isCompared() {
		return len(c.query.rows) == 1 && len(value) > 1 && !strings.HasPrefix(value, "100")
	}
	return value != "0" && (len(c.query.rows) == 1 || l.isEquated() && value != "1" || related(l.Subject, c.columnName()))
}

// mayBeDerived reports whether a value could come from something that the model has read, though no step can give it:
// a number that it worked out, or a text from another tool or from another database's unnamed column.
func (d *drafter) mayBeDerived(l literal, value string) bool {
	if !distinctive(value) {
		return false
	}
	if plainNumber.MatchString(value) {
		return len(d.queries) > 0 || len(d.otherResults) > 0 || d.Recalls
	}
	inOtherResult := slices.ContainsFunc(d.otherResults, func(result string) bool { return mentions(result, value) })
	unnamed := slices.ContainsFunc(d.cellsWith(value), func(c cell) bool { return c.variable() == "" })
	return l.isCompared() && (inOtherResult || unnamed)
}

// listSpots finds each IN (…) that holds just the values of an earlier result's column, which may be more or fewer another time.
func (d *drafter) listSpots(q *query, literals []literal) []spot {
	items := lo.Filter(literals, func(l literal, _ int) bool { return l.List != sqltmpl.Span{} })
	var spots []spot
	for _, list := range lo.PartitionBy(items, func(l literal) sqltmpl.Span { return l.List }) {
		values := lo.Map(list, func(l literal, _ int) string { return unquote(l.inner) })
		s := spot{Span: list[0].List, role: list[0].Subject}
		for _, c := range d.cellsWith(values[0]) {
			column := lo.Map(c.query.rows, func(row []gjson.Result, _ int) string { return lo.NthOrEmpty(row, c.column).String() })
			if c.query.database != q.database || !lo.ElementsMatch(lo.Uniq(column), lo.Uniq(values)) {
				continue
			}
			s.readings = append(s.readings, reading{Choice: Choice{
				Key:     fmt.Sprintf("steps.%s.%s", c.query.key, c.columnName()),
				Meaning: words.Say("All values of “%s” in %s", c.columnName(), c.query.key),
				Text:    columnQuery(c.query, c.column),
			}})
		}
		if len(s.readings) > 0 {
			spots = append(spots, s)
		}
	}
	return spots
}

// columnQuery selects one column of an earlier query by its place, which works whatever its name is.
func columnQuery(q *query, column int) string {
	names := lo.Times(len(q.columns), func(i int) string { return fmt.Sprint("c", i+1) })
	inner := strings.TrimRight(q.pinned, "; \t\r\n")
	return fmt.Sprintf("WITH %s(%s) AS (%s) SELECT %s FROM %s", q.key, strings.Join(names, ", "), inner, names[column], q.key)
}
