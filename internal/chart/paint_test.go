package chart

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"image"
	"image/png"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// examples has every kind, and each way in which labels are placed.
func examples(language string) map[string]*Drawing {
	random := rand.New(rand.NewPCG(1, 2))
	regions := map[string][]string{
		"en": {"North", "South", "East", "West"}, "de": {"München", "Köln", "Düsseldorf", "Gießen"}, "ko": {"서울", "부산", "대구", "인천"},
	}[language]
	product := map[string]string{"en": "Garden furniture", "de": "Größere Warengruppe", "ko": "생활 가전 제품"}[language]
	var totals, quarters, hours, points, daily, years, months, many, crossed [][]any
	for _, region := range regions {
		totals = append(totals, []any{region, math.Round(2e7*random.Float64()+5e6) / 100})
		for q := range 4 {
			quarters = append(quarters, []any{fmt.Sprintf("Q%d", q+1), region, math.Round(800 + 900*random.Float64() - 1300*float64(q/3))})
		}
		for hour := range 24 {
			hours = append(hours, []any{int64(hour), region, int64(random.IntN(90))})
		}
		for day := range 28 {
			daily = append(daily, []any{fmt.Sprintf("2027-02-%02d", day+1), region, 20000 + 900*float64(day) + 9000*random.Float64()})
		}
		for i := range 8 {
			crossed = append(crossed, []any{fmt.Sprint(product, " ", i), region, int64(random.IntN(9000))})
		}
	}
	start := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	for i := range 300 {
		x := 50 + 15*random.NormFloat64()
		points = append(points, []any{x, regions[i%2], 2*x + 20*random.NormFloat64()})
		years = append(years, []any{start.AddDate(0, 0, 2*i).Format(time.DateOnly), 4e6 + 3e4*float64(i) + 1e6*random.Float64()})
	}
	for i := range 12 {
		many = append(many, []any{fmt.Sprint(product, " ", i), int64(1e6 / (i + 1))})
		months = append(months, []any{start.AddDate(0, i, 0).Format("2006-01"), math.Round(2e7*random.Float64()+5e6) / 100})
	}
	drawing := func(kind Kind, rows [][]any, columns ...string) *Drawing {
		return &Drawing{Spec: Spec{Kind: kind, Language: language}, Columns: columns, Rows: rows}
	}
	return map[string]*Drawing{
		"bar":       drawing(Bar, totals, "region", "net_revenue"),
		"months":    drawing(Bar, months, "month", "net_revenue"),
		"lying":     drawing(Bar, many, "product", "revenue"),
		"grouped":   drawing(GroupedBar, quarters, "quarter", "region", "profit"),
		"crowded":   drawing(GroupedBar, crossed[:20], "product", "region", "units"),
		"lines":     drawing(Line, daily, "day", "region", "revenue"),
		"years":     drawing(Line, years, "day", "revenue"),
		"pie":       drawing(Pie, many, "product", "revenue"),
		"scatter":   drawing(Scatter, points, "price", "region", "units"),
		"heatmap":   drawing(Heatmap, hours, "hour", "region", "orders"),
		"turned":    drawing(Heatmap, crossed, "product", "region", "units"),
		"histogram": drawing(Histogram, points, "price", "region", "units"),
	}
}

func picture(t *testing.T, d *Drawing) (image.Image, []byte) {
	t.Helper()
	data, err := d.PNG()
	require.NoError(t, err)
	img, err := png.Decode(bytes.NewReader(data))
	require.NoError(t, err)
	return img, data
}

// heightsOf returns the height of each shape in a role's colour, from left to right.
func heightsOf(img image.Image, role Role) (heights []int) {
	inside := false
	for x := range img.Bounds().Dx() {
		count := 0
		for y := range img.Bounds().Dy() {
			if img.At(x, y) == role.Color() {
				count++
			}
		}
		if count > 0 && !inside {
			heights = append(heights, count)
		}
		inside = count > 0
	}
	return heights
}

