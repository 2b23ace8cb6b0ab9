package sqltmpl

import (
	"cmp"
	"iter"
	"regexp"
	"slices"
	"strings"

	"belfry/internal/source/sqlread"
	"belfry/internal/tmpl"
)

// token is a word, a number, a string, a sign, a space or a comment. A variable counts as a word.
type token struct {
	text       string
	start, end int
	blank      bool
	// upper is, in a statement, the text in upper case.
	upper string
	// closedAt is, for an opening parenthesis in a statement, the place of the one that closes it.
	closedAt int
}

var numberAtStart = regexp.MustCompile(`^(?:0[xX][0-9a-fA-F]+|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)`)

func allTokens(kind sqlread.Kind, query string) iter.Seq[token] {
	return func(yield func(token) bool) {
		blanked := tmpl.Blank(query)
		for start := 0; start < len(query); {
			text, blank := sqlread.NextToken(kind, blanked[start:])
			end := start + max(len(text), len(numberAtStart.FindString(blanked[start:])))
			if !yield(token{text: query[start:end], start: start, end: end, blank: blank}) {
				return
			}
			start = end
		}
	}
}

// statement is the tokens of a query, without its spaces and comments.
type statement []token

func parse(kind sqlread.Kind, query string) statement {
	var tokens statement
	var open []int
	for t := range allTokens(kind, query) {
		switch {
		case t.blank:
			continue
		case t.text == "(":
			open = append(open, len(tokens))
		case t.text == ")" && len(open) > 0:
			tokens[open[len(open)-1]].closedAt = len(tokens)
			open = open[:len(open)-1]
		}
		t.upper = strings.ToUpper(t.text)
		tokens = append(tokens, t)
	}
	return tokens
}

// word is a token in upper case, and empty for a place outside the statement.
func (s statement) word(at int) string {
	if at < 0 || at >= len(s) {
		return ""
	}
	return s[at].upper
}

func (s statement) is(at int, words ...string) bool { return slices.Contains(words, s.word(at)) }

// closing is the place of the parenthesis that closes the one at open, or else of the last token.
func (s statement) closing(open int) int {
	return cmp.Or(s[open].closedAt, len(s)-1)
}

// arguments returns the first token of each argument of the call whose parenthesis is at open.
func (s statement) arguments(open int) []int {
	var starts []int
	for at, end := open+1, s.closing(open); at < end; at++ {
		if at == open+1 || s.is(at-1, ",") {
			starts = append(starts, at)
		}
		if s.is(at, "(") {
			at = s.closing(at)
		}
	}
	return starts
}

// Standard spells a query so that its strings can be found without knowing the engine:
// it has no comments, no strings in dollar quotes, and a quote within a string is doubled.
func Standard(kind sqlread.Kind, query string) string {
	var out strings.Builder
	for t := range allTokens(kind, query) {
		out.WriteString(standardToken(kind, t))
	}
	return strings.TrimSpace(out.String())
}

var (
	// A backslash that is escaped is matched first, so that it escapes no quote.
	escapedQuotes = strings.NewReplacer(`\\`, `\\`, `\'`, `''`)
	singleQuotes  = strings.NewReplacer(`\\`, `\\`, `\'`, `''`, `'`, `''`, `\"`, `"`, `""`, `"`)
)

func standardToken(kind sqlread.Kind, t token) string {
	escapes := kind.HasBackslashEscapes() && t.text[0] == '\'' || strings.HasPrefix(strings.ToUpper(t.text), "E'")
	switch {
	case t.blank && strings.HasSuffix(t.text, "\n"):
		return "\n"
	case t.blank && len(t.text) > 1:
		return " "
	case escapes:
		return escapedQuotes.Replace(t.text)
	case kind == sqlread.Postgres && t.text[0] == '$' && len(t.text) > 1:
		tag := t.text[:strings.IndexByte(t.text[1:], '$')+2]
		return Quote(strings.TrimSuffix(t.text[len(tag):], tag))
	}
	return t.text
}

// SingleQuoted puts the strings of MySQL and its like in single quotes, which are the only ones in which a variable may stand.
func SingleQuoted(kind sqlread.Kind, query string) string {
	if !kind.DoubleQuotesAreText() {
		return query
	}
	var out strings.Builder
	for t := range allTokens(kind, query) {
		if len(t.text) < 2 || t.text[0] != '"' {
			out.WriteString(t.text)
			continue
		}
		out.WriteString("'" + singleQuotes.Replace(t.text[1:len(t.text)-1]) + "'")
	}
	return out.String()
}

// Quote writes a text as an SQL string.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// Show writes a query for people, with the values of its variables in their places. What it returns is never run.
func Show(query string, vars *tmpl.Vars) string {
	inString := false
	return tmpl.Expand(query, vars, func(before string, value tmpl.Value) string {
		if strings.Count(before, "'")%2 == 1 {
			inString = !inString
		}
		text, isText := value.Native().(string)
		switch {
		case inString:
			return strings.ReplaceAll(value.Text, "'", "''")
		case isText:
			return Quote(text)
		case value.Native() == nil:
			return "NULL"
		}
		return value.Text
	})
}
