package pdf

import (
	"slices"
	"unicode"

	"github.com/samber/lo"

	"belfry/internal/font"
	"belfry/internal/i18n"
	"belfry/internal/markup"
)

// A table is set in the largest of these sizes in which it fits.
var tableSizes = []float64{9, 8.5, 8, 7.5}

// The lengths of a table's columns, in ems.
const (
	cellGap = 1.2
	// A column of prose is no narrower than proseWidth, and no word makes it wider than longWord.
	proseWidth = 9.0
	longWord   = 14.0
	// longNumber is the widest that a number makes its column. Two such columns fit a page.
	longNumber = 45.0
	// fullWidth is the most that a column asks for.
	fullWidth = 40.0
)

// demand is how wide a column must be so that no word or number breaks, and how wide so that no cell wraps.
type demand struct{ least, most float64 }

// table sets a table. One that is too wide goes on in further parts, each of which repeats its first column.
func (l *layout) table(b markup.Block, in column) []strip {
	if len(b.Rows) == 0 || len(b.Rows[0]) == 0 {
		return nil
	}
	demands := demandsOf(b)
	for _, size := range tableSizes {
		if leastOf(demands)*size <= in.width {
			return grid{b, lo.Range(len(demands)), size}.strips(demands, in)
		}
	}
	l.needsWidth = true
	if l.paper == portrait {
		return nil // it is set again on wider pages
	}
	const size = 8
	var strips []strip
	parts := partsOf(demands, in.width/size)
	for n, columns := range parts {
		if n > 0 {
			caption := l.document.Say(i18n.Say("Further columns, part %d of %d", n+1, len(parts)))
			strips = slices.Concat(strips, []strip{gap(cardGap)}, holding(aside.lines(caption, in)...))
		}
		strips = append(strips, grid{b, columns, size}.strips(demands, in)...)
	}
	return strips
}

func demandsOf(b markup.Block) []demand {
	demands := make([]demand, len(b.Rows[0]))
	for r, row := range b.Rows {
		for i, cell := range row[:min(len(row), len(demands))] {
			own := demandOf(styled(cell, cellPen(r, 1)), r > 0 && isFigure(markup.Visible(cell)))
			demands[i] = demand{max(demands[i].least, own.least), max(demands[i].most, own.most)}
		}
		if r > 0 {
			continue
		}
		// A heading may wrap between its words sooner than prose should.
		for i, cell := range row {
			demands[i].least = min(longestWord(words(styled(cell, cellPen(r, 1)))), longWord)
		}
	}
	return demands
}

func demandOf(runs []run, isFigure bool) demand {
	whole := 0.0
	for _, r := range runs {
		whole += r.width(r.text)
	}
	if isFigure {
		return demand{min(whole, longNumber), min(whole, longNumber)}
	}
	if whole <= proseWidth {
		return demand{whole, whole}
	}
	least := proseWidth
	for _, r := range runs {
		for _, piece := range unbroken.FindAllString(r.text, -1) {
			least = max(least, min(r.width(piece), longNumber))
		}
	}
	least = max(least, min(longestWord(words(runs)), longWord))
	return demand{least, max(least, min(whole, fullWidth))}
}

func longestWord(all []word) float64 {
	longest := 0.0
	for _, w := range all {
		longest = max(longest, w.letters.width)
	}
	return longest
}

// isFigure reports whether a cell is a number, an amount or a date: digits with no more than a few letters.
func isFigure(cell string) bool {
	digits, letters := 0, 0
	for _, r := range cell {
		if unicode.IsDigit(r) {
			digits++
		} else if unicode.IsLetter(r) {
			letters++
		}
	}
	return digits > 0 && letters <= 5
}

func leastOf(demands []demand) float64 {
	return lo.SumBy(demands, func(d demand) float64 { return d.least }) + cellGap*float64(len(demands)-1)
}

