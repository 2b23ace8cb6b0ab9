package font

import (
	"slices"
	"strings"
	"unicode"

	"github.com/go-text/typesetting/di"
	textfont "github.com/go-text/typesetting/font"
	"github.com/go-text/typesetting/shaping"
	"golang.org/x/image/math/fixed"
	"golang.org/x/text/unicode/bidi"
)

// needsShaping reports whether a character's shape or place depends on its neighbours, as in Arabic, Hebrew, Hindi and Thai.
func needsShaping(r rune) bool {
	if r < 0x300 || isInvisible(r) {
		return false
	}
	if unicode.IsMark(r) {
		return true
	}
	return unicode.IsLetter(r) && !unicode.In(r, unicode.Hangul, unicode.Latin, unicode.Cyrillic, unicode.Greek, unicode.Han,
		unicode.Hiragana, unicode.Katakana, unicode.Common)
}

// IsRightToLeft reports whether a text's first letter is of a script that is read from the right.
func IsRightToLeft(text string) bool {
	for _, r := range text {
		if unicode.IsLetter(r) {
			properties, _ := bidi.LookupRune(r)
			return properties.Class() == bidi.R || properties.Class() == bidi.AL
		}
	}
	return false
}

// shapingSize is the size at which the shaper works. It is large, since the shaper rounds.
const shapingSize = 1000

var (
	shaper    shaping.HarfbuzzShaper
	segmenter shaping.Segmenter
)

// chooser gives the segmenter a font for each character, and remembers whose it is.
type chooser struct {
	style Style
	faces map[*textfont.Face]*face
}

func (c chooser) ResolveFace(r rune) *textfont.Face {
	f := lockedLetterOf(r, c.style).face
	if f == nil {
		f = roboto[Regular]()
	}
	c.faces[f.Face] = f
	return f.Face
}

// shapeJoined is Shape for a text in which letters join, stack or run from the right.
func shapeJoined(text string, style Style) Line {
	fontLock.Lock()
	defer fontLock.Unlock()
	runes := []rune(text)
	input := shaping.Input{Text: runes, RunEnd: len(runes), Size: fixed.I(shapingSize), Direction: di.DirectionLTR}
	if IsRightToLeft(text) {
		input.Direction = di.DirectionRTL
	}
	fonts := chooser{style, map[*textfont.Face]*face{}}
	var line Line
	for _, run := range fromTheLeft(segmenter.Split(input, fonts), input.Direction) {
		line.addShaped(shaper.Shape(run), runes, fonts)
	}
	return line
}

func (l *Line) addShaped(run shaping.Output, runes []rune, fonts chooser) {
	ems := func(length fixed.Int26_6) float64 { return float64(length) / 64 / shapingSize }
	cluster := -1
	for _, g := range run.Glyphs {
		placed := Placed{Glyph: fonts.faces[run.Face].glyph(g.GlyphID, fonts.style), X: l.Width + ems(g.XOffset), Y: ems(g.YOffset)}
		advance := ems(g.Advance)
		if g.GlyphID == 0 {
			// The font lacks it: it is a mark, a narrow space, or missing everywhere.
			placed.Glyph = lockedLetterOf(runes[g.TextIndex()], fonts.style).glyph
			advance = placed.Advance
		}
		if g.TextIndex() != cluster {
			cluster = g.TextIndex()
			placed.Text = string(runes[cluster : cluster+g.RunesCount()])
		}
		l.Glyphs = append(l.Glyphs, placed)
		l.Width += advance
	}
}

// fromTheLeft orders the runs of a line as they stand on the page.
func fromTheLeft(runs []shaping.Input, base di.Direction) []shaping.Input {
	isAgainst := func(i int) bool { return i < len(runs) && runs[i].Direction != base }
	// A number between two words that run from the right belongs to their phrase.
	isWithin := func(i int) bool {
		if base != di.DirectionLTR || !isAgainst(i+1) {
			return false
		}
		return !strings.ContainsFunc(string(runs[i].Text[runs[i].RunStart:runs[i].RunEnd]), unicode.IsLetter)
	}
	for start := 0; start < len(runs); start++ {
		if !isAgainst(start) {
			continue
		}
		end := start
		for isAgainst(end) || isWithin(end) {
			end++
		}
		slices.Reverse(runs[start:end])
		start = end
	}
	if base == di.DirectionRTL {
		slices.Reverse(runs)
	}
	return runs
}
