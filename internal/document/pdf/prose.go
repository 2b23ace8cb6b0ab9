package pdf

import (
	"image/color"

	"belfry/internal/font"
	"belfry/internal/markup"
)

// column is the part of the page's width that something may take.
type column struct{ left, width float64 }

func (c column) inset(left, right float64) column {
	return column{c.left + left, c.width - left - right}
}

const (
	listIndent = 16.0
	maxDepth   = 8
	// maxMeasure is the longest that a line of prose gets. A longer one is hard to follow.
	maxMeasure = 580.0
)

// baselineIn is how far below the top of its line a text stands.
func baselineIn(size float64) float64 { return size * (leading + font.CapHeight) / 2 }

// paragraph sets runs in lines for a size of type. Neither its first nor its last line stands alone on a page.
func paragraph(runs []run, size float64, in column) []strip {
	lines := wrap(runs, in.width)
	fromRight := len(runs) > 0 && font.IsRightToLeft(runs[0].text) && len(lines) > 1
	strips := make([]strip, len(lines))
	for i, l := range lines {
		x := in.left
		if fromRight {
			x += in.width - l.width
		}
		strips[i] = strip{
			height: size * leading,
			draw:   func(s *sheet, y float64) { l.draw(s, x, y+baselineIn(size)) },
			holds:  len(lines) > 1 && (i == 0 || i == len(lines)-2),
		}
	}
	return strips
}

// lines sets a plain text.
func (p pen) lines(text string, in column) []strip { return paragraph(plain(text, p), p.size, in) }

// backed paints a band of colour behind strips, gaps included.
func backed(strips []strip, band column, fill color.RGBA) []strip {
	for i, inner := range strips {
		strips[i].draw = func(s *sheet, y float64) {
			// Reaching into the next strip leaves no seam between the two.
			s.box(band.left, y, band.width, inner.height+0.4, fill)
			stack(s, []strip{inner}, y)
		}
	}
	return strips
}

// grounded sets strips on a field of colour with round corners.
func grounded(strips []strip, in column, fill color.RGBA) []strip {
	if len(strips) == 0 {
		return nil
	}
	// Each end is one half of a round box. The line beside it is drawn later, and covers the other half.
	const radius = 6.0
	roundEnd := func(s *sheet, top float64) {
		s.fill(font.RoundedBox(font.Point{X: in.left, Y: top}, font.Point{X: in.left + in.width, Y: top + 2*radius}, radius), fill)
	}
	strips = backed(strips, in, fill)
	last := strips[len(strips)-1]
	strips[len(strips)-1] = strip{height: last.height + radius, draw: func(s *sheet, y float64) {
		roundEnd(s, y+last.height-radius)
		last.draw(s, y)
	}}
	return append(holding(strip{height: radius, draw: roundEnd}), strips...)
}

// prose sets the blocks of a Markdown text.
func (l *layout) prose(blocks []markup.Block, in column) []strip {
	var strips []strip
	for i, b := range blocks {
		if i > 0 {
			before := []strip{gap(gapBefore(b))}
			before[0].holds = blocks[i-1].Kind == markup.Heading
			if b.Quote && blocks[i-1].Quote {
				before = quoted(before, in)
			}
			strips = append(strips, before...)
		}
		if b.Quote {
			strips = append(strips, quoted(l.proseBlock(b, in.inset(12, 0)), in)...)
			continue
		}
		strips = append(strips, l.proseBlock(b, in)...)
	}
	return strips
}

func gapBefore(b markup.Block) float64 {
	switch {
	case b.Kind == markup.Heading:
		return 12
	case b.Tight:
		return 2
	}
	return 7
}

func quoted(strips []strip, in column) []strip { return backed(strips, column{in.left, 2.2}, border) }

func (l *layout) proseBlock(b markup.Block, in column) []strip {
	in = in.inset(listIndent*float64(min(b.Depth, maxDepth)), 0)
	body := pen{size: textSize, color: ink}
	if b.Quote {
		body.color = muted
	}
	var strips []strip
	switch b.Kind {
	case markup.Heading:
		strips = holding(paragraph(styled(b.Spans, pen{size: cardSize + 0.5, style: font.Bold, color: ink}), cardSize+0.5, in)...)
	case markup.Code:
		code := pen{size: smallSize, style: font.Mono, color: ink}
		strips = grounded(code.lines(markup.Visible(b.Spans), in.inset(9, 9)), in, tint)
	case markup.Table:
		strips = l.table(b, in)
	case markup.Rule:
		strips = []strip{{height: 6, draw: func(s *sheet, y float64) { s.box(in.left, y+3, in.width, hairline, border) }}}
	default:
		strips = paragraph(styled(b.Spans, body), textSize, column{in.left, min(in.width, maxMeasure)})
	}
	if b.Marker == "" {
		return strips
	}
	return marked(strips, b.Marker, in.left)
}

// marked puts a list item's bullet or number before its first strip.
func marked(strips []strip, marker string, left float64) []strip {
	if len(strips) == 0 {
		strips = []strip{gap(textSize * leading)}
	}
	first := strips[0]
	p := pen{size: textSize, color: muted}
	strips[0].draw = func(s *sheet, y float64) {
		s.text(marker, p, left-5-p.width(marker), y+baselineIn(textSize))
		stack(s, []strip{first}, y)
	}
	return strips
}