// svgParts reads an SVG as XML, and returns the names of its elements and attributes, and its words.
func svgParts(t *testing.T, svg string) (names map[string]bool, words []string) {
	t.Helper()
	names = map[string]bool{}
	decoder := xml.NewDecoder(strings.NewReader(svg))
	for decoder.InputOffset() < int64(len(svg)) {
		token, err := decoder.Token()
		require.NoError(t, err)
		switch token := token.(type) {
		case xml.StartElement:
			names[token.Name.Local] = true
			for _, attribute := range token.Attr {
				names[attribute.Name.Local] = true
			}
		case xml.CharData:
			words = append(words, string(token))
		}
	}
	return names, words
}

func TestEveryKindIsPainted(t *testing.T) {
	t.Parallel()
	for _, language := range []string{"en", "de", "ko"} {
		for name, d := range examples(language) {
			img, data := picture(t, d)
			assert.NotEmpty(t, heightsOf(img, FirstSeries), name)
			assert.Less(t, len(data), 60_000, name)

			scene, err := d.Scene(ScreenWidth)
			require.NoError(t, err)
			svg := scene.SVG(name)
			names, words := svgParts(t, svg)
			assert.Subset(t, words, textsOf(scene), name)
			assert.True(t, names["title"] && names["viewBox"] && names["aria-label"], name)
			assert.False(t, names["style"] || names["script"], name)

			// With -artifacts, the pictures are kept to be looked at.
			stem := filepath.Join(t.ArtifactDir(), language+"-"+name)
			require.NoError(t, os.WriteFile(stem+".png", data, 0o600))
			require.NoError(t, os.WriteFile(stem+".svg", []byte(svg), 0o600))
		}
	}
}

func TestBarsStartAtZero(t *testing.T) {
	t.Parallel()
	for _, sign := range []float64{1, -1} {
		rows := [][]any{{"a", 1010 * sign}, {"b", 1040 * sign}, {"c", 520 * sign}}
		img, _ := picture(t, &Drawing{Spec: Spec{Kind: Bar}, Columns: []string{"x", "y"}, Rows: rows})
		heights := heightsOf(img, FirstSeries)
		require.Len(t, heights, 3)
		assert.InDelta(t, 1010.0/1040, float64(heights[0])/float64(heights[1]), 0.01)
		assert.InDelta(t, 0.5, float64(heights[2])/float64(heights[1]), 0.01)
	}
}

func TestAnSVGKeepsTextAsTextAndHintsExactValues(t *testing.T) {
	t.Parallel()
	const name = `<script>"&'`
	for _, kind := range []Kind{Bar, Line, Heatmap} {
		d := Drawing{Spec: Spec{Kind: kind, Title: `"><script>`}, Columns: []string{"<script>\uffff", "y"}, Rows: [][]any{{name, 1234567.89}}}
		svg, err := d.SVG()
		require.NoError(t, err)
		names, words := svgParts(t, svg)
		assert.False(t, names["script"])
		assert.Contains(t, words, name+": 1,234,567.89")
	}
}

func TestAnSVGOfTheMostRowsIsSmall(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	rows := make([][]any, MaxRows)
	for i := range rows {
		rows[i] = []any{float64(i), random.NormFloat64()}
	}
	for kind, limit := range map[Kind]int{Line: 40_000, Scatter: 130_000} {
		svg, err := (&Drawing{Spec: Spec{Kind: kind}, Columns: []string{"x", "y"}, Rows: rows}).SVG()
		require.NoError(t, err)
		assert.Less(t, len(svg), limit, kind)
	}
}

func TestThinningALineKeepsItsPeaks(t *testing.T) {
	t.Parallel()
	points := []Point{{X: 0.1, Y: 5}, {X: 0.3, Y: 9}, {X: 0.5, Y: 1}, {X: 0.7, Y: 5}, {X: 2, Y: 4}}
	assert.Equal(t, []Point{points[1], points[2], points[4]}, thinned(points))
}

func BenchmarkChart(b *testing.B) {
	for _, name := range []string{"bar", "lines", "pie", "scatter", "heatmap"} {
		d := examples("en")[name]
		b.Run("PNG/"+name, func(b *testing.B) {
			for b.Loop() {
				data, err := d.PNG()
				require.NoError(b, err)
				b.ReportMetric(float64(len(data)), "bytes")
			}
		})
		b.Run("SVG/"+name, func(b *testing.B) {
			for b.Loop() {
				svg, err := d.SVG()
				require.NoError(b, err)
				b.ReportMetric(float64(len(svg)), "bytes")
			}
		})
	}
}
