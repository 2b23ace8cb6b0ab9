package sqltmpl

import "slices"

// This file finds the columns of a SELECT or of VALUES, and the names that a query gives them.

// column is one of a query's columns.
type column struct {
	// first is its value in the first row of VALUES, or in the first SELECT of a UNION.
	first expression
	// name is empty if it has none of its own.
	name string
}

// rowEnds are the words that may follow the last column of a row.
var rowEnds = []string{"FROM", "WHERE", "UNION", "EXCEPT", "INTERSECT", "ORDER", "LIMIT", ")", ";", ""}

// row returns the columns that follow a SELECT or an opening parenthesis.
func (s follower) row(start int) []column {
	if s.rows[start] == nil {
		s.rows[start] = s.readRow(start)
	}
	return s.rows[start]
}

func (s statement) readRow(start int) []column {
	if s.is(start+1, "DISTINCT") {
		start++
	}
	var columns []column
	for at := start + 1; ; at++ {
		if s.is(at, "(") {
			at = s.closing(at)
			continue
		}
		ended := s.is(at, rowEnds...)
		if ended || s.is(at, ",") {
			columns = append(columns, s.named(expression{start + 1, at - 1}))
			start = at
		}
		if ended {
			return columns
		}
	}
}

// named splits an item of a SELECT into its value and its name.
func (s statement) named(item expression) column {
	endsInName := item.last > item.first && s.isWord(item.last) && !s.is(item.last, "END")
	switch {
	case endsInName && s.is(item.last-1, "AS"):
		return column{expression{item.first, item.last - 2}, s.name(item.last)}
	case endsInName && (s.isWord(item.last-1) || s.is(item.last-1, ")")):
		return column{expression{item.first, item.last - 1}, s.name(item.last)}
	}
	return column{first: item}
}

// rowsAround returns the starts of the rows of the query that a token stands in, and the parenthesis around that query, or -1.
func (s statement) rowsAround(at int) (starts []int, open int) {
	open = s.enclosing(at)
	if outer := s.enclosing(open); outer >= 0 && s.is(outer+1, "VALUES") {
		return slices.DeleteFunc(s.outermost(outer), func(at int) bool { return !s.is(at, "(") }), outer
	}
	return slices.DeleteFunc(s.outermost(open), func(at int) bool { return !s.is(at, "SELECT") }), open
}

// outermost lists the places of the tokens within a parenthesis, or within the statement for -1, that no further one encloses.
func (s statement) outermost(open int) []int {
	var places []int
	for at := open + 1; at < len(s) && !s.is(at, ")"); at++ {
		places = append(places, at)
		if s.is(at, "(") {
			at = s.closing(at)
		}
	}
	return places
}

// columnOf returns the column of which an expression is a whole value.
func (s follower) columnOf(e expression) (column, bool) {
	if !s.is(e.first-1, "SELECT", "DISTINCT", "(", ",") {
		return column{}, false
	}
	starts, open := s.rowsAround(e.first)
	later := slices.IndexFunc(starts, func(start int) bool { return start >= e.first })
	if later >= 0 {
		starts = starts[:later]
	}
	if len(starts) == 0 {
		return column{}, false
	}
	place := slices.IndexFunc(s.row(starts[len(starts)-1]), func(c column) bool { return c.first == e })
	firstRow := s.row(starts[0])
	if place < 0 || place >= len(firstRow) {
		return column{}, false
	}
	found := firstRow[place]
	if names := s.listedNames(open); place < len(names) {
		found.name = s.name(names[place])
	}
	return found, true
}

// listedNames finds the names of a subquery's columns, as in WITH p(target) AS (…) and (…) AS p(target).
func (s statement) listedNames(open int) []int {
	if !s.is(open, "(") {
		return nil
	}
	if s.is(open-1, "AS") && s.is(open-2, ")") && s.enclosing(open-2) >= 0 {
		return s.arguments(s.enclosing(open - 2))
	}
	alias := s.closing(open) + 1
	if s.is(alias, "AS") {
		alias++
	}
	if s.isWord(alias) && s.is(alias+1, "(") && s.isWord(alias+2) && !s.is(alias+2, "SELECT") {
		return s.arguments(alias + 1)
	}
	return nil
}

// definitionsOf returns the values that the statement's SELECTs and VALUES give a name.
func (s follower) definitionsOf(name string) []expression {
	var found []expression
	for at := range s.statement {
		startsRow := s.is(at, "SELECT") || s.is(at, "(") && s.is(at-1, "VALUES")
		if !startsRow {
			continue
		}
		query := at - 1
		if s.is(query, "VALUES") {
			query--
		}
		listed := s.listedNames(query)
		for place, c := range s.row(at) {
			if place < len(listed) {
				c.name = s.name(listed[place])
			}
			if c.name == name {
				found = append(found, c.first)
			}
		}
	}
	return found
}

// mentions lists the places where a column is read, each with its table's name if it has one.
func (s statement) mentions(name string) []expression {
	var found []expression
	for at := range s {
		if s.name(at) != name || s.is(at-1, "AS") || s.is(at+1, "(", ".") {
			continue
		}
		first := at
		for s.is(first-1, ".") {
			first -= 2
		}
		found = append(found, expression{first, at})
	}
	return found
}
