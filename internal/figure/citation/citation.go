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
	// IsGap says that it stood in place of its figure. The text has a Gap there.
	IsGap bool
}

// Gap stands where a model wrote only the citation, and no figure.
const Gap = "…"

// maxLength is the longest citation, in bytes.
const maxLength = 2000

const (
	// inner may hold a few lines of one paragraph, and one level of braces, as a test on a list's items does.
	// It holds no other citation, so that one which lacks its last brace cannot take the next lines with it.
	piece = `(?:[^{}\n]|\{[^{}=][^{}]*\})`
	inner = `(` + piece + `*?(?:\n` + piece + `+?){0,8}?\n?)`
	// blanks may stand between the brace and the equals sign.
	blanks = `[ \t]*(?:\r?\n[ \t]*)?`
	// wordOperator is an operator that is a word, with the start of what it takes. That tells it from the same word in prose.
	wordOperator = ` (?:not )?in ?\[(?:'[^'\n]*')?| (?:and|or)(?: not)? #?\.\pL| (?:contains|startsWith|endsWith|matches) (?:"[^"\n]*"|'[^'\n]*')`
	// unclosed is a citation that lacks its last brace. It ends at a blank that no operator stands beside.
	unclosed = `\{= ?((?:"[^"\n]*(?:"|$)|` + wordOperator + `|\[-?\d*:-?\d*\]|[\[,] ?'[^'\n]*'|,?#?\.\pL| ?[<>=!]+ ?['‘“][^'’”\n]*['’”]|[\pL\d_\[\]()]|\.[\pL\d]|, | ?[-+*/<>=!&|]+ ?)+)`
	// unsigned is a citation that lacks its equals sign. It is known by the name of a result, with only arithmetic before that.
	unsigned = `(q\d[^{}\n]*|(?:[a-zA-Z]*\(|[\d .*/+-])*[qQ]\d+(?:_\d+)?[\[.,)][^{}\n]*)`
	// otherBrackets are those that models write in place of braces.
	otherBrackets = `\[= ?((?:[a-z]*\(|[\d .*/+-])*q\d(?:[^\[\]\n]|\[[^\[\]\n]*\])*)\]|` +
		`\(= ?(q\d[^()\n]*|[a-z]+\(q\d[^()\n]*\)[^()\n]*)\)|｛ ?[=＝]([^｛｝{}\n]*)[｝}]|\{ ?[=＝]([^｛｝{}\n]*)｝|\{＝([^{}\n]*)\}`
)

var (
	// form also takes the blanks before a citation, and the parentheses, doubled braces, backticks or backslashes that models put around it.
	form = regexp.MustCompile(`[ \t]*(?:\(\{` + blanks + `=` + inner + `\}\)|\x60\{` + blanks + `=` + inner + `\}\x60|\{\{` + blanks + `=` + inner + `\}\}|` +
		otherBrackets + `|\\?\{` + blanks + `=` + inner + `\\?\}|\{\{` + unsigned + `\}\}|\{` + unsigned + `\}|` + unclosed + `)`)
	// content tells a citation from other text in such braces, such as a spreadsheet's {=SUM(A1:A9)} or Pandoc's {=html}.
	content = regexp.MustCompile(`\bq\d|\bQ\d+\[|^ +\S|^\pL+ \pL|^[\d\s.,+*/()-]*\d[\d\s.,+*/()-]*$|\b[a-z]+\(|^\s*[a-z_]+[.\[]`)
	// justFigure is the end of a text that has a number and no more than its sign.
	justFigure = regexp.MustCompile(`\d ?[%\p{Sc}]?$`)
)

// Split returns a text without its citations, and those.
func Split(text string) (string, []Citation) { return split(text, true) }

func split(text string, leavesGaps bool) (string, []Citation) {
	if !strings.ContainsAny(text, "{｛=") {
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
		before := text[done:at[0]]
		marks := emphasisAround(before, text[at[1]:])
		if bare := strings.TrimRight(before, "*_ "); marks != "" && justFigure.MatchString(bare) {
			// The emphasis is the citation's own, and goes with it.
			before, marks, at[1] = bare, "", at[1]+len(marks)
		}
		plain.WriteString(before)
		isApart := standsApart(before, text[at[0]:]) || before == "" && done == 0
		isGap := leavesGaps && isApart && !hasSubject(before, expression) && (before != "" || done == 0)
		if isGap || leavesGaps && marks != "" {
			isGap = true
			plain.WriteString(text[at[0]:at[0]+strings.IndexFunc(text[at[0]:], func(r rune) bool { return r != ' ' })] + Gap)
		}
		// Settle has put the gap there already.
		isGap = isGap || !isApart && strings.HasSuffix(before, Gap)
		citations = append(citations, Citation{At: plain.Len(), Expression: strings.TrimSpace(expression), IsGap: isGap})
		done = at[1]
	}
	plain.WriteString(text[done:])
	return plain.String(), citations
}

// emphasisAround returns the marks of emphasis that enclose nothing but a citation, given the texts before and after that.
func emphasisAround(before, after string) string {
	outside := strings.TrimRight(before, "*_")
	marks := before[len(outside):]
	opens := outside == "" || strings.ContainsAny(outside[len(outside)-1:], " \n(|")
	if !opens || !strings.HasPrefix(after, marks) {
		return ""
	}
	return marks
}

// OnOneLine joins each citation that a model has broken over lines.
func OnOneLine(text string) string {
	return form.ReplaceAllStringFunc(text, func(found string) string {
		if _, citations := split(found, false); len(citations) == 0 {
			return found
		}
		return strings.ReplaceAll(found, "\n", " ")
	})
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
		if plain, _ := split(held[:settled], false); plain != "" {
			show(plain)
		}
		held = held[settled:]
	}
}

// open matches the end of a text from where a citation may have begun. That is an empty end for most texts.
var open = regexp.MustCompile(`[ \t]*[\x60\\(]?(?:\{\{?[ \t\r]*\n?[ \t]*(?:[=＝(a-zA-Z\d]` + openPiece + `*(?:\n` + openPiece + `+){0,8}\n?\}?\}?\x60?)?|[\[(](?:=[^\n]*)?|｛[^｝\n]*)?$`)

const openPiece = `(?:[^{}\n]|\{[^{}]*\}?)`
