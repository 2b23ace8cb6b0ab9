package sqlread

import (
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
	fileWords = regexp.MustCompile(`LOAD_FILE|OUTFILE|DUMPFILE`)
)

// prepare checks that text is one query, and turns each :name that params has into the engine's placeholder.
func prepare(kind Kind, text string, params map[string]any) (statement string, args []any, err error) {
	if err := apperr.Text("sql", text, MaxSQL); err != nil {
		return "", nil, err
	}
	var out strings.Builder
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
			args = append(args, value)
			if kind == Postgres {
				out.WriteString("$" + strconv.Itoa(len(args)))
			} else {
				out.WriteByte('?')
			}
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
	case c == '#' && kind == MySQL, strings.HasPrefix(s, "--") && (kind != MySQL || len(s) == 2 || s[2] <= ' '):
		return through(s, 1, "\n"), true
	case kind == MySQL && (strings.HasPrefix(s, "/*!") || strings.HasPrefix(s, "/*M!")):
		return s[:3], false // MySQL runs what stands in such a comment.
	case strings.HasPrefix(s, "/*"):
		return through(s, 2, "*/"), true
	case c == '\'', c == '"':
		return quoted(s, 1, kind == MySQL), false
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
