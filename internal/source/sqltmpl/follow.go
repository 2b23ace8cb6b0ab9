package sqltmpl

import "slices"

// This file follows a value through a query, to learn whether the query treats it as a number or as a text.

// role is what a query does with a value. Where a value has several, the later one in this list decides.
type role int

const (
	// shown is a value that is only passed on, or joined to a text.
	shown role = iota
	// ranked is compared by size, and matched for being equal, with something of an unknown type.
	ranked
	matched
	// asDigits is compared with a text, such as strftime('%m', day).
	asDigits
	// asNumber is calculated with, or compared with something that is plainly a number.
	asNumber
)

// usage is a role, and for asDigits the least number of digits.
type usage struct {
	role   role
	digits int
	// againstText says that a ranked value is compared with something that is plainly a text.
	againstText bool
}

func stronger(a, b usage) usage {
	if b.role > a.role {
		return b
	}
	return a
}

// follower remembers what it has learnt of each name, expression and row, so that none is looked at twice.
type follower struct {
	statement
	usages map[string]usage
	types  map[string]valueType
	outers map[expression]usage
	rows   map[int][]column
}

func follow(tokens statement) follower {
	return follower{statement: tokens, usages: map[string]usage{}, types: map[string]valueType{}, outers: map[expression]usage{}, rows: map[int][]column{}}
}

// usageOf finds what the statement does with an expression: where it stands, as the result of something around it,
// or under the name that it is given.
func (s follower) usageOf(e expression) usage {
	if direct := s.directUsage(e); direct.role != shown {
		return direct
	}
	var found usage
	if s.isArgument(e) && s.is(s.enclosing(e.first)-1, extremeFunctions...) && len(s.arguments(s.enclosing(e.first))) > 1 {
		found.role = ranked
	}
	if outer, isPassedOn := s.passedOn(e); isPassedOn {
		if _, known := s.outers[outer]; !known {
			s.outers[outer] = s.usageOf(outer)
		}
		found = stronger(found, s.outers[outer])
	}
	column, inSelect := s.columnOf(e)
	if !inSelect {
		return found
	}
	if column.first != e && s.typeOf(column.first).isNumber {
		return usage{role: asNumber}
	}
	return stronger(found, s.usageOfName(column.name))
}

func (s follower) usageOfName(name string) usage {
	found, known := s.usages[name]
	if known || name == "" {
		return found
	}
	// A name may be given to an expression that mentions it.
	s.usages[name] = usage{}
	for _, mention := range s.mentions(name) {
		found = stronger(found, s.usageOf(mention))
	}
	s.usages[name] = found
	return found
}

// directUsage looks only at the operator or the call next to an expression.
func (s follower) directUsage(e expression) usage {
	before := s.signBefore(e)
	after := s.signAfter(e)
	isCast := s.is(e.last+1, "AS") && s.is(e.first-2, "CAST") || s.is(e.last+1, "::")
	switch {
	case before == "||", after == "||":
		return usage{}
	case slices.Contains(arithmetic, before), slices.Contains(arithmetic, after), isCast && s.is(e.last+2, numberTypes...):
		return usage{role: asNumber}
	case isCast && s.is(e.last+1, "AS") && s.is(e.last+2, "TEXT"):
		cast := s.directUsage(expression{e.first - 2, e.last + 3})
		if cast.role == asDigits {
			return cast
		}
		return usage{role: matched}
	case isCast:
		return usage{}
	case s.isArgument(e) && s.is(s.enclosing(e.first)-1, numberFunctions...):
		return usage{role: asNumber}
	}

	other, comparison := s.comparedWith(e)
	if comparison == shown || s.is(other.first, "''") {
		return usage{}
	}
	otherType := s.typeOf(other)
	switch {
	case otherType.digits > 0:
		return usage{role: asDigits, digits: otherType.digits}
	case otherType.isText && comparison == matched:
		return usage{role: asDigits, digits: 1}
	case otherType.isNumber:
		return usage{role: asNumber}
	}
	return usage{role: comparison, againstText: otherType.isText}
}

// comparedWith returns the other side of the comparison that an expression stands in, and whether it is ranked or matched.
func (s statement) comparedWith(e expression) (expression, role) {
	if before := s.signBefore(e); before != "" {
		return s.operandBefore(e.first - len(before)), roleBySign(before)
	}
	if after := s.signAfter(e); after != "" {
		return s.operandAfter(e.last + len(after)), roleBySign(after)
	}
	if s.is(e.first-1, "BETWEEN") {
		return s.operandBefore(e.first - 1), ranked
	}
	if s.is(e.first-1, "AND") {
		between := s.firstOf(s.boundary(e.first-1)+1, e.first, "BETWEEN")
		if between >= 0 {
			return s.operandBefore(between), ranked
		}
	}
	if between := s.firstOf(e.last+1, e.last+3, "BETWEEN"); between == e.last+1 || between >= 0 && s.is(e.last+1, "NOT") {
		return s.operandAfter(between), ranked
	}
	if s.is(e.first-1, "WHEN") && s.is(e.last+1, "THEN") {
		return s.operandAfter(s.unmatched(e.first, -1, "CASE", "END")), matched
	}
	if s.is(e.first-1, "CASE") && s.is(e.last+1, "WHEN") {
		return s.operandAfter(e.last + 1), matched
	}
	if in := s.firstOf(e.last+1, e.last+3, "IN"); s.is(in+1, "(") && (in == e.last+1 || in > 0 && s.is(e.last+1, "NOT")) {
		return s.operandAfter(in + 1), matched
	}
	open := s.enclosing(e.first)
	fillsList := s.isArgument(e) || e.first == open+2 && s.is(open+1, "SELECT")
	if s.is(open-1, "IN") && fillsList {
		return s.operandBefore(open - 1), matched
	}
	return e, shown
}

func roleBySign(sign string) role {
	if slices.Contains([]string{"<", "<=", ">", ">="}, sign) {
		return ranked
	}
	return matched
}

// passedOn returns what stands around an expression and takes its value: parentheses, a subquery, a CASE or a call such as coalesce.
func (s statement) passedOn(e expression) (expression, bool) {
	if s.is(e.first-1, "THEN", "ELSE") && s.is(e.last+1, "WHEN", "ELSE", "END") {
		around := expression{s.unmatched(e.first, -1, "CASE", "END"), s.unmatched(e.last, +1, "END", "CASE")}
		return around, around != e
	}
	open := s.enclosing(e.first)
	if open < 0 {
		return e, false
	}
	parentheses := expression{open, s.closing(open)}
	switch {
	case s.isArgument(e) && (s.is(open-1, choosingFunctions...) || s.is(open-1, extremeFunctions...)):
		return expression{open - 1, parentheses.last}, true
	case e.first == open+2 && s.is(open+1, "SELECT") && !s.is(e.last+1, ","):
		return parentheses, true
	}
	isCall := s.isWord(open-1) && !s.is(open-1, boundaries...) && !s.is(open-1, "BETWEEN", "NOT")
	return parentheses, !isCall && e == expression{open + 1, parentheses.last - 1}
}
