package sqltmpl

import (
	"slices"
	"strconv"
	"strings"
)

// valueType is what an expression plainly is. The zero value is an unknown type.
type valueType struct {
	isNumber bool
	// digits is the length of a text that holds a number with leading zeros, such as the month 09.
	digits int
}

var (
	arithmetic = []string{"+", "-", "*", "/", "%"}
	// numberFunctions take and give numbers.
	numberFunctions = []string{"SUM", "TOTAL", "AVG", "ROUND", "ABS", "FLOOR", "CEIL", "CEILING", "POWER", "SQRT"}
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

// typeOf knows numbers, arithmetic, common functions, and the names that the query gives to those.
func (s follower) typeOf(e expression) valueType {
	if e.last < e.first || s.hasOutermost(e, "|") {
		return valueType{}
	}
	isCall := s.is(e.first+1, "(")
	switch {
	case s.is(e.last-1, "::"):
		return valueType{isNumber: s.is(e.last, numberTypes...)}
	case s.hasOutermost(e, arithmetic...), numberAtStart.MatchString(s.word(e.first)), isCall && s.is(e.first, numberFunctions...):
		return valueType{isNumber: true}
	case isCall && s.is(e.first, "CAST"):
		return valueType{isNumber: s.is(s.closing(e.first+1)-1, numberTypes...)}
	case isCall && (s.is(e.first, choosingFunctions...) || s.is(e.first, extremeFunctions...)), s.is(e.first, "(") && s.is(e.first+1, "SELECT"):
		return s.typeOf(s.operandAfter(e.first + 1))
	case s.is(e.first, "("):
		return s.typeOf(s.operandAfter(e.first))
	case isCall:
		return valueType{digits: s.digitsOfCall(e.first)}
	}
	return s.typeOfName(s.name(e.last))
}

// digitsOfCall returns the length of what a call of strftime, to_char or substr gives, or 0.
func (s statement) digitsOfCall(function int) int {
	arguments := s.arguments(function + 1)
	switch {
	case s.is(function, "STRFTIME") && len(arguments) > 1:
		return digitsOfFormat[strings.Trim(s[arguments[0]].text, "'")]
	case s.is(function, "TO_CHAR") && len(arguments) == 2:
		return digitsOfFormat[strings.Trim(s.word(arguments[1]), "'")]
	case s.is(function, "SUBSTR", "SUBSTRING") && len(arguments) == 3, s.is(function, "LEFT", "RIGHT") && len(arguments) == 2:
		length, err := strconv.ParseUint(s.word(arguments[len(arguments)-1]), 10, 4)
		if err == nil {
			return int(length)
		}
	}
	return 0
}

func (s follower) typeOfName(name string) valueType {
	if found, known := s.types[name]; known {
		return found
	}
	s.types[name] = valueType{}
	definition, defined := s.definitionOf(name)
	if !defined {
		return valueType{}
	}
	// In substr(code, 1, 2) AS code, the name has two meanings.
	isOwnSource := func(mention expression) bool {
		return definition.first <= mention.last && mention.last <= definition.last
	}
	found := s.typeOf(definition)
	if found.isNumber || !slices.ContainsFunc(s.mentions(name), isOwnSource) {
		s.types[name] = found
	}
	return s.types[name]
}
