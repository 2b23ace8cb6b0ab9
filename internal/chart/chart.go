// Package chart draws a table of values.
//
// Layout reads the rows (table.go, grid.go) and places shapes and texts in a Scene, with one file to a kind of chart.
// The scene is then painted as a PNG (png.go), as an SVG (svg.go), or into a PDF by package document/pdf.
package chart

import (
	"slices"
	"time"

	"belfry/internal/i18n"
	"belfry/internal/table"
)

// Kind is a way to draw a table.
type Kind string

// The kinds, named as the API names them.
const (
	Bar        Kind = "BAR"
	GroupedBar Kind = "GROUPED_BAR"
	Line       Kind = "LINE"
	Pie        Kind = "PIE"
	Scatter    Kind = "SCATTER"
	Heatmap    Kind = "HEATMAP"
	Histogram  Kind = "HISTOGRAM"
)

// Kinds lists every kind.
var Kinds = []Kind{Bar, GroupedBar, Line, Pie, Scatter, Heatmap, Histogram}

// Limits of one chart.
const (
	MaxRows    = 10_000
	maxBars    = 400
	maxSeries  = 10
	maxHeatRow = 60
)

// Spec says what to draw. Columns are named without regard to case, and all may be left out.
type Spec struct {
	Kind Kind
	// Title is not drawn, since each form shows it above the chart.
	Title string
	// Language is that of its numbers and dates.
	Language string
	// Zone names the time zone in which times with a zone of their own are shown. By default it is UTC.
	Zone string
	// X is the column of labels, or of numbers for a scatter plot. By default it is the first.
	X string
	// Y are the columns of values, one series each. By default they are the other columns of
	// numbers. A pie and a histogram use the first alone.
	Y []string
	// Series is a column whose values split the first of Y into series, or into a heatmap's rows.
	// By default a table of three columns, the second of them text, is split by that one.
	Series string
	// Formats are the columns for which someone has chosen a format.
	Formats []table.Column
}

func (s Spec) locale() table.Locale {
	zone, _ := time.LoadLocation(s.Zone) // nil, for a name that is unknown, means UTC
	return table.Locale{Language: s.Language, Zone: zone}
}

// Render draws rows as a PNG image. See Layout.
func Render(spec Spec, columns []string, rows [][]any) ([]byte, error) {
	scene, err := Layout(spec, columns, rows, ScreenWidth)
	if err != nil {
		return nil, err
	}
	return scene.PNG()
}

// Layout makes the scene for rows, whose cells are nil, numbers or text. Rows with the same label are added up.
// The error says in words what is wrong with the data.
func Layout(spec Spec, columns []string, rows [][]any, width float64) (*Scene, error) {
	if !slices.Contains(Kinds, spec.Kind) {
		return nil, i18n.Errorf("%q is not a kind of chart; the kinds are %v", spec.Kind, Kinds)
	}
	t, err := newTable(spec, columns, rows)
	if err != nil {
		return nil, err
	}
	c := newCanvas(spec.Language, max(width, MinWidth))
	if err := c.draw(spec.Kind, t); err != nil {
		return nil, err
	}
	return &c.Scene, nil
}

var errNoValues = i18n.Errorf("there are no numbers to draw")

func seriesLimitOf(kind Kind) int {
	if kind == Heatmap {
		return maxHeatRow
	}
	return maxSeries
}

func (c *canvas) draw(kind Kind, t *dataset) error {
	switch kind {
	case Scatter:
		return c.scatter(t)
	case Histogram:
		return c.histogram(t)
	}
	g, err := t.grid(seriesLimitOf(kind))
	if err != nil {
		return err
	}
	switch kind {
	case Line:
		c.line(g)
		return nil
	case Pie:
		return c.pie(g)
	case Heatmap:
		return c.heatmap(g)
	default:
		return c.bars(g)
	}
}
