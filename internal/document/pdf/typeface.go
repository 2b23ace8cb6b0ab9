package pdf

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"math"
	"slices"
	"strings"

	"belfry/internal/font"
)

// typeface is the one font of a file. It has just the glyphs that the pages use, from whichever font they came.
// A page shows a glyph by its code, which is its place in the list.
type typeface struct {
	letters []letter
	codes   map[letter]uint16
}

// letter is a glyph with the text that a reader gets by copying it.
type letter struct {
	glyph *font.Glyph
	text  string
}

// newTypeface starts with the blank that a font must have for code 0.
func newTypeface() typeface {
	return typeface{letters: []letter{{glyph: blank}}, codes: map[letter]uint16{}}
}

var blank = &font.Glyph{}

func (t *typeface) code(placed font.Placed) uint16 {
	// Of several glyphs that make one letter, the first has its text, and the others a space of no width.
	key := letter{placed.Glyph, cmp.Or(placed.Text, "\u200b")}
	code, known := t.codes[key]
	if !known && len(t.letters) < math.MaxUint16 {
		code = uint16(len(t.letters))
		t.codes[key] = code
		t.letters = append(t.letters, key)
	}
	return code
}

// units gives a length in ems in the font's own thousandths.
func units(ems float64) int { return int(math.Round(ems * 1000)) }

// glyphBounds is a box around all glyphs: left, bottom, right and top.
var glyphBounds = []int{-1000, -600, 2500, 1400}

func (t *typeface) addTo(f *file) object {
	glyphs := make([]*font.Glyph, len(t.letters))
	widths := make([]int, len(t.letters))
	for i, l := range t.letters {
		glyphs[i], widths[i] = l.glyph, units(l.glyph.Advance)
	}
	texts := t.texts()
	name := tagOf(fmt.Sprint(texts, widths)) + "+Belfry"
	program := f.addStream("/Subtype/CIDFontType0C", compactFont(name, glyphs))
	descriptor := f.add("<</Type/FontDescriptor/FontName/%s/Flags 4/FontBBox %v/ItalicAngle 0/Ascent 930/Descent -240/CapHeight %d/StemV 80"+
		"/FontFile3 %v>>", name, glyphBounds, units(font.CapHeight), program)
	inner := f.add("<</Type/Font/Subtype/CIDFontType0/BaseFont/%s/CIDSystemInfo<</Registry(Adobe)/Ordering(Identity)/Supplement 0>>"+
		"/FontDescriptor %v/W[0 %v]>>", name, descriptor, widths)
	return f.add("<</Type/Font/Subtype/Type0/BaseFont/%s/Encoding/Identity-H/DescendantFonts[%v]/ToUnicode %v>>",
		name, inner, f.addStream("", []byte(texts)))
}

// tagOf makes the six capitals that tell this file's font from another's, which matters when files are merged.
func tagOf(content string) string {
	sum := crc32.ChecksumIEEE([]byte(content))
	tag := make([]byte, 6)
	for i := range tag {
		tag[i] = 'A' + byte(sum%26)
		sum /= 26
	}
	return string(tag)
}

// texts is the map from codes to text, by which a viewer searches and copies.
func (t *typeface) texts() string {
	const maxPerSection = 100
	var cmap strings.Builder
	cmap.WriteString("/CIDInit /ProcSet findresource begin\n12 dict begin\nbegincmap\n" +
		"/CIDSystemInfo << /Registry (Adobe) /Ordering (UCS) /Supplement 0 >> def\n/CMapName /Adobe-Identity-UCS def\n/CMapType 2 def\n" +
		"1 begincodespacerange\n<0000> <ffff>\nendcodespacerange\n")
	for section := range slices.Chunk(t.letters[1:], maxPerSection) {
		fmt.Fprintf(&cmap, "%d beginbfchar\n", len(section))
		for _, l := range section {
			fmt.Fprintf(&cmap, "<%04x> <%s>\n", t.codes[l], utf16Hex(l.text))
		}
		cmap.WriteString("endbfchar\n")
	}
	cmap.WriteString("endcmap\nCMapName currentdict /CMap defineresource pop\nend\nend\n")
	return cmap.String()
}
