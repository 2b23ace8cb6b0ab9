package sqltmpl

import (
	"slices"
	"strings"
)

// expression is a run of a statement's tokens, by the places of its first and its last.
type expression struct{ first, last int }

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

// operandEnds are the tokens, beside the boundaries, that no operand of a comparison goes past.
var operandEnds = []string{"", ",", ";", "=", "<", ">", "!", "NOT", "DISTINCT", "GROUP", "ORDER", "UNION", "JOIN", "WINDOW"}

// operandBefore returns the operand on the left of the operator at a place.
func (s statement) operandBefore(operator int) expression {
	if s.is(operator-1, "NOT") {
		operator--
	}
	at := operator - 1
	for !s.is(at, "(") && !s.is(at, operandEnds...) && !s.is(at, boundaries...) {
		if s.is(at, ")") {
			at = s.enclosing(at)
		}
		at--
	}
	return expression{max(0, at+1), operator - 1}
}

func (s statement) operandAfter(operator int) expression {
	at := operator + 1
	for !s.is(at, ")") && !s.is(at, operandEnds...) && !s.is(at, boundaries...) {
		if s.is(at, "(") {
			at = s.closing(at)
		}
		at++
	}
	return expression{operator + 1, at - 1}
}

// hasOutermost reports whether an expression has one of the words outside its parentheses.
func (s statement) hasOutermost(e expression, words ...string) bool {
	for at := e.first; at <= e.last; at++ {
		if s.is(at, words...) {
			return true
		}
		if s.is(at, "(") {
			at = s.closing(at)
		}
	}
	return false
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

func (s statement) isWord(at int) bool { return strings.ContainsFunc(s.word(at), isLetterOrDigit) }

// name is a word without the quotes that a name may have.
func (s statement) name(at int) string { return strings.Trim(s.word(at), "\"`[]") }
