package font

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheBuiltInFontsHaveWhatReportsUse(t *testing.T) {
	const text = "매출뷁 äöüÄÖÜß ŁčğİȘ Ωж ếợ €£¥₩₹₺₽฿₫₪₴ …−–·•→↑↓▲▼✓ \u00a0\u202f\u2009 ✅❌🔴🟢🟡⚠️⬆️"
	for _, style := range []Style{Regular, Bold, Italic, Bold | Italic, Mono, Mono | Bold} {
		for _, placed := range Shape(text, style).Glyphs {
			assert.NotSame(t, box, placed.Glyph, placed.Text)
			assert.Positive(t, placed.Advance, placed.Text)
		}
	}
	assert.Empty(t, opened, "no font of the machine was needed")
}

func TestWhatCountsAsCommonIsBuiltIn(t *testing.T) {
	for _, span := range common.R16 {
		for r := rune(span.Lo); r <= rune(span.Hi); r++ {
			has := false
			for _, f := range []*face{roboto[Regular](), signs(), korean()} {
				_, found := f.NominalGlyph(r)
				has = has || found
			}
			require.True(t, has, "%U", r)
		}
	}
}

func TestEachMarkHasItsSign(t *testing.T) {
	for r, m := range marks {
		_, has := signs().NominalGlyph(m.sign)
		assert.True(t, has || m.sign == 0, "%c", r)
		assert.NotEmpty(t, Shape(string(r), Regular).Glyphs[0].Layers, "%c", r)
	}
}

func TestALetterThatNoFontHasIsListedOnce(t *testing.T) {
	// Unicode has not given these numbers to any letter.
	assert.Equal(t, []rune{0x50000, 0x50001}, Missing("a\U00050000 ⚠️\n\U00050001\U00050000 매출"))
}

func TestLettersThatComeInPartsAreComposed(t *testing.T) {
	assert.Equal(t, Shape("ü한", Regular), Shape("u\u0308\u1112\u1161\u11ab", Regular))
}

func TestHebrewRunsFromTheRightAndItsNumbersDoNot(t *testing.T) {
	order := func(text string) (letters string) {
		for _, placed := range Shape(text, Regular).Glyphs {
			letters += placed.Text
		}
		return letters
	}
	assert.Equal(t, "דג 12 בא", order("אב 12 גד"))
	assert.Equal(t, "to דג 12 בא", order("to אב 12 גד"))
}

func TestArabicLettersJoin(t *testing.T) {
	word := Shape("ببب", Regular).Glyphs
	require.Len(t, word, 3)
	assert.NotSame(t, word[0].Glyph, word[1].Glyph)
	assert.NotSame(t, word[1].Glyph, word[2].Glyph)
}

func TestImitatedBoldIsThicker(t *testing.T) {
	area := func(style Style) float64 { return Shape("한", style).Glyphs[0].Outline.area() }
	assert.Greater(t, area(Bold)/area(Regular), 1.2)
}
