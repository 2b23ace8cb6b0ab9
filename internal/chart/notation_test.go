package chart

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"belfry/internal/table"
)

func in(language string) notation { return notation{Format: table.Format{Language: language}} }

func TestTheTicksOfAnAxisLookAlike(t *testing.T) {
	assert.Equal(t, []string{"0", "5,000", "10,000"}, in("en").ticks(scale{step: 5000, steps: 2}))
	assert.Equal(t, []string{"0", "0,5", "1,0"}, in("de").ticks(scale{step: 0.5, steps: 2}))
	assert.Equal(t, []string{"0", "500M", "1,000M"}, in("en").ticks(scale{step: 5e8, steps: 2}))
	assert.Equal(t, []string{"0", "500만", "1,000만"}, in("ko").ticks(scale{step: 5e6, steps: 2}))
}

func TestYearsOnAnAxisHaveNoSeparator(t *testing.T) {
	texts := textsOf(layout(t, Spec{Kind: Scatter}, []string{"year", "price"}, [][]any{{2020, 1000}, {2026, 9000}}))
	assert.Subset(t, texts, []string{"2022", "2,000"})
}

func TestCountsHaveWholeTicks(t *testing.T) {
	texts := textsOf(layout(t, Spec{Kind: Line, Language: "de"}, []string{"x", "n"}, [][]any{{"a", 1}, {"b", 2}}))
	assert.ElementsMatch(t, []string{"Anzahl", "1", "2", "a", "b"}, texts)
}

func TestFiguresFollowTheLanguage(t *testing.T) {
	for value, want := range map[float64]string{217666.4: "217.666", 1.0845: "1,08", 5850222: "5,85 Mio.", -2.5e9: "-2,5 Mrd."} {
		assert.Equal(t, want, in("de").rounded(value))
	}
	assert.Equal(t, "218K", in("en").compact(217666))
	assert.Equal(t, "21.8만", in("ko").compact(217666))
}
