package sqltmpl

import (
	"slices"
	"strings"
)

// valueType is what an expression plainly is. The zero value is an unknown type.
type valueType struct {
	isNumber, isText bool
	// digits is the length of a date's part that is written with leading zeros, such as the month 09.
	digits int
}

var (
	arithmetic = []string{"+", "-", "*", "/", "%"}
	// numberFunctions take and give numbers.
	numberFunctions = []string{"SUM", "TOTAL", "AVG", "ROUND", "ABS", "FLOOR", "CEIL", "CEILING", "POWER", "SQRT"}
	textFunctions   = []string{"STRFTIME", "TO_CHAR", "SUBSTR", "SUBSTRING", "LEFT", "RIGHT", "TRIM", "LTRIM", "RTRIM", "LOWER", "UPPER", "REPLACE", "SPLIT_PART"}
	// choosingFunctions give one of their arguments as it is, and extremeFunctions the largest or the smallest.
	choosingFunctions = []string{"COALESCE", "IFNULL", "NULLIF", "IIF", "IF"}
	extremeFunctions  = []string{"MIN", "MAX", "GREATEST", "LEAST"}
	numberTypes       = []string{"REAL", "FLOAT", "FLOAT8", "DOUBLE", "NUMERIC", "DECIMAL"}
)

// digitsOfFormat has the formats of strftime and to_char that write nothing but digits.
var digitsOfFormat = map[string]int{
	"%Y": 4, "%m": 2, "%d": 2, "%H": 2, "%M": 2, "%W": 2, "%V": 2, "%j": 3, "%w": 1, "%u": 1, "%Y%m": 6, "%Y%m%d": 8,
	"YYYY": 4, "IYYY": 4, "MM": 2, "DD": 2, "HH24": 2, "MI": 2, "IW": 2, "WW": 2, "Q": 1, "ID": 1, "YYYYMM": 6, "YYYYMMDD": 8,
}

// digitsOfSlice has the start and the length of the year, the month, the day and the hour in 2027-03-01 15:00.
var digitsOfSlice = map[string]int{"1,4": 4, "6,2": 2, "9,2": 2, "12,2": 2}

// typeOf knows numbers, arithmetic, common functions, and the names that the query gives to those.
func (s follower) typeOf(e expression) valueType {
	if e.last < e.first {
		return valueType{}
	}
	isCall := s.is(e.first+1, "(")
	switch {
	case s.hasOutermost(e, "|"),
		e.first == e.last && isString(s.word(e.first)) && !strings.Contains(s.word(e.first), "{{"),
		isCall && s.is(e.first, "COALESCE", "IFNULL") && isString(s.word(e.last-1)):
		return valueType{isText: true}
	case s.is(e.last-1, "::"):
		return valueType{isNumber: s.is(e.last, numberTypes...)}
	case s.hasOutermost(e, arithmetic...), numberAtStart.MatchString(s.word(e.first)), isCall && s.is(e.first, numberFunctions...):
		return valueType{isNumber: true}
	case isCall && s.is(e.first, "CAST"):
		return valueType{isNumber: s.is(s.closing(e.first+1)-1, numberTypes...), isText: s.is(s.closing(e.first+1)-1, "TEXT")}
	case isCall && (s.is(e.first, choosingFunctions...) || s.is(e.first, extremeFunctions...)), s.is(e.first, "(") && s.is(e.first+1, "SELECT"):
		return s.typeOf(s.operandAfter(e.first + 1))
	case s.is(e.first, "("):
		return s.typeOf(s.operandAfter(e.first))
	case isCall:
		return valueType{isText: s.is(e.first, textFunctions...), digits: s.digitsOfCall(e.first)}
	}
	return s.typeOfName(s.name(e.last))
}

// digitsOfCall returns the length of the part of a date that a call of strftime, to_char or substr gives, or 0.
func (s statement) digitsOfCall(function int) int {
	arguments := s.arguments(function + 1)
	switch {
	case s.is(function, "STRFTIME") && len(arguments) > 1:
		return digitsOfFormat[strings.Trim(s[arguments[0]].text, "'")]
	case s.is(function, "TO_CHAR") && len(arguments) == 2:
		return digitsOfFormat[strings.Trim(s.word(arguments[1]), "'")]
	case s.is(function, "SUBSTR", "SUBSTRING") && len(arguments) == 3:
		return digitsOfSlice[s.word(arguments[1])+","+s.word(arguments[2])]
	}
	return 0
}

// typeOfName knows numbers, and texts whose name has no second meaning, as revenue has in printf('%.2f', revenue) AS revenue.
func (s follower) typeOfName(name string) valueType {
	if found, known := s.types[name]; known {
		return found
	}
	s.types[name] = valueType{}
	isHandedOn := func(e expression) bool {
		return s.name(e.last) == name && (e.first == e.last || s.is(e.last-1, ".") && e.first == e.last-2)
	}
	definitions := slices.DeleteFunc(s.definitionsOf(name), isHandedOn)
	if len(definitions) == 0 {
		return valueType{}
	}
	first := s.typeOf(definitions[0])
	differs := func(definition expression) bool { return s.typeOf(definition) != first || s.reads(definition, name) }
	if first.isNumber || first.isText && !slices.ContainsFunc(definitions, differs) {
		s.types[name] = first
	}
	return s.types[name]
}

// reads reports whether an expression has a name in it.
func (s statement) reads(e expression, name string) bool {
	for at := e.first; at <= e.last; at++ {
		if s.name(at) == name {
			return true
		}
	}
	return false
}
