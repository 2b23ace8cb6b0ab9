package target

import (
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"belfry/internal/figure"
	"belfry/internal/figure/citation"
)

// Draft is an answer with its figures.
type Draft struct {
	Text    string
	Figures []*figure.Figure
}

var (
	// apology is what a model says before a mended report, and aboutRepair what it says in place of one.
	apology = regexp.MustCompile(`(?i)\bsorry\b|apolog|\byou(?:['’]re| are) (?:\w+ )?(?:right|correct)|good catch|my (?:mistake|error)|thanks? (?:you )?for (?:catching|pointing)|` +
		`(?:corrected|revised|updated|fixed) (?:report|answer|version|summary|text|briefing)|entschuldig|tut mir leid|(?:sie haben|du hast) (?:\pL+ )?recht|` +
		`(?:korrigierte|überarbeitete)[rn]? (?:bericht|antwort|fassung|version|zusammenfassung)|죄송|맞습니다|(?:수정|정정)[된한] (?:보고서|답변|내용|요약)`)
	aboutRepair = regexp.MustCompile(apology.String() + `|\bcorrect|should (?:be|read|have been)|the rest\b|everything else|\bI (?:can|could|have|was)|` +
		`korrekt|korrigier|richtige|der rest\b|alles andere|\bich (?:kann|konnte|habe)|수정|정정|올바른|나머지`)

	// afterword is what a model says of its repair below the report.
	afterword = regexp.MustCompile(`(?i)\bI(?:['’]ve| have)? (?:\w+ )?(?:corrected|fixed|removed|updated|revised|replaced|changed|left out)\b|(?:failed|did not pass) the check|` +
		`\bnote\b.*\b(?:corrected|revised)\b|\bI apolog|\bsorry for|\b(?:ich habe|habe ich|hinweis)\b.*\b(?:korrigiert|berichtigt|entfernt)|(?:수정|정정)(?:했|하였)습니다`)
	// elision stands in place of a part of the report.
	elision = regexp.MustCompile(`(?im)[\[(][^\[\]()\n]*\b(?:rest|remainder|remaining|sections?|abschnitte?)\b[^\[\]()\n]*(?:unchanged|same|as before|as above|unverändert|wie zuvor)|` +
		`[\[(](?:나머지|이하)[^\[\]()\n]*(?:동일|생략|같)|^\[(?:\.\.\.|…|unchanged|unverändert)\]$`)
	paragraphBreak = regexp.MustCompile(`\n\s*\n|\n#+ `)

	firstSentence = regexp.MustCompile(`^.*?(?:[.!:][*_]*\s|\n)`)
	introduction  = regexp.MustCompile(`^.*:[*_ ]*\n`)
	sentenceBreak = regexp.MustCompile(`[.!?]\s|\n`)
	anyWord       = regexp.MustCompile(`\pL+`)
)

// WithoutPreamble takes off what a mended answer says before the report, such as "You're right, here is the corrected report:",
// and what it says of the repair after it.
func (mended Draft) WithoutPreamble(first Draft) Draft {
	text := strings.TrimSpace(mended.Text)
	for {
		preamble := preambleOf(text)
		rest := strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(text[len(preamble):]), "---"))
		if rest == "" || !first.lacks(apology, preamble) {
			break
		}
		text = rest
		mended = Draft{Text: rest, Figures: figure.Surviving(mended.Figures, rest)}
	}
	return mended.withoutAfterword(first)
}

// withoutAfterword takes off the last line from the sentence on that speaks of the repair.
func (mended Draft) withoutAfterword(first Draft) Draft {
	text := strings.TrimSpace(mended.Text)
	start := strings.LastIndexByte(text, '\n') + 1
	lastLine := text[start:]
	if isJSON(text) || !first.lacks(afterword, lastLine) {
		return mended
	}
	before := lastLine[:afterword.FindStringIndex(lastLine)[0]]
	if lastBreak, found := lo.Last(sentenceBreak.FindAllStringIndex(before, -1)); found {
		start += lastBreak[1]
	}
	rest := strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(text[:start]), "\n---"))
	if rest == "" {
		return mended
	}
	return Draft{Text: rest, Figures: figure.Surviving(mended.Figures, rest)}
}

