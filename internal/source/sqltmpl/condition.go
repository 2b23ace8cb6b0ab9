package sqltmpl

import (
	"slices"
	"strings"
	"unicode"

	"github.com/samber/lo"

	"belfry/internal/figure"
	"belfry/internal/tmpl"
)

// This file reads the names that one condition allows.

// comparisons are the operators that ask for a name.
var comparisons = []string{"=", "IN", "LIKE", "ILIKE"}

// ofCondition reads a condition, which is given by its outermost places.
func (r filterReader) ofCondition(places []int) []figure.Filter {
	var filters []figure.Filter
	for i, alternative := range r.split(places, "OR") {
		var required []figure.Filter
		for _, term := range r.split(alternative, "AND") {
			required = both(required, r.ofTerm(term))
		}
		if i == 0 {
			filters = required
		} else {
			filters = either(filters, required)
		}
	}
	return filters
}

func (r filterReader) ofTerm(places []int) []figure.Filter {
	if len(places) == 1 && r.is(places[0], "(") && !r.opensQuery(places[0]) {
		return r.ofCondition(r.outermost(places[0]))
	}
	sides := lo.Filter(r.split(places, comparisons...), func(side []int, _ int) bool { return len(side) > 0 })
	if len(sides) != 2 {
		return nil
	}
	isPattern := r.is(sides[1][0]-1, "LIKE", "ILIKE")
	left, right := r.bare(sides[0]), r.bare(sides[1])
	if r.columnName(left) == "" {
		left, right = right, left
	}
	filter := figure.Filter{Column: r.columnName(left)}
	for _, item := range r.split(right, ",") {
		filter.Names = append(filter.Names, r.valueOf(item, isPattern))
	}
	if filter.Column == "" || slices.Contains(filter.Names, "") {
		return nil
	}
	filter.Names = lo.Uniq(filter.Names)
	return []figure.Filter{filter}
}

// bare lists all tokens of a comparison's side, without those that leave a name the same.
func (s statement) bare(side []int) []int {
	var places []int
	for at := side[0]; at <= s.lastOf(side); at++ {
		switch {
		case s.is(at, "::", "COLLATE"):
			at++
		case s.is(at, "LOWER", "UPPER", "TRIM") && s.is(at+1, "("), s.is(at, "(", ")"):
		default:
			places = append(places, at)
		}
	}
	return places
}

// columnName is the name of a column, without that of its table. It is empty for anything else.
func (s statement) columnName(places []int) string {
	parts := s.split(places, ".")
	last := parts[len(parts)-1]
	if !lo.EveryBy(parts, func(part []int) bool { return len(part) == 1 }) {
		return ""
	}
	name := strings.ToLower(s.name(last[0]))
	if strings.ContainsAny(name, "'{") || !strings.ContainsFunc(name, unicode.IsLetter) {
		return ""
	}
	return name
}

// valueOf is the text of a string, a number or a variable, or of several that || joins. It is empty for anything else.
func (r filterReader) valueOf(places []int, isPattern bool) string {
	var value string
	for _, part := range lo.Reject(r.split(places, "|"), func(part []int, _ int) bool { return len(part) == 0 }) {
		text := r.statement[part[0]].text
		isString := len(text) > 1 && text[0] == '\''
		isValue := isString || strings.HasPrefix(text, "{{") || numberAtStart.MatchString(text)
		// What is read here may be shown beside a figure.
		isSecret := slices.ContainsFunc(tmpl.Names(text), func(name string) bool { return strings.HasPrefix(name, "secrets.") })
		if len(part) > 1 || !isValue || isSecret {
			return ""
		}
		if isString {
			text = strings.ReplaceAll(text[1:len(text)-1], "''", "'")
		}
		value += tmpl.Render(text, r.vars)
	}
	if isPattern {
		return strings.Trim(value, "%")
	}
	return value
}

// both is what two conditions allow together. Two lists with no name in common are about columns of different tables.
func both(first, second []figure.Filter) []figure.Filter {
	filters := slices.Clone(first)
	for _, f := range second {
		at := slices.IndexFunc(filters, func(other figure.Filter) bool { return other.Column == f.Column && lo.Some(other.Names, f.Names) })
		if at < 0 {
			filters = append(filters, f)
			continue
		}
		filters[at].Names = lo.Intersect(filters[at].Names, f.Names)
	}
	return filters
}

// either is what one of two conditions allows. A column that only one of them limits may hold any name.
func either(first, second []figure.Filter) []figure.Filter {
	return lo.FilterMap(first, func(f figure.Filter, _ int) (figure.Filter, bool) {
		other, isLimited := lo.Find(second, func(other figure.Filter) bool { return other.Column == f.Column })
		return figure.Filter{Column: f.Column, Names: lo.Union(f.Names, other.Names)}, isLimited
	})
}
