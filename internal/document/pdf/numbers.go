package pdf

import (
	"slices"

	"belfry/internal/document"
	"belfry/internal/font"
)

const (
	// A key number has numberSize, or less if it needs the room. Below leastNumberSize, fewer share a row.
	numberSize      = 23.0
	leastNumberSize = 16.0
	leastTileWidth  = 115.0
	// unitShare is the size of a unit against that of its number.
	unitShare = 0.55
)

// numbers sets key numbers as tiles, in rows that are filled evenly. All values have one size.
func (l *layout) numbers(numbers []document.Number) []strip {
	if len(numbers) == 0 {
		return nil
	}
	in := l.page()
	longest := 0.0
	for _, n := range numbers {
		longest = max(longest, l.amount(n, 1).width)
	}
	tileWidth := max(leastTileWidth, longest*leastNumberSize+2*cardPadding)
	most := max(1, int((in.width+cardGap)/(tileWidth+cardGap)))
	rows := (len(numbers) + most - 1) / most
	across := (len(numbers) + rows - 1) / rows
	size := min(numberSize, (share(in, 0, across).width-2*cardPadding)/longest)

	var strips []strip
	for row := range slices.Chunk(numbers, across) {
		if len(strips) > 0 {
			strips = append(strips, gap(cardGap))
		}
		strips = append(strips, l.tiles(row, across, size))
	}
	return strips
}

// share is one of so many equal columns, with the gap of cards between them.
func share(of column, i, count int) column {
	width := (of.width - cardGap*float64(count-1)) / float64(count)
	return column{of.left + float64(i)*(width+cardGap), width}
}

// amount is a number's value with its unit. It is one line, whatever its width.
func (l *layout) amount(n document.Number, size float64) line {
	var amount line
	small := pen{size: size * unitShare, color: muted}
	if n.Value == "" {
		amount.add(run{n.Amount(l.document.Language), small})
		return amount
	}
	amount.add(run{n.Value, pen{size: size, style: font.Bold, color: ink}})
	if n.Unit != "" {
		amount.add(run{" " + n.Unit, small})
	}
	return amount
}

// tiles sets one row. Its values stand on one line, also where a label is longer than the others.
func (l *layout) tiles(row []document.Number, across int, size float64) strip {
	labels := make([][]strip, len(row))
	labelHeight := 0.0
	for i, n := range row {
		labels[i] = pen{size: smallSize + 0.5, color: muted}.lines(n.Label, share(l.page(), i, across).inset(cardPadding, cardPadding))
		labelHeight = max(labelHeight, heightOf(labels[i]))
	}
	contents := make([][]strip, len(row))
	for i, n := range row {
		in := share(l.page(), i, across).inset(cardPadding, cardPadding)
		amount := l.amount(n, size)
		value := strip{height: size * 1.3, draw: func(s *sheet, y float64) { amount.draw(s, in.left, y+size) }}
		comparison := aside.lines(n.Comparison(l.document.Language), in)
		contents[i] = slices.Concat(labels[i], []strip{gap(labelHeight - heightOf(labels[i])), value}, comparison)
	}
	return l.sideBySide(contents, across)
}

// sideBySide frames each content in its share of the page. The frames are equally tall.
func (l *layout) sideBySide(contents [][]strip, across int) strip {
	padding := card{framed: true}.padding()
	height := 0.0
	for _, content := range contents {
		height = max(height, heightOf(content)+2*padding)
	}
	return strip{height: height, draw: func(s *sheet, y float64) {
		for i, content := range contents {
			in := share(l.page(), i, across)
			s.frame(in.left, y, in.width, height)
			stack(s, content, y+padding)
		}
	}}
}
