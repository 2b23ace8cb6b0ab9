package chart

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// boundsOf returns the corners of the room that a text takes.
func boundsOf(t Text) (low, high Point) {
	length, half := measure(t.Text), TextSize*0.6
	before := float64(t.Align) * length
	if t.Turned {
		return Point{X: t.At.X - half, Y: t.At.Y + before - length}, Point{X: t.At.X + half, Y: t.At.Y + before}
	}
	return Point{X: t.At.X - before, Y: t.At.Y - half}, Point{X: t.At.X - before + length, Y: t.At.Y + half}
}

func anyName(t *rapid.T) string {
	words := []string{"a", "North", "Warengruppe", "WWWWWWWWWWWWWWWWWWWWWWWW", "서울특별시", "12", "net_revenue", "\n", "🔴"}
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(words), 1, 5).Draw(t, "name"), " ")
}

// anyLabels returns a way to make the label of each row: names, numbers, or dates that may leave gaps.
func anyLabels(t *rapid.T) func(i int) any {
	switch rapid.IntRange(0, 2).Draw(t, "labels") {
	case 0:
		stem := anyName(t)
		return func(i int) any { return fmt.Sprint(stem[:i%2*len(stem)], " #", i) }
	case 1:
		step := math.Pow10(rapid.IntRange(-3, 15).Draw(t, "step"))
		return func(i int) any { return float64(i*i) * step }
	}
	step := rapid.SampledFrom([]time.Duration{time.Second, time.Hour, 24 * time.Hour, 31 * 24 * time.Hour}).Draw(t, "step")
	form := rapid.SampledFrom([]string{time.DateOnly, time.RFC3339, "2006-01"}).Draw(t, "form")
	return func(i int) any {
		return time.Date(2026, 12, 30, 0, 0, 0, 0, time.UTC).Add(step * time.Duration(i+i/7*9)).Format(form)
	}
}

func anyDrawing(t *rapid.T) Drawing {
	d := Drawing{Spec: Spec{Kind: rapid.SampledFrom(Kinds).Draw(t, "kind"), Language: rapid.SampledFrom([]string{"en", "de", "ko"}).Draw(t, "language")}}
	for range rapid.IntRange(2, 11).Draw(t, "columns") {
		d.Columns = append(d.Columns, anyName(t))
	}
	label := anyLabels(t)
	size := math.Pow10(rapid.IntRange(-9, 20).Draw(t, "size"))
	values := rapid.SliceOfN(rapid.IntRange(rapid.SampledFrom([]int{0, -999}).Draw(t, "least"), 999), 1, 7).Draw(t, "values")
	for i := range rapid.IntRange(1, 120).Draw(t, "rows") {
		row := []any{label(i)}
		for n := range d.Columns[1:] {
			row = append(row, float64(values[(i+n)%len(values)])*size)
		}
		d.Rows = append(d.Rows, row)
	}
	return d
}

func TestNoTextTouchesAnotherOrLeavesThePicture(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		d := anyDrawing(t)
		scene, err := d.Scene(rapid.SampledFrom([]float64{MinWidth, ScreenWidth, 1200}).Draw(t, "width"))
		if err != nil {
			t.Skip(err)
		}
		inside := func(p Point) bool { return p.X >= -1e-6 && p.X <= scene.Width+1e-6 && p.Y >= 0 && p.Y <= scene.Height }
		for i, text := range scene.Texts {
			low, high := boundsOf(text)
			require.True(t, inside(low) && inside(high), "%v leaves the picture", text)
			for _, other := range scene.Texts[:i] {
				otherLow, otherHigh := boundsOf(other)
				if low.X < otherHigh.X && otherLow.X < high.X && low.Y < otherHigh.Y && otherLow.Y < high.Y {
					t.Fatalf("%v touches %v", text, other)
				}
			}
		}
		for _, shape := range scene.Shapes {
			for _, p := range shape.Points {
				require.True(t, inside(p), "a shape reaches %v", p)
			}
		}
		_, err = scene.PNG()
		require.NoError(t, err)
	})
}