func isJSON(text string) bool { return strings.IndexAny(text, "{[`\"") == 0 }

// preambleOf is the start of a text that may be no part of the report: a line that ends in a colon, or a sentence with no number.
func preambleOf(text string) string {
	if isJSON(text) {
		return ""
	}
	if line := introduction.FindString(text); line != "" {
		return line
	}
	sentence := firstSentence.FindString(text)
	if strings.ContainsAny(sentence, "0123456789") {
		return ""
	}
	return sentence
}

// lacks reports whether a text has a phrase of some kind that the draft does not have.
func (d Draft) lacks(kind *regexp.Regexp, text string) bool {
	own := strings.ToLower(d.Text)
	return slices.ContainsFunc(kind.FindAllString(text, -1), func(phrase string) bool { return !strings.Contains(own, strings.ToLower(phrase)) })
}

// longReport is the number of words from which a repair leaves most of them alone. A shorter report may be written anew.
const longReport = 40

// Loses reports whether a mended answer is an apology or a list of corrections, and no longer the report that the first one was.
func (mended Draft) Loses(first Draft) bool {
	if !mended.keepsSoundFigures(first) || !mended.keepsSoundParagraphs(first) || first.lacks(elision, mended.Text) {
		return true
	}
	before, after := wordsOf(first.Text), wordsOf(mended.Text)
	if first.lacks(aboutRepair, mended.Text) {
		return len(mended.Figures) == 0 || !keepsMost(before, after)
	}
	if len(mended.Figures) == 0 && (!keepsMost(before, after) || !keepsMost(after, before)) {
		// With no figure left, only its words show that it is still the report, and no remark about it.
		return true
	}
	undisputed := first.undisputedWords()
	if len(before) >= longReport {
		return !keepsMost(undisputed, after) || len(after)*3 < len(before)
	}
	if len(mended.Figures) == 0 {
		return !keepsMost(undisputed, after)
	}
	return len(after)*2 < len(undisputed) || len(after)*3 < len(before)
}

// keepsSoundFigures reports whether over half of the first draft's sound figures are still there, however they are written.
func (mended Draft) keepsSoundFigures(first Draft) bool {
	var sound, kept []string
	for _, f := range first.Figures {
		if f.InDoubt() {
			continue
		}
		sound = append(sound, f.Text)
		if f.IsAmong(mended.Figures) {
			kept = append(kept, f.Text)
		}
	}
	return keepsMost(sound, kept)
}

// keepsSoundParagraphs reports whether each paragraph with no figure in doubt still has most of its words.
// A heading alone may go with the figures below it.
func (mended Draft) keepsSoundParagraphs(first Draft) bool {
	const longestHeading = 4
	after := wordsOf(mended.Text)
	paragraphs := paragraphBreak.Split(figure.Mark(citation.Strip(first.Text), first.Figures), -1)
	return lo.EveryBy(paragraphs, func(paragraph string) bool {
		words := wordsOf(paragraph)
		isHeading := len(words) <= longestHeading && !strings.ContainsAny(strings.TrimSpace(paragraph), ".!\n")
		return isHeading || strings.Contains(paragraph, figure.Sign) || keepsMost(words, after)
	})
}

// undisputedWords are those of the sentences with no figure in doubt.
func (d Draft) undisputedWords() []string {
	sentences := sentenceBreak.Split(figure.Mark(citation.Strip(d.Text), d.Figures), -1)
	undisputed := lo.Reject(sentences, func(sentence string, _ int) bool { return strings.Contains(sentence, figure.Sign) })
	return wordsOf(strings.Join(undisputed, "\n"))
}

func wordsOf(text string) []string {
	return anyWord.FindAllString(strings.ToLower(citation.Strip(text)), -1)
}

// keepsMost reports whether over half of the different texts before are still there after. That holds if there were none.
func keepsMost(before, after []string) bool {
	before = lo.Uniq(before)
	lost := lo.Without(before, after...)
	return len(lost) == 0 || 2*len(lost) < len(before)
}
