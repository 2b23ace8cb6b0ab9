package font

import (
	"bytes"
	"compress/gzip"
	_ "embed" // for the Korean font
	"io"
	"iter"
	"sync"
	"unicode"

	"codeberg.org/go-fonts/dejavu/dejavusans"
	"codeberg.org/go-fonts/dejavu/dejavusansmono"
	"eliasnaur.com/font/roboto/robotobold"
	"eliasnaur.com/font/roboto/robotobolditalic"
	"eliasnaur.com/font/roboto/robotoitalic"
	"eliasnaur.com/font/roboto/robotoregular"
	textfont "github.com/go-text/typesetting/font"
)

// face is a font that has been read, with the glyphs that were taken from it.
type face struct {
	*textfont.Face
	// style is what the font was designed as. What a text asks for beyond that is imitated.
	style  Style
	glyphs map[glyphKey]*Glyph
}

type glyphKey struct {
	id       textfont.GID
	imitated Style
}

func newFace(parsed *textfont.Face, style Style) *face {
	return &face{Face: parsed, style: style, glyphs: map[glyphKey]*Glyph{}}
}

func (f *face) glyph(id textfont.GID, style Style) *Glyph {
	key := glyphKey{id, style &^ f.style &^ Mono}
	if known := f.glyphs[key]; known != nil {
		return known
	}
	em := float64(f.Upem())
	data, _ := f.GlyphDataOutline(id) // a blank has none
	glyph := &Glyph{Advance: float64(f.HorizontalAdvance(id)) / em, Outline: outlineOf(data.Segments, em)}
	if key.imitated&Bold != 0 {
		glyph.Outline = glyph.Outline.thickened(0.018)
	}
	if key.imitated&Italic != 0 {
		glyph.Outline = glyph.Outline.moved(func(p Point) Point { return Point{p.X + 0.2*p.Y, p.Y} })
	}
	f.glyphs[key] = glyph
	return glyph
}

// mustParse reads a font that is built in. A test reads each of them, so none can fail.
func mustParse(data []byte, style Style) *face {
	parsed, err := textfont.ParseTTF(bytes.NewReader(data))
	if err != nil {
		panic(err)
	}
	return newFace(parsed, style)
}

func builtIn(data []byte, style Style) func() *face {
	return sync.OnceValue(func() *face { return mustParse(data, style) })
}

var (
	roboto = map[Style]func() *face{
		Regular:       builtIn(robotoregular.TTF, Regular),
		Bold:          builtIn(robotobold.TTF, Bold),
		Italic:        builtIn(robotoitalic.TTF, Italic),
		Bold | Italic: builtIn(robotobolditalic.TTF, Bold|Italic),
	}
	mono  = builtIn(dejavusansmono.TTF, Mono)
	signs = builtIn(dejavusans.TTF, Regular)
)

//go:embed noto/NotoSansKR-Regular.ttf.gz
var packedKorean []byte

var korean = sync.OnceValue(func() *face {
	packed, err := gzip.NewReader(bytes.NewReader(packedKorean))
	if err != nil {
		panic(err)
	}
	data, err := io.ReadAll(packed)
	if err != nil {
		panic(err)
	}
	return mustParse(data, Regular)
})

// facesFor yields the fonts that may have a character, best first. Each is read only when its turn comes.
func facesFor(r rune, style Style) iter.Seq[*face] {
	var own []func() *face
	if style&Mono != 0 {
		own = append(own, mono)
	}
	own = append(own, roboto[style&^Mono])
	if !unicode.Is(unicode.Hangul, r) {
		own = append(own, signs)
	}
	if mayBeKorean(r) {
		own = append(own, korean)
	}
	return func(yield func(*face) bool) {
		for _, load := range own {
			if !yield(load()) {
				return
			}
		}
		machineFaces(r)(yield)
	}
}

// mayBeKorean reports whether the Korean font is worth reading for a character: Hangul, and the signs of East Asian text.
func mayBeKorean(r rune) bool {
	return unicode.Is(unicode.Hangul, r) || r >= 0x2460 && r <= 0xffef && unicode.Is(unicode.Common, r)
}
