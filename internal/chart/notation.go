package chart

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"belfry/internal/table"
)

// notation is how the numbers of an axis or a series are written.
type notation struct {
	table.Format
	// chosen says that someone has set the format, so that its decimals are wanted.
	chosen bool
}

// shown is a value as the number that is written, which for a share in percent is a hundred times as large.
func (n notation) shown(v float64) float64 {
	if n.Percent {
		return v * 100
	}
	return v
}

// exact writes a value as a table would.
func (n notation) exact(v float64) string {
	text, ok := n.Write(v)
	if !ok {
		return n.rounded(v) // a sum can be too large for a table
	}
	return text
}

// plain writes a shown number with so many decimals. All amounts have separators from 1,000 on, so that they look alike.
func (n notation) plain(shown float64, decimals int) string {
	text := strconv.FormatFloat(shown, 'f', decimals, 64)
	if !n.Ungrouped {
		text = table.Grouped(text, ",")
	}
	return table.Localised(n.Language, text)
}

func (n notation) scientific(shown float64, digits int) string {
	return table.Localised(n.Language, strconv.FormatFloat(shown, 'g', digits, 64))
}

func (n notation) suffix() string {
	if n.Percent {
		return "%"
	}
	return ""
}

// unit is a word for a large amount.
type unit struct {
	size float64
	word string
}

// unitOf returns the largest unit of the language that is no larger than a size. Korean counts in ten thousands.
func (n notation) unitOf(size float64) unit {
	units := []unit{{1e12, "T"}, {1e9, "B"}, {1e6, "M"}, {1e3, "K"}}
	switch n.Language {
	case "de":
		units = []unit{{1e12, " Bio."}, {1e9, " Mrd."}, {1e6, " Mio."}, {1e3, " Tsd."}}
	case "ko":
		units = []unit{{1e12, "조"}, {1e8, "억"}, {1e4, "만"}}
	}
	for _, u := range units {
		if size >= u.size && !n.Ungrouped {
			return u
		}
	}
	return unit{size: 1}
}

// ticks writes the ticks of an axis in one unit, with the digits that tell each from its neighbours.
func (n notation) ticks(s scale) []string {
	step := n.shown(s.step) * (1 + 1e-9)
	in := unit{size: 1}
	if step >= 1e6 {
		in = n.unitOf(step)
	}
	decimals := max(0, int(math.Ceil(-math.Log10(step/in.size))))
	labels := make([]string, s.steps+1)
	for i := range labels {
		v := n.shown(s.tick(i))
		switch {
		case s.isZero(i):
			labels[i] = "0"
		case step >= 1e15 || step < 1e-6:
			labels[i] = n.scientific(v, 14)
		default:
			labels[i] = n.plain(v/in.size, decimals) + in.word
		}
		labels[i] += n.suffix()
	}
	return labels
}

// rounded writes a value without the decimals of a large amount, and millions in their unit.
func (n notation) rounded(v float64) string {
	v = table.Settled(v)
	size := math.Abs(n.shown(v))
	if size < 100 || size >= 1e6 {
		return n.compact(v)
	}
	return n.plain(n.shown(v), 0) + n.suffix()
}

// compact writes the first three digits of a value.
func (n notation) compact(v float64) string { return n.leading(v, 3) }

// terse writes the first two, or all before the point.
func (n notation) terse(v float64) string { return n.leading(v, 2) }

func (n notation) leading(v float64, digits int) string {
	v = n.shown(table.Settled(v))
	size := math.Abs(v)
	if size == 0 {
		return "0" + n.suffix()
	}
	if size >= 1e15 || size < 1e-6 {
		return n.scientific(v, digits) + n.suffix()
	}
	in := n.unitOf(size)
	v /= in.size
	decimals := max(0, digits-1-int(math.Floor(math.Log10(math.Abs(v)))))
	for decimals > 0 && strings.HasSuffix(strconv.FormatFloat(v, 'f', decimals, 64), "0") {
		decimals--
	}
	return n.plain(v, decimals) + in.word + n.suffix()
}

// figures writes each value of a grid in the most exact way in which all fit a width. It returns nil if there is none.
func (g *grid) figures(room float64) [][]string {
	ways := []func(notation, float64) string{notation.exact, notation.rounded, notation.compact, notation.terse}
	if slices.ContainsFunc(g.notations, func(n notation) bool { return !n.chosen && n.Decimals > 2 }) {
		ways = ways[1:]
	}
	for _, write := range ways {
		if figures := g.figuresBy(write, room); figures != nil {
			return figures
		}
	}
	return nil
}

func (g *grid) figuresBy(write func(notation, float64) string, room float64) [][]string {
	figures := make([][]string, len(g.values))
	for n, values := range g.values {
		figures[n] = make([]string, len(values))
		for i, v := range values {
			if math.IsNaN(v) {
				continue
			}
			figures[n][i] = write(g.notations[n], v)
			if measure(figures[n][i]) > room {
				return nil
			}
		}
	}
	return figures
}
