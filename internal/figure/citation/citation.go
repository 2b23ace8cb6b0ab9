// Package citation finds the citations in a model's text, such as {= q1[0].revenue}, and takes them out.
package citation

import (
	"regexp"
	"strings"
)

// Citation is an expression by which a model says where the figure before it comes from.
type Citation struct {
	// At is where it stood, as an offset into the text without citations.
	At         int
	Expression string
}

// maxLength is the longest citation, in bytes.
const maxLength = 2000

const (
	// inner may hold one level of braces, as a test on a list's items does.
	inner = `((?:[^{}\n]|\{[^{}\n]*\})*)`
	// unclosed is a citation that lacks its last brace.
	unclosed = `\{=\s?([^{}\s]*q\d[^{}\s]*[^{}\s.,])`
)

var (
	// form also takes the blanks before a citation, and the doubled braces or backticks that models put around it.
	form = regexp.MustCompile(`[ \t]*(?:` + "`" + `\{=` + inner + `\}` + "`" + `|\{\{=` + inner + `\}\}|\{ ?=` + inner + `\}|` + unclosed + `)`)
	// content tells a citation from other text in such braces, such as Pandoc's {=html}.
	content = regexp.MustCompile(`\d`)
)

// Split returns a text without its citations, and those.
func Split(text string) (string, []Citation) {
	if !strings.Contains(text, "{=") && !strings.Contains(text, "{ =") {
		return text, nil
	}
	var plain strings.Builder
	var citations []Citation
	done := 0
	for _, at := range form.FindAllStringSubmatchIndex(text, -1) {
		expression := firstGroup(text, at)
		if !content.MatchString(expression) {
			continue
		}
		plain.WriteString(text[done:at[0]])
		citations = append(citations, Citation{At: plain.Len(), Expression: strings.TrimSpace(expression)})
		done = at[1]
	}
	plain.WriteString(text[done:])
	return plain.String(), citations
}

func firstGroup(text string, match []int) string {
	for i := 2; i < len(match); i += 2 {
		if match[i] >= 0 {
			return text[match[i]:match[i+1]]
		}
	}
	return ""
}

// Strip returns a text without its citations.
func Strip(text string) string {
	plain, _ := Split(text)
	return plain
}

// Hide wraps a function that shows a text piece by piece, so that it is never given a part of a citation.
// It holds back the end of the text for as long as that may turn out to be one.
func Hide(show func(piece string)) func(piece string) {
	var held string
	return func(piece string) {
		held += piece
		settled := len(held)
		if undecided := open.FindStringIndex(held); settled-undecided[0] < maxLength {
			settled = undecided[0]
		}
		if plain := Strip(held[:settled]); plain != "" {
			show(plain)
		}
		held = held[settled:]
	}
}

// open matches the end of a text from where a citation may have begun. That is an empty end for most texts.
var open = regexp.MustCompile("[ \t]*`?" + `(?:\{\{? ?(?:=(?:[^{}\n]|\{[^{}\n]*\}?)*\}?\}?\x60?)?)?$`)
