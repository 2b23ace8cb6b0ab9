package sqltmpl

import (
	"slices"
	"strings"
	"unicode"

	"belfry/internal/source/sqlread"
)

// Span is a part of a text, in bytes.
type Span struct{ Start, End int }

// Overlaps reports whether two spans have a byte in common.
func (s Span) Overlaps(other Span) bool { return s.Start < other.End && other.Start < s.End }

// Literal is a string, a number, TRUE or FALSE in a query.
type Literal struct {
	Span
	// Inner is the span without a string's quotes.
	Inner    Span
	IsString bool
	// Operator is the first sign or word of the comparison that has the literal on one side: =, <, >, LIKE, IN or BETWEEN.
	// It is empty outside a comparison.
	Operator string
	// Subject is the other side of that comparison, in lower case.
	Subject string
	// List is the inside of the parentheses, when the literal is an item of IN (…) and all the items are literals.
	List Span
	// Before and After are the tokens beside it, in upper case.
	Before, After string
	// Call is the function of which it is a whole argument, in upper case. Argument counts from 0.
	Call     string
	Argument int
}

var (
	operators = []string{"=", "<", ">", "LIKE", "ILIKE", "GLOB", "IN", "BETWEEN"}
	// boundaries end the expression that a literal belongs to.
	boundaries = []string{"SELECT", "FROM", "WHERE", "ON", "HAVING", "BY", "LIMIT", "OFFSET", "AND", "OR", "CASE", "WHEN", "THEN", "ELSE", "END", "AS"}
)

// Literals lists the values that are written in a query in Standard form. The place of a column, as in ORDER BY 2, is no value.
func Literals(kind sqlread.Kind, query string) []Literal {
	tokens := parse(kind, query)
	lists := tokens.lists()
	var literals []Literal
	for at, t := range tokens {
		if !tokens.isLiteral(at) || tokens.isColumnPlace(at) {
			continue
		}
		literal := Literal{Span: Span{t.start, t.end}, IsString: isString(t.text), List: lists[at]}
		if !literal.IsString && tokens.isSign(at-1) {
			literal.Start = tokens[at-1].start
		}
		literal.Inner = literal.Span
		if literal.IsString {
			literal.Inner = Span{t.start + strings.IndexByte(t.text, '\'') + 1, t.end - 1}
		}
		literal.Operator, literal.Subject = tokens.comparison(at)
		literal.Before = tokens.word(at - 1)
		literal.After = tokens.word(at + 1)
		literal.Call, literal.Argument = tokens.callOf(at)
		literals = append(literals, literal)
	}
	return literals
}

// callOf returns the word before the parentheses in which a token is a whole argument, and its place there.
func (s statement) callOf(at int) (name string, argument int) {
	if !s.is(at-1, "(", ",") || !s.is(at+1, ")", ",") {
		return "", 0
	}
	for open := at - 1; open >= 0; open-- {
		if s[open].closedAt > at {
			return s.word(open - 1), slices.Index(s.arguments(open), at)
		}
	}
	return "", 0
}

// Name is a word of a query that is no value, no variable and no function: a table, a column or a keyword.
type Name struct {
	Span
	// IsTable says that it stands after FROM or JOIN, and IsAlias that it stands after AS.
	IsTable, IsAlias bool
}

// Names lists the names of a query in Standard form.
func Names(kind sqlread.Kind, query string) []Name {
	tokens := parse(kind, query)
	var names []Name
	for at, t := range tokens {
		// A name of digits alone, such as "2026", is in quotes. Unquoted digits are a literal.
		isWord := strings.ContainsFunc(t.text, isLetterOrDigit) && !strings.Contains(t.text, "{{")
		if !isWord || tokens.isLiteral(at) || tokens.is(at+1, "(") {
			continue
		}
		first := at
		for tokens.is(first-1, ".") {
			first -= 2
		}
		names = append(names, Name{Span: Span{t.start, t.end}, IsTable: tokens.is(first-1, "FROM", "JOIN"), IsAlias: tokens.is(at-1, "AS")})
	}
	return names
}

func isLetterOrDigit(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func isString(text string) bool {
	quoted := strings.TrimLeft(text, "Ee")
	return len(quoted) >= 2 && quoted[0] == '\'' && strings.HasSuffix(quoted, "'")
}

func (s statement) isLiteral(at int) bool {
	if s.is(at-1, "AS") || s.is(at-1, "IS") && s.is(at, "TRUE", "FALSE") {
		return false
	}
	return isString(s[at].text) || numberAtStart.MatchString(s[at].text) || s.is(at, "TRUE", "FALSE")
}

// isSign reports whether a token is the minus of a negative number, and no subtraction.
func (s statement) isSign(at int) bool {
	return s.is(at, "-") && (s.is(at-1, "(", ",") || s.is(at-1, operators...) || s.is(at-1, boundaries...) && !s.is(at-1, "END"))
}

func (s statement) isColumnPlace(at int) bool {
	if !s.is(at-1, "BY", ",") || isString(s[at].text) {
		return false
	}
	return s.is(s.boundary(at), "BY")
}

// boundary is the place of the keyword that opens a token's expression, or -1. What stands in closed parentheses is passed over.
func (s statement) boundary(at int) int {
	depth := 0
	for at--; at >= 0; at-- {
		switch {
		case s[at].text == ")":
			depth++
		case s[at].text == "(":
			depth = max(0, depth-1)
		case depth == 0 && s.is(at, boundaries...):
			return at
		}
	}
	return -1
}

func (s statement) comparison(at int) (operator, subject string) {
	start := s.boundary(at)
	if s.is(start, "AND") {
		outer := s.boundary(start)
		if s.firstOf(outer+1, start, "BETWEEN") >= 0 && s.firstOf(start+1, at, operators...) < 0 {
			start = outer
		}
	}
	sign := s.firstOf(start+1, at, operators...)
	if sign >= 0 {
		return s.operator(sign), s.text(start+1, sign)
	}
	if s.is(at+1, "=", "<", ">") {
		// The literal stands on the left, as in 101 = s.store.
		return s.operator(at + 1), s.text(at+2, min(at+6, len(s)))
	}
	return "", ""
}

// operator gives one name to the operators that match a pattern.
func (s statement) operator(at int) string {
	if s.is(at, "ILIKE", "GLOB") {
		return "LIKE"
	}
	return s.word(at)
}

func (s statement) firstOf(from, to int, words ...string) int {
	for at := from; at < to; at++ {
		if s.is(at, words...) {
			return at
		}
	}
	return -1
}

func (s statement) text(from, to int) string {
	var words []string
	for _, t := range s[from:to] {
		words = append(words, strings.ToLower(t.text))
	}
	return strings.Join(words, " ")
}

// lists gives, by the place of each item, the inside of every IN (…) that holds only literals.
func (s statement) lists() map[int]Span {
	spans := map[int]Span{}
	for at := range s {
		if !s.is(at, "IN") || !s.is(at+1, "(") {
			continue
		}
		items := s.arguments(at + 1)
		isOther := func(item int) bool { return !s.isLiteral(item) || !s.is(item+1, ",", ")") }
		if len(items) == 0 || slices.ContainsFunc(items, isOther) {
			continue
		}
		for _, item := range items {
			spans[item] = Span{s[items[0]].start, s[items[len(items)-1]].end}
		}
	}
	return spans
}
