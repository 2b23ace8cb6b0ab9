package pin

import (
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"
	"github.com/tidwall/gjson"

	"belfry/internal/i18n"
	"belfry/internal/source/sqltmpl"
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

func (c cell) meaning() i18n.Text {
	return i18n.Say("The value of “%s” in row %d of %s", c.columnName(), c.row+1, c.query.key)
}

// isRanked reports whether a cell's place says what it is: it is in the first row, or its query puts the largest first.
func (c cell) isRanked() bool { return c.row == 0 || mentions(c.query.written, "DESC") }

// ownValues lists the values that a query asks for, or writes as labels, and that fill a whole column of its result.
func (d *drafter) ownValues(q *query) []string {
	var values []string
	for _, l := range literalsOf(&query{database: q.database, written: sqltmpl.Show(q.written, d.Vars)}) {
		value := strings.Trim(unquote(l.inner), "%")
		isLabel := !l.isCompared() && l.Call == ""
		isAskedFor := l.isEquated() && !l.hasRivals && (l.Call == "" || l.Call == "IN")
		if (isLabel || isAskedFor) && distinctive(value) && q.hasColumnOf(value) {
			values = append(values, value)
		}
	}
	return values
}

func (q *query) hasColumnOf(value string) bool {
	return lo.SomeBy(lo.Range(len(q.columns)), func(column int) bool {
		return lo.EveryBy(q.rows, func(row []gjson.Result) bool { return lo.NthOrEmpty(row, column).String() == value })
	})
}

// eachCell yields the cells of the queries so far, those of the latest first. It passes over those that only repeat their query.
func (d *drafter) eachCell(yield func(cell) bool) {
	for _, q := range slices.Backward(lo.Uniq(d.queries)) {
		for row, cells := range q.rows {
			for column := range min(len(cells), len(q.columns)) {
				if slices.Contains(q.own, cells[column].String()) {
					continue
				}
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
func (d *drafter) cellsWith(value string) []cell {
	var cells []cell
	mayBeRounded := distinctive(value)
	for c := range d.eachCell {
		text := c.value().String()
		isSame := strings.EqualFold(text, value) || sameNumber(text, value)
		if isSame || mayBeRounded && rounds(value, c.value()) || strings.HasPrefix(text, value) && isDate(value) {
			cells = append(cells, c)
		}
	}
	return lo.UniqBy(cells, func(c cell) cell { return cell{query: c.query, column: c.column} })
}

// addCells gives a part of a literal the cells of earlier results that it may have come from.
func (d *drafter) addCells(l literal, part *spot) {
	if bare(part.value) == "" || d.isStructural(l) || !l.IsString && l.isOffset() && d.isPlainStep(l) {
		return
	}
	isWhole := part.End-part.Start == len(l.inner)
	for _, c := range lo.Slice(d.cellsWith(part.value), 0, maxCells) {
		switch {
		case c.isRanked() && c.variable() != "":
			part.readings = append(part.readings, variableReading(c.variable(), c.meaning(), false))
		case c.isRanked() && isWhole && c.query.database == l.query.database && !isRecased(part.value, c):
			text := fmt.Sprintf("(%s LIMIT 1 OFFSET %d)", columnQuery(c.query, c.column), c.row)
			key := fmt.Sprintf("steps.%s.rows.%d.%d", c.query.key, c.row, c.column)
			part.readings = append(part.readings, reading{Choice: Choice{Key: key, Meaning: c.meaning(), Text: text}})
		default:
			part.picked = true
		}
	}
}

func isRecased(value string, c cell) bool {
	return value != c.value().String() && strings.EqualFold(value, c.value().String())
}

// anyCell reports whether the text of a cell so far passes a test.
func (d *drafter) anyCell(test func(text string) bool) bool {
	for c := range d.eachCell {
		if test(c.value().String()) {
			return true
		}
	}
	return false
}

// listSpots finds each IN (…) that holds just the values of an earlier result's column, which may be more or fewer another time.
func (d *drafter) listSpots(q *query, literals []literal) []spot {
	items := lo.Filter(literals, func(l literal, _ int) bool { return l.List != sqltmpl.Span{} })
	var spots []spot
	for _, list := range lo.PartitionBy(items, func(l literal) sqltmpl.Span { return l.List }) {
		values := lo.Map(list, func(l literal, _ int) string { return unquote(l.inner) })
		s := spot{Span: list[0].List, personal: d.isPersonal()}
		for _, c := range d.cellsWith(values[0]) {
			column := lo.Map(c.query.rows, func(row []gjson.Result, _ int) string { return lo.NthOrEmpty(row, c.column).String() })
			if c.query.database != q.database || !lo.ElementsMatch(lo.Uniq(column), lo.Uniq(values)) {
				continue
			}
			s.readings = append(s.readings, reading{Choice: Choice{
				Key:     fmt.Sprintf("steps.%s.%s", c.query.key, c.columnName()),
				Meaning: i18n.Say("All values of “%s” in %s", c.columnName(), c.query.key),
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
