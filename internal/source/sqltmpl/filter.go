package sqltmpl

import (
	"slices"
	"strings"

	"github.com/samber/lo"

	"belfry/internal/figure"
	"belfry/internal/source/sqlread"
	"belfry/internal/tmpl"
)

// Filters says whose rows a query gives: the names that its conditions allow, as far as that holds for all of its result.
// The query is read as SQLite would, which knows the quoted names of every engine.
func Filters(query string, vars *tmpl.Vars) []figure.Filter {
	r := filterReader{statement: parse(sqlread.SQLite, query), vars: vars, known: map[int][]figure.Filter{}}
	return r.ofQuery(-1)
}

type filterReader struct {
	statement
	vars *tmpl.Vars
	// known has the filters of the subqueries that were read, since WITH lets one be used many times.
	known map[int][]figure.Filter
}

// clauseStarts are the words that begin a part of a SELECT.
var clauseStarts = []string{"SELECT", "FROM", "JOIN", "ON", "WHERE", "GROUP", "HAVING", "WINDOW", "ORDER", "LIMIT", "OFFSET", ";"}

// ofQuery reads the query within a parenthesis, or the whole statement for -1.
func (r filterReader) ofQuery(open int) []figure.Filter {
	if filters, isKnown := r.known[open]; isKnown {
		return filters
	}
	r.known[open] = nil
	var ofSelects [][]figure.Filter
	for _, places := range r.split(r.outermost(open), "UNION") {
		ofSelects = append(ofSelects, r.ofSelect(r.split(places, "EXCEPT", "INTERSECT")[0]))
	}
	r.known[open] = shared(ofSelects)
	return r.known[open]
}

// ofSelect joins the conditions of one SELECT with those of the subqueries that it takes its rows and its values from.
func (r filterReader) ofSelect(places []int) []figure.Filter {
	var own []figure.Filter
	var ofSources [][]figure.Filter
	var values []int
	readsTable, isOuterJoin := false, false
	for _, clause := range r.split(places, clauseStarts...) {
		if len(clause) == 0 {
			continue
		}
		start := clause[0] - 1
		switch r.word(start) {
		case "SELECT":
			values = lo.RangeFrom(clause[0], r.lastOf(clause)-start)
		case "FROM", "JOIN":
			readsTable = true
			isOuterJoin = r.is(start-1, "LEFT", "RIGHT", "FULL", "OUTER")
			for i, source := range r.split(clause, ",") {
				open := r.subqueryOf(lo.FirstOr(source, -1))
				// A plain table that is joined on only adds details to the rows of the first.
				if open >= 0 {
					ofSources = append(ofSources, r.ofQuery(open))
				} else if i == 0 && r.is(start, "FROM") {
					ofSources = append(ofSources, nil)
				}
			}
		case "ON":
			if !isOuterJoin {
				own = both(own, r.ofCondition(r.withoutNextJoin(clause)))
			}
		case "WHERE", "HAVING":
			own = both(own, r.ofCondition(clause))
		}
	}
	var ofValues [][]figure.Filter
	if readsTable {
		ofValues = append(ofValues, both(shared(ofSources), own))
	}
	for _, at := range values {
		if r.opensQuery(at) {
			ofValues = append(ofValues, r.ofQuery(at))
		}
	}
	return lo.Reject(shared(ofValues), func(f figure.Filter, _ int) bool { return len(f.Names) > 1 && r.tellsApart(values, f.Column) })
}

// tellsApart reports whether some values compare a column, as CASE and FILTER do to give each name a column of its own.
func (s statement) tellsApart(values []int, column string) bool {
	return slices.ContainsFunc(values, func(at int) bool {
		isCompared := s.is(at+1, "WHEN") || s.is(at+1, comparisons...) || s.is(at+1, ")") && s.is(at+2, comparisons...)
		return strings.EqualFold(s.name(at), column) && isCompared
	})
}

func (s statement) opensQuery(at int) bool { return s.is(at, "(") && s.is(at+1, "SELECT", "WITH") }

// subqueryOf returns the parenthesis of the query that a FROM reads, in place or by the name that WITH gave it, or -1.
func (s statement) subqueryOf(source int) int {
	if s.opensQuery(source) {
		return source
	}
	for at := source - 1; at >= 0; at-- {
		if s.name(at) != s.name(source) || !s.is(at-1, "WITH", "RECURSIVE", ",") {
			continue
		}
		open := at + 1
		if s.is(open, "(") {
			open = s.closing(open) + 1
		}
		for s.is(open, "AS", "NOT", "MATERIALIZED") {
			open++
		}
		if s.opensQuery(open) && s.closing(open) < source {
			return open
		}
	}
	return -1
}

func (s statement) withoutNextJoin(condition []int) []int {
	return s.split(condition, "INNER", "LEFT", "RIGHT", "FULL", "CROSS", "NATURAL", ",")[0]
}

// lastOf is the last token of some outermost places, with what their last parenthesis holds.
func (s statement) lastOf(places []int) int {
	last := places[len(places)-1]
	if s.is(last, "(") {
		return s.closing(last)
	}
	return last
}

// split divides some outermost places at certain words, except within a CASE. It gives at least one part.
func (s statement) split(places []int, words ...string) [][]int {
	parts := [][]int{nil}
	cases := 0
	for _, at := range places {
		switch {
		case s.is(at, "CASE"):
			cases++
		case s.is(at, "END") && cases > 0:
			cases--
		case cases == 0 && s.is(at, words...):
			parts = append(parts, nil)
			continue
		}
		parts[len(parts)-1] = append(parts[len(parts)-1], at)
	}
	return parts
}

// shared keeps the filters that all parts of a result have alike.
func shared(parts [][]figure.Filter) []figure.Filter {
	return lo.Filter(lo.FirstOrEmpty(parts), func(f figure.Filter, _ int) bool {
		isSame := func(other figure.Filter) bool {
			return other.Column == f.Column && lo.ElementsMatch(other.Names, f.Names)
		}
		return lo.EveryBy(parts, func(part []figure.Filter) bool { return slices.ContainsFunc(part, isSame) })
	})
}
