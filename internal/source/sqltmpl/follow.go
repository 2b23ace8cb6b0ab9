package sqltmpl

import "slices"

// This file follows a value through a query, to learn whether the query treats it as a number or as a text.

// usage is what a query does with a value. Where a value has several, the later one in this list decides.
type usage int

const (
	// shown is a value that is only passed on.
	shown usage = iota
	// ranked is compared by size, and matched for being equal, with something of an unknown type.
	ranked
	matched
	// asText is compared with something that is plainly a text.
	asText
	// asNumber is calculated with, or compared with something that is plainly a number.
	asNumber
)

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
	if direct := s.directUsage(e); direct != shown {
		return direct
	}
	found := shown
	if s.isArgument(e) && s.is(s.enclosing(e.first)-1, extremeFunctions...) && len(s.arguments(s.enclosing(e.first))) > 1 {
		found = ranked
	}
	if outer, isPassedOn := s.passedOn(e); isPassedOn {
		if _, known := s.outers[outer]; !known {
			s.outers[outer] = s.usageOf(outer)
		}
		found = max(found, s.outers[outer])
	}
	column, inSelect := s.columnOf(e)
	if !inSelect {
		return found
	}
	if column.first != e && s.typeOf(column.first) == numberType {
		return asNumber
	}
	return max(found, s.usageOfName(column.name))
}

func (s follower) usageOfName(name string) usage {
	found, known := s.usages[name]
	if known || name == "" {
		return found
	}
	// A name may be given to an expression that mentions it.
	s.usages[name] = shown
	for _, mention := range s.mentions(name) {
		found = max(found, s.usageOf(mention))
	}
	s.usages[name] = found
	return found
}

// directUsage looks only at the operator or the call next to an expression.
func (s follower) directUsage(e expression) usage {
	before, after := s.signBefore(e), s.signAfter(e)
	switch {
	case before == "||", after == "||":
		return matched
	case slices.Contains(arithmetic, before), slices.Contains(arithmetic, after):
		return asNumber
	case s.is(e.last+1, "AS") && s.is(e.first-2, "CAST"), s.is(e.last+1, "::"):
		if s.is(e.last+2, numberTypes...) {
			return asNumber
		}
		return shown
	case s.isArgument(e) && s.is(s.enclosing(e.first)-1, numberFunctions...):
		return asNumber
	}

	other, kind := s.comparedWith(e)
	if kind == shown {
		return shown
	}
	switch s.typeOf(other) {
	case numberType:
		return asNumber
	case textType:
		return asText
	default:
		return kind
	}
}

// comparedWith returns the other side of the comparison that an expression stands in, and whether it is ranked or matched.
func (s statement) comparedWith(e expression) (expression, usage) {
	if before := s.signBefore(e); before != "" {
		return s.operandBefore(e.first - len(before)), usageBySign(before)
	}
	if after := s.signAfter(e); after != "" {
		return s.operandAfter(e.last + len(after)), usageBySign(after)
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
	open := s.enclosing(e.first)
	fillsList := s.isArgument(e) || e.first == open+2 && s.is(open+1, "SELECT")
	if s.is(open-1, "IN") && fillsList {
		return s.operandBefore(open - 1), matched
	}
	return e, shown
}

func usageBySign(sign string) usage {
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

// valueType is what an expression plainly is.
type valueType int

const (
	unknownType valueType = iota
	textType
	numberType
)

// typeOf knows literals, common functions, arithmetic, and the names that the query gives to those.
func (s follower) typeOf(e expression) valueType {
	if e.last < e.first {
		return unknownType
	}
	isCall := s.is(e.first+1, "(")
	switch {
	case s.hasOutermost(e, "|"):
		return textType
	case s.is(e.last-1, "::"):
		return s.castType(e.last)
	case s.hasOutermost(e, arithmetic...), numberAtStart.MatchString(s.word(e.first)):
		return numberType
	case isCall && s.is(e.first, "CAST"):
		return s.castType(s.closing(e.first+1) - 1)
	case isCall && s.is(e.first, textFunctions...):
		return textType
	case isCall && (s.is(e.first, numberFunctions...) || s.is(e.first, "COUNT", "LENGTH")):
		return numberType
	case isCall && (s.is(e.first, choosingFunctions...) || s.is(e.first, extremeFunctions...)):
		return s.typeOf(s.operandAfter(e.first + 1))
	case s.is(e.first, "(") && s.is(e.first+1, "SELECT"):
		return s.typeOf(s.operandAfter(e.first + 1))
	case s.is(e.first, "("):
		return s.typeOf(s.operandAfter(e.first))
	}
	return s.typeOfName(s.name(e.last))
}

func (s follower) typeOfName(name string) valueType {
	if found, known := s.types[name]; known {
		return found
	}
	s.types[name] = unknownType
	if definition, defined := s.definitionOf(name); defined {
		s.types[name] = s.typeOf(definition)
	}
	return s.types[name]
}

func (s statement) castType(at int) valueType {
	switch {
	case s.is(at, "TEXT", "VARCHAR", "CHAR"):
		return textType
	case s.is(at, numberTypes...), s.is(at, "INT", "INTEGER", "BIGINT"):
		return numberType
	}
	return unknownType
}

var (
	arithmetic = []string{"+", "-", "*", "/", "%"}
	// numberFunctions take and give numbers.
	numberFunctions = []string{"SUM", "TOTAL", "AVG", "ROUND", "ABS", "FLOOR", "CEIL", "CEILING", "POWER", "SQRT"}
	textFunctions   = []string{"STRFTIME", "TO_CHAR", "DATE_FORMAT", "SUBSTR", "SUBSTRING", "LEFT", "RIGHT", "LOWER", "UPPER", "TRIM", "REPLACE", "PRINTF", "SPLIT_PART", "CONCAT"}
	// choosingFunctions give one of their arguments as it is, and extremeFunctions the largest or the smallest.
	choosingFunctions = []string{"COALESCE", "IFNULL", "NULLIF", "IIF", "IF"}
	extremeFunctions  = []string{"MIN", "MAX", "GREATEST", "LEAST"}
	numberTypes       = []string{"REAL", "FLOAT", "FLOAT8", "DOUBLE", "NUMERIC", "DECIMAL"}
)
