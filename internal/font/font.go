// Package font turns text into glyphs with outlines, for the charts and the PDF.
//
// A letter comes from the first font that has it: Roboto, then DejaVu Sans for signs and further alphabets, then
// Noto Sans KR for Hangul (faces.go), and then the machine's own fonts (machine.go). Status marks are drawn here
// (marks.go). A font is read when a letter first needs it, and each glyph is made once for the life of the process.
// All lengths are in ems, and y points up from the baseline.
package font

import (
	"image/color"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Style is a set of the flags below.
type Style uint8

// The styles.
const (
	Regular Style = 0
	Bold    Style = 1
	Italic  Style = 2
	Mono    Style = 4
)

// CapHeight is the height of a capital or a digit.
const CapHeight = 0.71

// Glyph is a shape that stands for a letter. It never changes, so its address can key a cache.
type Glyph struct {
	Advance float64
	Outline Outline
	// Layers are set, in place of an outline, for a mark that has colours of its own.
	Layers []Layer
}

// Layer is one coloured part of a mark.
type Layer struct {
	Color   color.RGBA
	Outline Outline
}

// Placed is a glyph at its place in a line, with the text that it stands for.
type Placed struct {
	*Glyph
	X, Y float64
	Text string
}

// Line is a text as glyphs from left to right.
type Line struct {
	Glyphs []Placed
	Width  float64
}

// Shape sets a text on one line.
func Shape(text string, style Style) Line {
	text = norm.NFC.String(text)
	if strings.ContainsFunc(text, needsShaping) {
		return shapeJoined(text, style)
	}
	line := Line{Glyphs: make([]Placed, 0, len(text))}
	for _, r := range text {
		line.add(r, style)
	}
	return line
}

func (l *Line) add(r rune, style Style) {
	if isInvisible(r) {
		return
	}
	found := letterOf(r, style)
	l.Glyphs = append(l.Glyphs, Placed{Glyph: found.glyph, X: l.Width, Text: found.text})
	l.Width += found.glyph.Advance
}

// Width is the width of what Shape returns.
func Width(text string, style Style) float64 {
	text = norm.NFC.String(text)
	if strings.ContainsFunc(text, needsShaping) {
		return shapeJoined(text, style).Width
	}
	width := 0.0
	for _, r := range text {
		if !isInvisible(r) {
			width += letterOf(r, style).glyph.Advance
		}
	}
	return width
}

// Missing lists the letters of a text that no font has, each once. They are drawn as empty boxes.
func Missing(text string) []rune {
	if IsCommon(text) {
		return nil
	}
	var missing []rune
	seen := map[rune]bool{}
	for _, r := range norm.NFC.String(text) {
		if r < unicode.MaxASCII || isInvisible(r) || seen[r] {
			continue
		}
		seen[r] = true
		if letterOf(r, Regular).glyph == box {
			missing = append(missing, r)
		}
	}
	return missing
}

// IsCommon reports whether a text has only the letters and signs of English, German and Korean, which are built in.
// Unlike Missing, it never reads a font.
func IsCommon(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII && !unicode.Is(common, r) })
}

// common has Latin-1 and Latin Extended-A, dashes, quotation marks, the ellipsis, the euro and the syllables of Hangul.
var common = &unicode.RangeTable{R16: []unicode.Range16{
	{Lo: 0xa0, Hi: 0x17f, Stride: 1}, {Lo: 0x2010, Hi: 0x2026, Stride: 1}, {Lo: 0x20ac, Hi: 0x20ac, Stride: 1}, {Lo: 0xac00, Hi: 0xd7a3, Stride: 1},
}}

// isInvisible reports whether a character only steers others, as a joiner or the selector after an emoji does.
func isInvisible(r rune) bool {
	if r < unicode.MaxASCII {
		return r < ' '
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Variation_Selector) || r == keycap
}

// keycap follows a digit in an emoji such as 1️⃣. The digit says enough.
const keycap = '\u20e3'

// letter is how one character is drawn. Only a glyph that comes from a font has a face.
type letter struct {
	glyph *Glyph
	face  *face
	text  string
}

var (
	// letters holds a letter for each character and style, keyed by letterKey.
	letters sync.Map
	// fontLock guards every face and the shaper, which keep caches of their own.
	fontLock sync.Mutex
)

func letterKey(r rune, style Style) uint32 { return uint32(r)<<8 | uint32(style) }

func letterOf(r rune, style Style) *letter {
	if known, ok := letters.Load(letterKey(r, style)); ok {
		return known.(*letter)
	}
	fontLock.Lock()
	defer fontLock.Unlock()
	return lockedLetterOf(r, style)
}

func lockedLetterOf(r rune, style Style) *letter {
	if known, ok := letters.Load(letterKey(r, style)); ok {
		return known.(*letter)
	}
	found := findLetter(r, style)
	found.text = string(r)
	letters.Store(letterKey(r, style), found)
	return found
}

func findLetter(r rune, style Style) *letter {
	if blank, ok := blanks[r]; ok {
		return &letter{glyph: blank}
	}
	if mark := markOf(r); mark != nil {
		return &letter{glyph: mark}
	}
	for f := range facesFor(r, style) {
		id, has := f.NominalGlyph(r)
		if !has {
			continue
		}
		glyph := f.glyph(id, style)
		// A font of coloured pictures has the letter, but no outline for it.
		if len(glyph.Outline) > 0 || unicode.IsSpace(r) {
			return &letter{glyph: glyph, face: f}
		}
	}
	return &letter{glyph: box}
}

// blanks are the narrow spaces that group digits, which few fonts have.
var blanks = map[rune]*Glyph{'\u2009': {Advance: 0.18}, '\u202f': {Advance: 0.18}, '\u200a': {Advance: 0.1}}
