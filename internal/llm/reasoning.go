package llm

import (
	"strings"
	"unicode"
)

// marks are the texts that open and close a model's reasoning.
type marks struct{ open, close string }

// reasoningMarks lists the marks of models whose server leaves the reasoning in the text.
var reasoningMarks = []marks{
	{"<think>", "</think>"},
	{"<thinking>", "</thinking>"},
	{"<thought>", "</thought>"},
	{"<reasoning>", "</reasoning>"},
	{"<seed:think>", "</seed:think>"},
	{"[THINK]", "[/THINK]"},
	{"◁think▷", "◁/think▷"},
	{"<|begin_of_thought|>", "<|end_of_thought|>"},
	{"<|channel>thought", "<channel|>"},
	{"<|channel|>analysis", "<|channel|>final<|message|>"},
}

// Thinking reports whether a text that is still arriving starts with reasoning, or with what may become its mark.
func Thinking(text string) bool {
	head := strings.TrimLeftFunc(text, unicode.IsSpace)
	for _, m := range reasoningMarks {
		mayBecomeMark := strings.HasPrefix(m.open, head)
		stillOpen := strings.HasPrefix(head, m.open) && !strings.Contains(head, m.close)
		if mayBecomeMark || stillOpen {
			return true
		}
	}
	return false
}

// WithoutThinking removes the reasoning from a model's text. Marks in code, or within a sentence about them, are text.
func WithoutThinking(text string) string {
	for _, m := range reasoningMarks {
		text = m.strip(text)
	}
	return text
}

// strip removes all reasoning that has these marks.
func (m marks) strip(text string) string {
	from := 0
	for {
		opened := markAt(text, m.open, from)
		closed := strings.Index(text[from:], m.close)
		end := from + closed + len(m.close)
		if opened >= 0 && closed >= 0 && opened < end {
			text = text[:opened] + strings.TrimLeftFunc(text[end:], unicode.IsSpace)
			from = opened
			continue
		}
		if opened >= 0 && strings.TrimSpace(text[:opened]) == "" {
			return "" // the reasoning never ended
		}
		// Some templates put the opening mark in the prompt, so that only the closing one is written.
		if closed >= 0 && from == 0 && !strings.Contains(text[:closed], m.open) && !mentioned(text, closed, end) {
			return strings.TrimLeftFunc(text[end:], unicode.IsSpace)
		}
		return text
	}
}

// markAt returns the position of the first mark after from, if it starts a line outside code, and otherwise -1.
// If the text has only white space before the mark, the position is 0.
func markAt(text, mark string, from int) int {
	at := strings.Index(text[from:], mark)
	if at < 0 {
		return -1
	}
	before := text[:from+at]
	line := before[strings.LastIndexByte(before, '\n')+1:]
	switch {
	case strings.TrimSpace(before) == "":
		return 0
	case strings.TrimSpace(line) != "" || inCode(before):
		return -1
	}
	return from + at
}

// inCode reports whether a fence or a backtick is open at the end of text.
func inCode(text string) bool {
	line := text[strings.LastIndexByte(text, '\n')+1:]
	return strings.Count(text, "```")%2 == 1 || strings.Count(strings.ReplaceAll(line, "```", ""), "`")%2 == 1
}

// mentioned reports whether the mark from start to end stands in code, in quotes or between words.
func mentioned(text string, start, end int) bool {
	before, after := text[:start], text[end:]
	if inCode(before) {
		return true
	}
	if before == "" || after == "" {
		return false
	}
	return strings.ContainsAny(before[start-1:], ` "'(`) && strings.ContainsAny(after[:1], ` "').,`)
}
