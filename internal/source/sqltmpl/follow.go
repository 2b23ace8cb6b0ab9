package sqltmpl

import (
	"slices"
	"strings"
)

// This file follows a value through a query, to learn whether the query treats it as a number.

// expression is a run of a statement's tokens, by the places of its first and its last.
type expression struct{ first, last int }

var (
	arithmetic = []string{"+", "-", "*", "/", "%"}
	// numberFunctions take and give numbers.
	numberFunctions = []string{"SUM", "TOTAL", "AVG", "ROUND", "ABS", "FLOOR", "CEIL", "CEILING", "POWER", "SQRT"}
	// choosingFunctions give one of their arguments as it is.
	choosingFunctions = []string{"COALESCE", "IFNULL", "NULLIF", "MIN", "MAX", "GREATEST", "LEAST", "IIF", "IF"}
	numberTypes       = []string{"REAL", "FLOAT", "FLOAT8", "DOUBLE", "NUMERIC", "DECIMAL"}
	// selectEnds are the words that may follow the last column of a SELECT.
	selectEnds = []string{"FROM", "WHERE", "UNION", "EXCEPT", "INTERSECT", "ORDER", "LIMIT", ")", ""}
)

// isAmount reports whether the statement calculates with an expression or compares it by size: where it stands,
// as the result of something around it, or under the name that it is given. followed has the names that were looked up already.
func (s statement) isAmount(e expression, followed map[string]bool) bool {
	if s.isMatched(e) {
		return s.equalsNumber(e)
	}
	if s.isCalculated(e) {
		return true
	}
	if outer, found := s.passedOn(e); found && s.isAmount(outer, followed) {
		return true
	}
	name := s.columnName(e)
	if name == "" || followed[name] {
		return false
	}
	followed[name] = true
	return slices.ContainsFunc(s.mentions(name), func(mention expression) bool { return s.isAmount(mention, followed) })
}

// isMatched reports whether an expression is only tested for being equal, or joined to a text.
func (s statement) isMatched(e expression) bool {
	before, after := s.signBefore(e), s.signAfter(e)
	if slices.Contains(arithmetic, before) || slices.Contains(arithmetic, after) {
		return false
	}
	matching := []string{"=", "==", "!=", "<>", "||"}
	return slices.Contains(matching, before) || slices.Contains(matching, after)
}

// equalsNumber reports whether the other side of an = is plainly a number, as 0 and sum(amount) are.
func (s statement) equalsNumber(e expression) bool {
	before, after := s.signBefore(e), s.signAfter(e)
	if before == "||" || after == "||" {
		return false
	}
	if after != "" {
		other := e.last + 1 + len(after)
		return s.word(other) == "0" || s.is(other, numberFunctions...) && s.is(other+1, "(")
	}
	other := e.first - 1 - len(before)
	return s.is(other, ")") && s.is(s.enclosing(other)-1, numberFunctions...)
}

func (s statement) isCalculated(e expression) bool {
	calculating := append([]string{"<", "<=", ">", ">="}, arithmetic...)
	switch {
	case slices.Contains(calculating, s.signBefore(e)), slices.Contains(calculating, s.signAfter(e)):
		return true
	case s.is(e.first-1, "BETWEEN"), s.is(e.last+1, "BETWEEN"), s.is(e.last+1, "NOT") && s.is(e.last+2, "BETWEEN"):
		return true
	case s.is(e.first-1, "AND"):
		return s.firstOf(s.boundary(e.first-1)+1, e.first, "BETWEEN") >= 0
	case s.is(e.last+1, "AS") && s.is(e.first-2, "CAST"):
		return s.is(e.last+2, numberTypes...)
	case s.is(e.last+1, "::"):
		return s.is(e.last+2, numberTypes...)
	}
	return s.isArgument(e) && s.is(s.enclosing(e.first)-1, numberFunctions...)
}

// pairedSigns are the operators of two signs, which are two tokens.
var pairedSigns = []string{"<=", ">=", "<>", "!=", "==", "||"}

// signBefore is the operator on an expression's left, if it is written with signs.
func (s statement) signBefore(e expression) string {
	return sign(s.word(e.first-2)+s.word(e.first-1), s.word(e.first-1))
}

func (s statement) signAfter(e expression) string {
	return sign(s.word(e.last+1)+s.word(e.last+2), s.word(e.last+1))
}

