package sqlread

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"belfry/internal/apperr"
)

var (
	word      = regexp.MustCompile(`^[\pL_][\pL\pN_$]*`)
	dollarTag = regexp.MustCompile(`^\$([\pL_][\pL\pN_]*)?\$`)
	// fileWords are all the ways in which a MySQL query reaches the server's files.
	fileWords = regexp.MustCompile(`(^|[^\pL_])(LOAD_FILE|OUTFILE|DUMPFILE)($|[^A-Z0-9_])`)
	// typeName precedes a typed literal, such as DATE '2027-03-01', where the grammar takes no parameter.
	typeName     = regexp.MustCompile(`(?i)\b(DATE|TIMESTAMPTZ|TIMESTAMP(?:\s+WITH(?:OUT)?\s+TIME\s+ZONE)?|TIME|INTERVAL)\s*$`)
	intervalUnit = regexp.MustCompile(`(?i)^\s*(YEAR|MONTH|DAY|HOUR|MINUTE|SECOND)\b`)
	// These stand around a column, and hardly ever around a string.
	beforeColumn = regexp.MustCompile(`(?i)\b((SUM|AVG|MIN|MAX|COUNT)\s*\((\s*DISTINCT)?|(GROUP|ORDER)\s+BY)\s*$`)
	afterColumn  = regexp.MustCompile(`(?i)^\s*([<>=]|!=|(NOT\s+)?(LIKE|BETWEEN|IN\s*\(\s*['"\d])|IS\b)`)
)

// prepare checks that text is one query, and turns each :name that params has into the engine's placeholder.
// Each use is a parameter with a type of its own, unless shared is set, which MySQL and SQLite do not know.
func prepare(kind Kind, text string, params map[string]any, shared bool) (statement string, args []any, err error) {
	if err := apperr.Text("sql", text, MaxSQL); err != nil {
		return "", nil, err
	}
	// A warehouse, too, must see that an expression in SELECT is the one in GROUP BY.
	shared = shared || kind.Warehouse() != nil
	var out bytes.Buffer
	var names []string
	written := func() []byte { return out.Bytes()[max(0, out.Len()-64):] }
	first, ended := "", false
	for rest := text; rest != ""; {
		token, blank := nextToken(kind, rest)
		rest = rest[len(token):]
		switch value, bound := params[token[1:]]; {
		case token == ";":
			ended = true
		case blank:
			if !ended {
				out.WriteString(token)
			}
		case ended:
			return "", nil, apperr.Invalid("sql", "holds several statements; send one at a time")
		case token[0] == ':' && bound && word.MatchString(token[1:]):
			if quoted, isQuoted := value.(Quoted); isQuoted {
				value = quoted.on(kind)
			}
			if !shared || !slices.Contains(names, token) {
				names = append(names, token)
				args = append(args, value)
			}
			placeholder := "?"
			if own := kind.Warehouse(); own != nil {
				placeholder = own.Placeholder(slices.Index(names, token)+1, value)
			} else if kind == Postgres && shared {
				placeholder = "$" + strconv.Itoa(slices.Index(names, token)+1)
			} else if kind == Postgres {
				placeholder = "$" + strconv.Itoa(len(args))
			}
			if m := typeName.FindSubmatch(written()); m != nil {
				name := strings.ToUpper(string(m[1]))
				unit := ""
				if kind == Postgres && name == "INTERVAL" {
					unit = intervalUnit.FindString(rest)
				}
				out.Truncate(out.Len() - len(m[0]))
				placeholder = typed(kind, name, placeholder, unit)
				rest = rest[len(unit):]
			} else if kind == Postgres && needsDateType(value, written(), rest) {
				placeholder = typed(kind, "DATE", placeholder, "")
			}
			out.WriteString(placeholder)
		case kind.DoubleQuotesAreText() && token[0] == '"' && (beforeColumn.Match(written()) || afterColumn.MatchString(rest[:min(len(rest), 64)])):
			return "", nil, apperr.Invalid("sql", "this database reads %.60s as text, not as a column; a column's name goes in backticks", token)
		default:
			if first == "" && token != "(" {
				first = strings.ToUpper(token)
			}
			out.WriteString(token)
		}
	}
	switch {
	case first == "":
		return "", nil, apperr.Invalid("sql", "must not be empty")
	case !slices.Contains([]string{"SELECT", "WITH", "VALUES", "TABLE"}, first):
		return "", nil, apperr.Invalid("sql", "the database is read-only: a query starts with SELECT or WITH, not %.20s", first)
	case kind == MySQL && fileWords.MatchString(withoutAccents(text)):
		return "", nil, apperr.Invalid("sql", "must not contain LOAD_FILE, OUTFILE or DUMPFILE, which reach the server's files")
	}
	return out.String(), args, nil
}

