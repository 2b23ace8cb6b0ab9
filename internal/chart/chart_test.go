package chart

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"belfry/internal/table"
)

func layout(t *testing.T, spec Spec, columns []string, rows [][]any) *Scene {
	t.Helper()
	scene, err := Layout(spec, columns, rows, ScreenWidth)
	require.NoError(t, err)
	return scene
}

func textsOf(scene *Scene) (texts []string) {
	for _, text := range scene.Texts {
		texts = append(texts, text.Text)
	}
	return texts
}

// marksOf returns the shapes that stand for values.
func marksOf(scene *Scene) (marks []Shape) {
	for _, shape := range scene.Shapes {
		if shape.Hint != nil && shape.Form != Spot {
			marks = append(marks, shape)
		}
	}
	return marks
}

func TestScatterPlacesXByValue(t *testing.T) {
	t.Parallel()
	dots := marksOf(layout(t, Spec{Kind: Scatter}, []string{"x", "y"}, [][]any{{10, 1}, {20, 2}, {100, 3}}))
	require.Len(t, dots, 3)
	assert.InDelta(t, 8, (dots[2].Points[0].X-dots[1].Points[0].X)/(dots[1].Points[0].X-dots[0].Points[0].X), 1e-9)
}

func TestLongNamesGetLyingBarsFromZero(t *testing.T) {
	t.Parallel()
	rows := [][]any{{"Kundenbindungsprogramm", 100}, {"Suchmaschinenwerbung", 50}, {"Empfehlungsmarketing", 25}, {"Direkt", -25}}
	scene := layout(t, Spec{Kind: Bar}, []string{"channel", "orders"}, rows)
	assert.Subset(t, textsOf(scene), []string{"Kundenbindungsprogramm", "100", "-25"})
	bars := marksOf(scene)
	length := func(i int) float64 { return bars[i].Points[1].X - bars[i].Points[0].X }
	assert.InDelta(t, 2, length(0)/length(1), 1e-9)
	assert.InDelta(t, length(2), length(3), 1e-9)
	assert.InDelta(t, bars[0].Points[0].X, bars[3].Points[1].X, 1e-9)
}

func TestNamesAreReadableAndInTheLanguage(t *testing.T) {
	t.Parallel()
	days := [][]any{{"2027-03-01", 5}, {"2027-03-02", 7}}
	for language, want := range map[string][]string{
		"en": {"Mar 2", "(empty)", "Count"}, "de": {"2. März", "(leer)", "Anzahl"}, "ko": {"3월 2일", "(비어 있음)", "개수"},
	} {
		line := textsOf(layout(t, Spec{Kind: Line, Title: "Sales", Language: language}, []string{"day", "net_revenue"}, days))
		assert.Subset(t, line, []string{"Net revenue", want[0]})
		assert.NotContains(t, line, "Day")
		assert.NotContains(t, line, "Sales")
		assert.Contains(t, textsOf(layout(t, Spec{Kind: Bar, Language: language}, []string{"x", "y"}, [][]any{{nil, 1}})), want[1])
		assert.Contains(t, textsOf(layout(t, Spec{Kind: Histogram, Language: language}, []string{"x", "y"}, days)), want[2])
	}
	assert.Contains(t, textsOf(layout(t, Spec{Kind: Bar}, []string{"hour", "n"}, [][]any{{9, 1}})), "Hour", "a bare 9 needs its name")
}

func TestTimesAreShownInTheZone(t *testing.T) {
	t.Parallel()
	rows := [][]any{{"2027-03-01T22:00:00Z", 1}, {"2027-03-01T23:30:00Z", 2}}
	texts := textsOf(layout(t, Spec{Kind: Line, Zone: "Europe/Berlin"}, []string{"at", "n"}, rows))
	assert.Subset(t, texts, []string{"23:00", "Mar 1", "00:30", "Mar 2"})
}

func TestAShareInPercentIsSoEverywhere(t *testing.T) {
	t.Parallel()
	formats := []table.Column{{Name: "Share", Format: table.Format{Percent: true, Decimals: 1}}}
	scene := layout(t, Spec{Kind: Bar, Language: "de", Formats: formats}, []string{"k", "share"}, [][]any{{"a", 0.572186}, {"b", 0.2}})
	assert.Subset(t, textsOf(scene), []string{"0%", "60%", "57,2%", "20,0%"})
	assert.Equal(t, "a: 57,2%", marksOf(scene)[0].Hint())
}

func TestBinsHoldTheirLowerEdge(t *testing.T) {
	t.Parallel()
	bins, counts := countBins([]float64{1, 2, 2, 3, 5, 5, 5})
	assert.Equal(t, scale{low: 1, step: 1, steps: 5}, bins)
	assert.Equal(t, []float64{1, 2, 1, 0, 3}, counts)
}

func TestRowsWithOneLabelAddUp(t *testing.T) {
	t.Parallel()
	data, err := newTable(Spec{Kind: Bar, Y: []string{"N"}}, []string{"k", "n"}, [][]any{{"a", 1}, {"b", "2.5"}, {"a", nil}, {"a", int64(4)}})
	require.NoError(t, err)
	g, err := data.grid(maxSeries)
	require.NoError(t, err)
	assert.Equal(t, [][]float64{{5, 2.5}}, g.values)
}

func TestBadDataIsExplained(t *testing.T) {
	t.Parallel()
	for want, c := range map[string]struct {
		spec Spec
		rows [][]any
	}{
		"not a kind of chart":      {Spec{Kind: "RADAR"}, [][]any{{"a", 1}}},
		"no rows":                  {Spec{Kind: Bar}, nil},
		"row 1 has 1 values":       {Spec{Kind: Bar}, [][]any{{"a"}}},
		`no column "z"`:            {Spec{Kind: Bar, Y: []string{"z"}}, [][]any{{"a", 1}}},
		"holds numbers":            {Spec{Kind: Line}, [][]any{{"a", "b"}}},
		`row 2 of column "y"`:      {Spec{Kind: Bar}, [][]any{{"a", 1}, {"b", math.Inf(1)}}},
		`row 1 of column "x"`:      {Spec{Kind: Scatter}, [][]any{{"a", 1}}},
		"negative":                 {Spec{Kind: Pie}, [][]any{{"a", 1}, {"b", -1}}},
		"every value is zero":      {Spec{Kind: Pie}, [][]any{{"a", 0}}},
		"there are no numbers to ": {Spec{Kind: Bar, Y: []string{"y"}}, [][]any{{"a", nil}}},
	} {
		_, err := Render(c.spec, []string{"x", "y"}, c.rows)
		assert.ErrorContains(t, err, want)
	}
}

func TestScaleCoversItsSpanWithDistinctLabels(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		var values span
		for range 2 {
			values.add(float64(rapid.IntRange(-1e6, 1e6).Draw(t, "digits")) * math.Pow10(rapid.IntRange(-9, 12).Draw(t, "power")))
		}
		s := newScale(values, valueSteps, 0)
		require.LessOrEqual(t, s.steps, valueSteps+2)
		require.GreaterOrEqual(t, s.share(values.low), -1e-6)
		require.LessOrEqual(t, s.share(values.high), 1+1e-6)
		labels := notation{}.ticks(s)
		for i := range s.steps {
			require.NotEqual(t, labels[i], labels[i+1])
		}
	})
}
