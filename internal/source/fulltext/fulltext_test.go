package fulltext

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/unicode/norm"
)

func finds(query, text string) bool {
	keys := Keys(query)
	rarity := make([]float64, len(keys))
	for i, key := range keys {
		rarity[i] = key.Rarity(1, 10)
	}
	return Score(keys, rarity, Terms(text)) > 0
}

func TestQueryFindsOtherFormsOfItsWords(t *testing.T) {
	t.Parallel()
	for query, text := range map[string]string{
		"refund policies":        "Our Policy is strict.",
		"shipping":               "Orders are shipped daily.",
		"Haus":                   "Die Häuser stehen leer.",
		"Umsatz":                 "Die Quartalsumsätze stiegen.",
		"Steuer":                 "Die Umsatzsteuererklärung ist fällig.",
		"Urlaubsanspruch":        "Jeder hat 30 Tage Urlaub.",
		"Muenchen":               "Büro in München",
		"STRASSE":                "Hauptstraße 5",
		"매출":                     "지난달 월매출은 늘었다",
		"휴가를":                    "연차휴가는 15일입니다",
		"돈을":                     "돈이 없다",
		"API":                    "API를 호출한다",
		norm.NFD.String("환불 규정"): "환불은 30일 이내",
		`"x-200" OR (NEAR*`:      "Model Ｘ-２００",
	} {
		assert.True(t, finds(query, text), "%s in %s", query, text)
	}
}

func TestQueryDoesNotFindOtherWords(t *testing.T) {
	t.Parallel()
	for query, text := range map[string]string{
		"what is the": "What is the time?", "cat": "catalogue", "2027": "20271", "매출": "매일 출근", "Urlaub": "Umsatz", "": "text",
	} {
		assert.False(t, finds(query, text), "%s in %s", query, text)
	}
}

func TestSplitEndsAtAHeading(t *testing.T) {
	t.Parallel()
	first := "# One\n\n" + strings.Repeat("A sentence. ", 60) + "End."
	passages := Split(first + "\n\n# Two\n\n" + strings.Repeat("Another one. ", 70))
	require.Len(t, passages, 2)
	assert.Equal(t, first, passages[0])
}

func TestFusePrefersWhatBothRankingsHold(t *testing.T) {
	t.Parallel()
	assert.Equal(t, []int64{2, 1}, Fuse(2, []int64{1, 2}, []int64{3, 2}))
}

func TestSimilarityIgnoresLength(t *testing.T) {
	t.Parallel()
	assert.InDelta(t, 0.6, Similarity(Pack([]float32{3, 4}), Pack([]float32{10, 0})), 1e-6)
	assert.Zero(t, Similarity(Pack([]float32{1}), Pack([]float32{1, 0})))
}

func FuzzText(f *testing.F) {
	for _, seed := range []string{"Größe 매출은 API를 ①", strings.Repeat("가", 2000), strings.Repeat("ab. ", 900), "\u0301'\"*"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text, "")
		passages := Split(text)
		for _, p := range passages {
			require.True(t, utf8.ValidString(p) && p != "" && len(p) <= PassageSize)
		}
		require.Equal(t, strings.Join(strings.Fields(text), ""), strings.Join(strings.Fields(strings.Join(passages, "")), ""))
		terms := Terms(text)
		for _, key := range Keys(text) {
			if key.Weight == 1 {
				require.Positive(t, key.Count(terms), "%v", key)
			}
			for _, term := range key.Terms {
				require.NotEmpty(t, term.Text)
				require.False(t, strings.ContainsFunc(term.Text, func(r rune) bool { return unicode.IsPunct(r) || unicode.IsSpace(r) }))
			}
		}
	})
}