var (
	isoDate = regexp.MustCompile(`^\d{4}-\d\d-\d\d$`)
	// shifted follows a date to which days or an interval are added, and dateFunction precedes one that is taken apart.
	shifted      = regexp.MustCompile(`(?i)^\s*[-+]\s*(\d|INTERVAL\b)`)
	dateFunction = regexp.MustCompile(`(?i)\b(DATE_(TRUNC|PART)\s*\(\s*'\w+'\s*,|EXTRACT\s*\(\s*\w+\s+FROM|TO_CHAR\s*\()\s*$`)
	argumentEnd  = regexp.MustCompile(`^\s*[,)]`)
)

// needsDateType reports whether a value is a date in a place where PostgreSQL cannot work that out, and would refuse the query.
// Anywhere else the value has no type, so that it can be compared with a text as well as with a date.
func needsDateType(value any, before []byte, after string) bool {
	text, _ := value.(string)
	if !isoDate.MatchString(text) {
		return false
	}
	return shifted.MatchString(after) || dateFunction.Match(before) && argumentEnd.MatchString(after)
}

// typed writes a parameter in place of a typed literal.
func typed(kind Kind, name, placeholder, unit string) string {
	stamp := strings.HasPrefix(name, "TIMESTAMP")
	switch {
	case name == "INTERVAL" && kind == Postgres:
		return fmt.Sprintf("CAST(CAST(%s AS TEXT) || ' %s' AS INTERVAL)", placeholder, strings.TrimSpace(unit))
	case name == "INTERVAL":
		return name + " " + placeholder
	case kind == SQLite:
		return placeholder
	case kind == MySQL && stamp:
		name = "DATETIME"
	}
	return fmt.Sprintf("CAST(%s AS %s)", placeholder, name)
}

// withBackticks quotes a SQLite statement's names so that one which names nothing is an error. In double quotes it would be a string.
func withBackticks(statement string) string {
	var out strings.Builder
	for statement != "" {
		token, _ := nextToken(SQLite, statement)
		statement = statement[len(token):]
		if len(token) > 1 && token[0] == '"' {
			token = "`" + strings.NewReplacer(`""`, `"`, "`", "``").Replace(token[1:len(token)-1]) + "`"
		}
		out.WriteString(token)
	}
	return out.String()
}

// withoutAccents spells text as MySQL compares the names of functions.
func withoutAccents(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return unicode.ToUpper(r)
	}, norm.NFKD.String(text))
}

// nextToken returns the start of s, which is not empty, and whether it is a space or a comment.
func nextToken(kind Kind, s string) (token string, blank bool) {
	switch c := s[0]; {
	case strings.IndexByte(" \t\r\n\f", c) >= 0:
		return s[:1], true
	case c == '#' && kind.HasBackslashEscapes(), strings.HasPrefix(s, "--") && (kind != MySQL || len(s) == 2 || s[2] <= ' '):
		return through(s, 1, "\n"), true
	case kind == MySQL && (strings.HasPrefix(s, "/*!") || strings.HasPrefix(s, "/*M!")):
		return s[:3], false // MySQL runs what stands in such a comment.
	case strings.HasPrefix(s, "/*"):
		return through(s, 2, "*/"), true
	case kind == BigQuery && (strings.HasPrefix(s, `'''`) || strings.HasPrefix(s, `"""`)):
		return through(s, 3, s[:3]), false
	case c == '\'', c == '"':
		return quoted(s, 1, kind.HasBackslashEscapes()), false
	case c == '`' && kind != Postgres:
		return quoted(s, 1, false), false
	case c == '[' && kind == SQLite:
		return through(s, 1, "]"), false
	case kind == Postgres && (strings.HasPrefix(s, "E'") || strings.HasPrefix(s, "e'")):
		return quoted(s, 2, true), false
	case kind == Postgres && dollarTag.MatchString(s):
		tag := dollarTag.FindString(s)
		return through(s, len(tag), tag), false
	case strings.HasPrefix(s, "::"):
		return s[:2], false
	case c == ':':
		return s[:1+len(word.FindString(s[1:]))], false
	}
	return s[:max(1, len(word.FindString(s)))], false
}

// through returns s up to and with the first end after from, or all of s.
func through(s string, from int, end string) string {
	if i := strings.Index(s[from:], end); i >= 0 {
		return s[:from+i+len(end)]
	}
	return s
}

// quoted returns the quoted text whose opening mark is s[from-1].
func quoted(s string, from int, backslash bool) string {
	mark := s[from-1]
	for i := from; i < len(s); i++ {
		switch {
		case s[i] == '\\' && backslash, s[i] == mark && i+1 < len(s) && s[i+1] == mark:
			i++
		case s[i] == mark:
			return s[:i+1]
		}
	}
	return s
}