// partsOf deals the columns out to as few parts as fit a width, about equally. Each part begins with the first column.
func partsOf(demands []demand, width float64) [][]int {
	deal := func(most int) [][]int {
		var parts [][]int
		used := 0.0
		for i := 1; i < len(demands); i++ {
			used += cellGap + demands[i].least
			if i == 1 || used > width || len(parts[len(parts)-1]) > most {
				parts = append(parts, []int{0})
				used = demands[0].least + cellGap + demands[i].least
			}
			parts[len(parts)-1] = append(parts[len(parts)-1], i)
		}
		return parts
	}
	if len(demands) == 1 {
		return [][]int{{0}}
	}
	full := deal(len(demands))
	if even := deal((len(demands) - 2 + len(full)) / len(full)); len(even) == len(full) {
		return even
	}
	return full
}

func cellPen(row int, size float64) pen {
	if row == 0 {
		return pen{size: size, style: font.Bold, color: muted}
	}
	return pen{size: size, color: ink}
}

// grid is some columns of a table, in a size of type.
type grid struct {
	markup.Block
	columns []int
	size    float64
}

// places gives each column the width that it must have, and then what it wishes as far as the room goes. The gaps share the rest.
func (g grid) places(demands []demand, in column) []column {
	own := lo.Map(g.columns, func(at, _ int) demand { return demands[at] })
	spare := in.width/g.size - leastOf(own)
	wished := lo.SumBy(own, func(d demand) float64 { return d.most - d.least })
	granted := 0.0
	if wished > 0 {
		granted = min(max(spare/wished, 0), 1)
	}
	between := cellGap + (spare-granted*wished)/float64(max(1, len(own)-1))
	places := make([]column, len(own))
	left := in.left
	for i, d := range own {
		places[i] = column{left, g.size * (d.least + granted*(d.most-d.least))}
		left += places[i].width + g.size*between
	}
	return places
}

func (g grid) strips(demands []demand, in column) []strip {
	places := g.places(demands, in)
	header := holding(g.row(0, places, in)...)
	strips := slices.Clone(header)
	for r := 1; r < len(g.Rows); r++ {
		row := g.row(r, places, in)
		for i := range row {
			row[i].header = header[:min(len(header), maxHeaderLines)]
		}
		// No page ends after a table's first row, or before its last.
		row[len(row)-1].holds = r < len(g.Rows)-1 && (r == 1 || r == len(g.Rows)-2)
		strips = append(strips, row...)
	}
	strips[len(strips)-1].holds = false
	return strips
}

// maxHeaderLines is how much of a header is repeated, so that it leaves room for rows.
const maxHeaderLines = 8

// row has a strip for each line of a row, so that even a row that is taller than a page is printed whole.
func (g grid) row(r int, places []column, in column) []strip {
	cells := make([][]line, len(places))
	count := 1
	for i, at := range g.columns {
		cells[i] = wrap(styled(lo.NthOrEmpty(g.Rows[r], at), cellPen(r, g.size)), places[i].width)
		count = max(count, len(cells[i]))
	}
	padding := g.size * 0.36
	strips := make([]strip, count)
	for n := range strips {
		above := lo.Ternary(n == 0, padding, 0)
		isLast := n == count-1
		height := above + g.size*leading*0.9 + lo.Ternary(isLast, padding, 0)
		strips[n] = strip{height: height, draw: func(s *sheet, y float64) {
			for i, cell := range cells {
				if n < len(cell) {
					cell[n].draw(s, g.start(i, places[i], cell[n]), y+above+g.size)
				}
			}
			if isLast && (r == 0 || r < len(g.Rows)-1) {
				s.box(in.left, y+height-hairline/2, in.width, hairline, lo.Ternary(r == 0, headerRule, faint))
			}
		}}
	}
	return together(strips)
}

// start is where a line begins in the ith column.
func (g grid) start(i int, place column, l line) float64 {
	if lo.NthOrEmpty(g.Right, g.columns[i]) {
		return place.left + place.width - l.width
	}
	return place.left
}
