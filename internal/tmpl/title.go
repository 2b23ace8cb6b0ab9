package tmpl

import (
	"cmp"
	"regexp"
	"strings"
	"unicode"

	"belfry/internal/markup"
)

// DefaultTitle is the title template of a schedule that sets none.
const DefaultTitle = "[{{schedule_name}}] {{result.title}}"

const (
	maxTitle    = 200
	maxHeadline = 80
	// headlineWindow is how far into an answer a heading is looked for, in bytes.
	headlineWindow = 4096
	ellipsis       = "…"
)

// Title renders a title template as one line of at most 200 characters. An empty template
// means DefaultTitle, and a title that renders empty is the schedule's name.
func Title(template string, v *Vars) string {
	title := Expand(cmp.Or(strings.TrimSpace(template), DefaultTitle), v, func(_ string, value Value) string {
		// No channel reads a title as Markdown.
		isMarkdown := value.Name == "result" && value.JSON == "" && !v.Plain
		if !isMarkdown {
			return value.Text
		}
		blocks, _ := markup.Parse(value.Text)
		return markup.Plain(blocks)
	})
	return cmp.Or(OneLine(title, maxTitle), OneLine(v.ScheduleName, maxTitle))
}

// Shorten cuts text to at most limit characters, the last of them an ellipsis.
func Shorten(text string, limit int) string {
	count, last := 0, 0
	for i := range text {
		if count == limit {
			return text[:last] + "…"
		}
		count, last = count+1, i
	}
	return text
}

// OneLine joins text into one line with no control characters, and shortens it to limit characters.
func OneLine(text string, limit int) string {
	var line []rune
	gap := false
	for _, r := range text {
		if unicode.IsSpace(r) || unicode.IsControl(r) {
			gap = len(line) > 0
			continue
		}
		if gap {
			line = append(line, ' ')
			gap = false
		}
		line = append(line, r)
		if len(line) > limit {
			return strings.TrimSpace(string(line[:limit-1])) + ellipsis
		}
	}
	return string(line)
}

var (
	headingLine = regexp.MustCompile(`^#{1,6}\s+(.*?)(?:\s+#+)?$`)
	escaped     = regexp.MustCompile(`\\([[:punct:]])`)
	lineMarks   = regexp.MustCompile(`^(?:[-*+>]\s+)+`)
	inlineMarks = regexp.MustCompile("\\*\\*(.+?)\\*\\*|`([^`]+)`|!?\\[([^\\]]*)\\]\\([^)]*\\)")
)

// headline is an answer's first heading, or else its first line, without Markdown's marks.
func headline(answer string) string {
	answer = strings.TrimSpace(answer)
	var first string
	inCode := false
	for line := range strings.Lines(answer[:min(len(answer), headlineWindow)]) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "```") {
			inCode = !inCode
			continue
		}
		if heading := headingLine.FindStringSubmatch(line); heading != nil && !inCode {
			first = heading[1]
			break
		}
		if first == "" && strings.Trim(line, "-*_= ") != "" {
			first = lineMarks.ReplaceAllString(line, "")
		}
	}
	return OneLine(escaped.ReplaceAllString(inlineMarks.ReplaceAllString(first, "$1$2$3"), "$1"), maxHeadline)
}
