package chart

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/go-analyze/charts"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"belfry/internal/table"
)

func render(t *testing.T, spec Spec, columns []string, rows [][]any) image.Image {
	t.Helper()
	data, err := Render(spec, columns, rows)
	require.NoError(t, err)
	// With -artifacts, the images are kept to be looked at.
	require.NoError(t, os.WriteFile(filepath.Join(t.ArtifactDir(), "chart.png"), data, 0o600))
	img, err := png.Decode(bytes.NewReader(data))
	require.NoError(t, err)
	return img
}

// shapes returns the height of each shape of a colour, from left to right.
func shapes(img image.Image, of charts.Color) (heights []int) {
	inside := false
	for x := range width {
		n := 0
		for y := range height {
			if color.RGBAModel.Convert(img.At(x, y)) == (color.RGBA{of.R, of.G, of.B, 255}) {
				n++
			}
		}
		if n > 0 && !inside {
			heights = append(heights, n)
		}
		inside = n > 0
	}
	return heights
}

func TestEveryKindDraws(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	regions := []string{"서울", "München", "Düsseldorf", "부산"}
	var long, hours, points, daily, many [][]any
	for _, region := range regions {
		for q := range 4 {
			long = append(long, []any{fmt.Sprintf("Q%d", q+1), region, 800 + 900*random.Float64() - 1100*float64(q/3)})
		}
		for hour := range 24 {
			hours = append(hours, []any{int64(hour), region, int64(random.IntN(90))})
		}
		for day := range 28 {
			daily = append(daily, []any{fmt.Sprintf("2027-02-%02d", day+1), region, 20000 + 900*float64(day) + 9000*random.Float64()})
		}
	}
	for i := range 300 {
		x := 50 + 15*random.NormFloat64()
		points = append(points, []any{x, regions[i%2], 2*x + 20*random.NormFloat64()})
	}
	for i := range 14 {
		many = append(many, []any{fmt.Sprintf("Größere Warengruppe 제품 %d", i), 1e6 / float64(i+1)})
	}
	for name, c := range map[string]struct {
		kind    Kind
		columns []string
		rows    [][]any
	}{
		"bar":       {Bar, []string{"지역", "Umsatz"}, [][]any{{"서울", 1010}, {"München", 1020}, {"Köln", 1040}}},
		"slanted":   {Bar, []string{"product", "revenue"}, many},
		"grouped":   {GroupedBar, []string{"quarter", "region", "profit"}, long},
		"line":      {Line, []string{"day", "region", "revenue"}, daily},
		"pie":       {Pie, []string{"product", "revenue"}, many},
		"scatter":   {Scatter, []string{"price", "region", "units"}, points},
		"heatmap":   {Heatmap, []string{"hour", "region", "orders"}, hours},
		"histogram": {Histogram, []string{"price", "region", "units"}, points},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			img := render(t, Spec{Kind: c.kind, Title: "어제 매출 – Übersicht der Größen"}, c.columns, c.rows)
			blue := 0
			for x := 0; x < width; x += 2 {
				for y := 0; y < height; y += 2 {
					if r, _, b, _ := img.At(x, y).RGBA(); b > r+0x4000 {
						blue++
					}
				}
			}
			assert.Greater(t, blue, 300)
		})
	}
}

func TestBarsStartAtZero(t *testing.T) {
	t.Parallel()
	for _, sign := range []float64{1, -1} {
		img := render(t, Spec{Kind: Bar}, []string{"x", "y"}, [][]any{{"a", 1010 * sign}, {"b", 1040 * sign}, {"c", 520 * sign}})
		heights := shapes(img, palette[0])
		require.Len(t, heights, 3)
		assert.InDelta(t, 1010.0/1040, float64(heights[0])/float64(heights[1]), 0.01)
		assert.InDelta(t, 0.5, float64(heights[2])/float64(heights[1]), 0.01)
	}
}

func TestNumbersFollowTheLanguage(t *testing.T) {
	t.Parallel()
	for value, want := range map[float64]string{217666: "217.666", 1.0845: "1,0845", 5850222: "5,85 Mio.", 2.55e9: "2,55 Mrd."} {
		assert.Equal(t, want, table.Localised("de", brief(value)))
	}
	for _, kind := range []Kind{Bar, Line, Pie} {
		in := func(language string) []byte {
			png, err := Render(Spec{Kind: kind, Language: language}, []string{"x", "y"}, [][]any{{"a", 217666}, {"b", 70928}})
			require.NoError(t, err)
			return png
		}
		assert.True(t, bytes.Equal(in("en"), in("ko")), kind)
		assert.False(t, bytes.Equal(in("en"), in("de")), kind)
	}
}

func TestScatterPlacesXByValue(t *testing.T) {
	t.Parallel()
	img := render(t, Spec{Kind: Scatter}, []string{"x", "y"}, [][]any{{10, 1}, {20, 2}, {100, 3}})
	var lefts []int
	inside := false
	for x := range width {
		found := false
		for y := range height {
			r, _, b, _ := img.At(x, y).RGBA()
			found = found || b > r+0x4000
		}
		if found && !inside {
			lefts = append(lefts, x)
		}
		inside = found
	}
	require.Len(t, lefts, 3)
	assert.InDelta(t, 8, float64(lefts[2]-lefts[1])/float64(lefts[1]-lefts[0]), 0.2)
}

func TestFontHasHangulAndUmlauts(t *testing.T) {
	t.Parallel()
	require.NoError(t, installFont())
	for _, r := range "매출뷁äöüÄÖÜß€…" {
		assert.NotZero(t, charts.GetDefaultFont().Index(r), "%c", r)
	}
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
		for i := range s.steps {
			require.NotEqual(t, s.label(i), s.label(i+1))
		}
	})
}
