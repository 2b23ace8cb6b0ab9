package slack

import (
	"strings"

	"belfry/internal/markup"
)

// softHyphen is invisible, and keeps Slack from reading the character beside it as a mark.
// Mrkdwn has no escape of its own.
const softHyphen = "\u00ad"

func mrkdwn(block markup.Block) string {
	if block.Kind == markup.Code {
		code := markup.EscapeHTML(markup.Visible(block.Spans))
		return "```\n" + strings.ReplaceAll(code, "``", "`"+softHyphen+"`"+softHyphen) + "\n```"
	}
	risky := pairedMarks(block.Spans)
	var out strings.Builder
	for _, span := range block.Spans {
		out.WriteString(inline(span, risky))
	}
	if block.Quote {
		return markup.Quoted(out.String(), "> ")
	}
	return out.String()
}

// pairedMarks returns the marks that could find a partner in the block. A lone one is shown as it is.
func pairedMarks(spans []markup.Span) string {
	text := markup.Visible(spans)
	var used markup.Style
	for _, span := range spans {
		used = markup.Style{
			Bold: used.Bold || span.Bold, Italic: used.Italic || span.Italic,
			Strike: used.Strike || span.Strike, Code: used.Code || span.Code,
		}
	}
	var marks string
	for mark, inUse := range map[string]bool{"*": used.Bold, "_": used.Italic, "~": used.Strike, "`": used.Code} {
		if inUse || strings.Count(text, mark) > 1 {
			marks += mark
		}
	}
	return marks
}

func inline(span markup.Span, risky string) string {
	text := markup.EscapeHTML(span.Text)
	switch {
	case span.URL != "":
		text = "<" + markup.EscapeHTML(span.URL) + "|" + strings.ReplaceAll(text, "\n", " ") + ">"
	case span.Code && !strings.Contains(text, "`"):
		text = markup.Wrap(text, "`", "`")
	default:
		text = disarm(text, risky)
	}
	if span.Strike {
		text = markup.Wrap(text, "~", "~")
	}
	if span.Italic {
		text = markup.Wrap(text, "_", "_")
	}
	if span.Bold {
		text = markup.Wrap(text, "*", "*")
	}
	return text
}

func disarm(text, marks string) string {
	var out strings.Builder
	runes := []rune(text)
	for i, r := range runes {
		if strings.ContainsRune(marks, r) && (r == '`' || !markup.InWord(runes, i)) {
			out.WriteString(softHyphen + string(r) + softHyphen)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
