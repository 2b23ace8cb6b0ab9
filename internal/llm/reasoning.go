package llm

import (
	"strings"
	"unicode"
)

// reasoningMarks open and close reasoning in the text of models whose server does not take it out.
var reasoningMarks = [][2]string{
	{"<think>", "</think>"}, {"<thinking>", "</thinking>"}, {"<thought>", "</thought>"}, {"<reasoning>", "</reasoning>"},
	{"<seed:think>", "</seed:think>"}, {"[THINK]", "[/THINK]"}, {"◁think▷", "◁/think▷"},
	{"<|begin_of_thought|>", "<|end_of_thought|>"}, {"<|channel>thought", "<channel|>"},
	{"<|channel|>analysis", "<|channel|>final<|message|>"},
}

// Thinking reports whether a text that is still arriving starts with reasoning, or with what may become its mark.
func Thinking(text string) bool {
	head := strings.TrimLeftFunc(text, unicode.IsSpace)
	for _, marks := range reasoningMarks {
		if strings.HasPrefix(marks[0], head) || strings.HasPrefix(head, marks[0]) && !strings.Contains(head, marks[1]) {
			return true
		}
	}
	return false
}

// WithoutThinking removes the reasoning from a model's text. Marks in code, or within a sentence about them, are text.
func WithoutThinking(text string) string {
	for _, marks := range reasoningMarks {
		for from := 0; ; {
			opened, closed := markAt(text, marks[0], from), strings.Index(text[from:], marks[1])
			end := from + closed + len(marks[1])
			if opened >= 0 && closed >= 0 && opened < end {
				text, from = text[:opened]+strings.TrimLeftFunc(text[end:], unicode.IsSpace), opened
				continue
			}
			if opened >= 0 && strings.TrimSpace(text[:opened]) == "" {
				return "" // the reasoning never ended
			}
			// Some templates put the opening mark in the prompt, so that only the closing one is written.
			if closed >= 0 && from == 0 && !strings.Contains(text[:closed], marks[0]) && !mentioned(text, closed, end) {
				text = strings.TrimLeftFunc(text[end:], unicode.IsSpace)
			}
			break
		}
	}
	return text
}

// markAt returns where a mark first starts a line outside code, or -1. Blanks that alone precede it count as part of it.
func markAt(text, mark string, from int) int {
	at := strings.Index(text[from:], mark)
	if at < 0 {
		return -1
	}
	before := text[:from+at]
	switch line := before[strings.LastIndexByte(before, '\n')+1:]; {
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
	return inCode(before) || after != "" && before != "" && strings.ContainsAny(before[start-1:], ` "'(`) && strings.ContainsAny(after[:1], ` "').,`)
}
