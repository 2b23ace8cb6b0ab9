package markup

import (
	"regexp"
	"strings"
	"unicode"
)

// Escape returns Markdown that reads as exactly text, but for indents, which become no-break spaces.
func Escape(text string) string {
	var out strings.Builder
	lineStart := true
	for _, r := range text {
		switch {
		case lineStart && (r == ' ' || r == '\t'):
			out.WriteRune('\u00a0')
			continue
		case r < unicode.MaxASCII && (unicode.IsPunct(r) || unicode.IsSymbol(r)):
			out.WriteByte('\\')
		}
		out.WriteRune(r)
		lineStart = r == '\n' || r == '\r'
	}
	return out.String()
}

var (
	inlineMark = regexp.MustCompile("[\\\\`*\\[\\]<>|~]|&#?\\w+;|\\b_+|_+\\b")
	blockMark  = regexp.MustCompile(`^(?:[-+](?:\s|$)|#|[-=]+\s*$)`)
	backticks  = regexp.MustCompile("`+")
)

// Inline returns Markdown that reads as text on one line, also in a table's cell. It escapes less than Escape, for Markdown that people see.
func Inline(text string) string {
	return inlineMark.ReplaceAllStringFunc(strings.Join(strings.Fields(WithoutColours(text)), " "), func(mark string) string {
		if mark[0] == '_' {
			return strings.Repeat(`\_`, len(mark))
		}
		return `\` + mark
	})
}

// Literal returns Markdown that shows a program's output as it is: one line as text, more as code.
func Literal(text string) string {
	text = strings.Trim(clean(text), "\n")
	if !strings.Contains(text, "\n") {
		return blockMark.ReplaceAllString(Inline(text), `\$0`)
	}
	fence := "```"
	for _, run := range backticks.FindAllString(text, -1) {
		fence = max(fence, run+"`")
	}
	return "\n\n" + fence + "\n" + text + "\n" + fence + "\n\n"
}
