package llm

import (
	"encoding/base64"
	"strings"
	"unicode"
)

// DataURL returns the image as a data: address.
func (i Image) DataURL() string {
	return "data:" + i.MediaType + ";base64," + base64.StdEncoding.EncodeToString(i.Data)
}

const thinkOpen, thinkClose = "<think>", "</think>"

// WithoutThinking removes the reasoning that some servers put at the head of the text.
// It is safe on a text that is still arriving: reasoning that has not ended gives nothing.
func WithoutThinking(text string) string {
	head := strings.TrimLeftFunc(text, unicode.IsSpace)
	if strings.HasPrefix(thinkOpen, head) {
		return ""
	}
	if !strings.HasPrefix(head, thinkOpen) {
		return text
	}
	_, answer, _ := strings.Cut(head, thinkClose)
	return strings.TrimLeftFunc(answer, unicode.IsSpace)
}
