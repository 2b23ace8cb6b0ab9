package sqltmpl

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"belfry/internal/figure"
	"belfry/internal/source/sqlread"
	"belfry/internal/tmpl"
)

// dayAndTime is a date, with or without a time of day.
var dayAndTime = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)(?:[ T]([\d:.]+))?`)

// wholeMonth is a month, or a pattern for all of its days.
var wholeMonth = regexp.MustCompile(`^(\d{4}-\d\d)(?:-?%|-__%?)?$`)

// Days lists the dates that a query compares with, whether they are written out or variables.
func Days(query string, vars *tmpl.Vars) (days []figure.Day) {
	r := filterReader{statement: parse(sqlread.SQLite, query), vars: vars}
	columns := r.conditionalColumns()
	for at := range r.statement {
		value := r.valueOf([]int{at}, false)
		if month := wholeMonth.FindStringSubmatch(value); month != nil && !r.isLeftOut(at) {
			days = append(days, r.endsOfMonth(month[1], at, columns[at])...)
		}
		match := dayAndTime.FindStringSubmatch(value)
		if match == nil || r.isLeftOut(at) {
			continue
		}
		date, err := time.Parse(time.DateOnly, match[1])
		if err != nil {
			continue
		}
		day := figure.Day{Date: date, Column: columns[at]}
		day.Operator, day.Field = r.comparisonAt(at)
		// A time within the day leaves a part of that day in the period.
		clock := match[2]
		if day.Operator == "<" && strings.Trim(clock, "0:.") != "" || day.Operator == ">" && clock != "" && !strings.HasPrefix(clock, "23:59") {
			day.Operator += "="
		}
		days = append(days, day)
	}
	return days
}

// endsOfMonth turns the comparison with a month at a place into those with its first and its last day.
func (s statement) endsOfMonth(month string, at int, column string) []figure.Day {
	first, err := time.Parse("2006-01", month)
	if err != nil {
		return nil
	}
	operator, field := s.comparisonAt(at)
	start := figure.Day{Date: first, Operator: operator, Field: field, Column: column}
	end := start
	end.Date = first.AddDate(0, 1, -1)
	switch operator {
	case ">=", "<":
		return []figure.Day{start}
	case "<=", ">":
		return []figure.Day{end}
	}
	start.Operator, end.Operator = ">=", "<="
	return []figure.Day{start, end}
}

// isLeftOut reports whether a query asks for all but the value at a place.
func (s statement) isLeftOut(value int) bool {
	before := s.beforeValue(value)
	for s.is(before, ",") {
		before = s.beforeValue(before - 1)
	}
	pair := s.word(before-1) + s.word(before)
	return slices.Contains([]string{"!=", "<>", "NOTIN", "NOTBETWEEN", "NOTLIKE"}, pair)
}

// turned has the operator that says the same when the two sides change places.
var turned = map[string]string{"<": ">", "<=": ">=", ">": "<", ">=": "<="}

// comparisonAt returns how a field is compared with the value at a place, as if the field stood on the left.
func (s statement) comparisonAt(value int) (operator, field string) {
	before := s.beforeValue(value)
	switch {
	case s.is(before, "BETWEEN"):
		return ">=", s.fieldEndingAt(before - 1)
	case s.is(before, "AND") && s.endsBetween(before):
		return "<=", ""
	case s.is(before, "=") && s.is(before-1, "<", ">"):
		return s.word(before-1) + "=", s.fieldEndingAt(before - 2)
	case s.is(before, "<", ">"):
		return s.word(before), s.fieldEndingAt(before - 1)
	case s.is(before, "="):
		return "=", s.fieldEndingAt(before - 1)
	case s.is(value+1, "<", ">") && s.is(value+2, "="):
		return turned[s.word(value+1)+"="], ""
	case s.is(value+1, "<", ">") && !s.is(value+2, ">"):
		return turned[s.word(value+1)], ""
	}
	return "=", ""
}

// beforeValue is the place before a value and what only gives it a type, as in CAST('2026-12-01' AS DATE).
func (s statement) beforeValue(value int) int {
	at := value - 1
	for s.is(at, "(", "DATE", "DATETIME", "TIMESTAMP", "TIMESTAMPTZ", "CAST", "TODATE", "TODATETIME", "TO_DATE") {
		at--
	}
	return at
}

// endsBetween reports whether an AND is that of a BETWEEN.
func (s statement) endsBetween(and int) bool {
	at := and - 1
	for at >= 0 && !s.is(at, "BETWEEN", "AND", "OR", "WHERE", "WHEN") {
		at--
	}
	return s.is(at, "BETWEEN")
}

func (s statement) fieldEndingAt(at int) string {
	for s.is(at, ")") {
		at--
	}
	return s.word(at)
}

// conditionalColumns gives the name of a result's column for each place within it, if CASE or FILTER chooses the rows of that column.
func (s statement) conditionalColumns() map[int]string {
	names := map[int]string{}
	for _, clause := range s.split(s.outermost(-1), clauseStarts...) {
		if len(clause) == 0 || !s.is(clause[0]-1, "SELECT") {
			continue
		}
		for _, value := range s.split(clause, ",") {
			if len(value) == 0 {
				continue
			}
			last := s.lastOf(value)
			places := lo.RangeFrom(value[0], last-value[0]+1)
			if !s.keepsWhatItNames(places) {
				continue
			}
			for _, at := range places {
				names[at] = s.name(last)
			}
		}
	}
	return names
}

// keepsWhatItNames reports whether a value has one condition, and takes only the rows that meet it.
func (s statement) keepsWhatItNames(places []int) bool {
	conditions := lo.CountBy(places, func(at int) bool { return s.is(at, "WHEN", "WHERE") })
	takesOthers := slices.ContainsFunc(places, func(at int) bool {
		return s.is(at, "NOT", "OR") || s.is(at, "ELSE") && !s.is(at+1, "0", "0.0", "NULL")
	})
	return conditions == 1 && !takesOthers
}