func sign(pair, nearest string) string {
	if slices.Contains(pairedSigns, pair) {
		return pair
	}
	if len(nearest) == 1 && strings.Contains("=<>+-*/%", nearest) {
		return nearest
	}
	return ""
}

// isArgument reports whether an expression fills its parentheses, or the room between two commas in them.
func (s statement) isArgument(e expression) bool {
	return s.is(e.first-1, "(", ",") && s.is(e.last+1, ")", ",") && s.enclosing(e.first) >= 0
}

// enclosing is the place of the innermost opening parenthesis around a token, or -1. For a closing one, it is its partner.
func (s statement) enclosing(at int) int {
	for open := at - 1; open >= 0; open-- {
		if s[open].closedAt >= at {
			return open
		}
	}
	return -1
}

// passedOn returns what stands around an expression and takes its value: parentheses, a subquery, a CASE or a call such as coalesce.
func (s statement) passedOn(e expression) (expression, bool) {
	if s.is(e.first-1, "THEN", "ELSE") && s.is(e.last+1, "WHEN", "ELSE", "END") {
		return s.caseAround(e), true
	}
	open := s.enclosing(e.first)
	if open < 0 {
		return e, false
	}
	parentheses := expression{open, s.closing(open)}
	switch {
	case s.isArgument(e) && s.is(open-1, choosingFunctions...):
		return expression{open - 1, parentheses.last}, true
	case e.first == open+2 && s.is(open+1, "SELECT") && !s.is(e.last+1, ","):
		return parentheses, true
	}
	isCall := s.isWord(open-1) && !s.is(open-1, boundaries...) && !s.is(open-1, "BETWEEN", "NOT")
	return parentheses, !isCall && e == expression{open + 1, parentheses.last - 1}
}

// caseAround returns the CASE … END of which an expression is a result.
func (s statement) caseAround(e expression) expression {
	return expression{s.unmatched(e.first, -1, "CASE", "END"), s.unmatched(e.last, +1, "END", "CASE")}
}

// unmatched walks from a place in the direction of step, and returns the first wanted word that has no partner on the way.
func (s statement) unmatched(from, step int, wanted, partner string) int {
	depth := 0
	for at := from + step; at >= 0 && at < len(s); at += step {
		switch {
		case s.is(at, partner):
			depth++
		case s.is(at, wanted) && depth == 0:
			return at
		case s.is(at, wanted):
			depth--
		}
	}
	return from
}

// columnName is the name under which a SELECT or a WITH hands an expression on, or empty.
func (s statement) columnName(e expression) string {
	if !s.is(e.first-1, "SELECT", "DISTINCT", "(", ",") {
		return ""
	}
	next := e.last + 1
	switch listed := s.listedName(e); {
	case listed != "":
		return listed
	case s.is(next, "AS"):
		return s.name(next + 1)
	case s.isWord(next) && !s.is(next, selectEnds...):
		return s.name(next)
	}
	return ""
}

// listedName finds an expression's name in a list of columns, as in WITH p(target) AS (SELECT …) or (VALUES (…)) AS p(target).
func (s statement) listedName(e expression) string {
	row := s.enclosing(e.first)
	if row < 0 {
		return ""
	}
	query := row
	if s.is(row-1, "VALUES") {
		query = row - 2
	}
	if !s.is(query, "(") || !s.is(query+1, "SELECT", "VALUES") {
		return ""
	}
	list := s.columnList(query)
	if list < 0 {
		return ""
	}
	names := s.arguments(list)
	for i, start := range slices.Backward(s.arguments(row)) {
		if start <= e.first && i < len(names) {
			return s.name(names[i])
		}
	}
	return ""
}

// columnList is the place of the parenthesis that opens the names of a subquery's columns, or -1.
func (s statement) columnList(query int) int {
	if s.is(query-1, "AS") && s.is(query-2, ")") {
		return s.enclosing(query - 2)
	}
	alias := s.closing(query) + 1
	if s.is(alias, "AS") {
		alias++
	}
	if s.is(alias+1, "(") && s.isWord(alias+2) && !s.is(alias+2, "SELECT") {
		return alias + 1
	}
	return -1
}

func (s statement) isWord(at int) bool { return strings.ContainsFunc(s.word(at), isLetterOrDigit) }

// name is a word without the quotes that a name may have.
func (s statement) name(at int) string { return strings.Trim(s.word(at), "\"`[]") }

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
