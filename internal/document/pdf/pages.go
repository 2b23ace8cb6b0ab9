package pdf

import "belfry/internal/font"

// strip is a piece of a card that stays on one page, such as a line of text or a chart.
type strip struct {
	height float64
	// draw paints it with its top at y. A strip without one is a gap, which no page begins with.
	draw func(s *sheet, y float64)
	// holds says that the next strip belongs on the same page.
	holds bool
	// header is drawn first if this strip begins a page.
	header []strip
}

func gap(height float64) strip { return strip{height: height} }

// holding ties strips to each other, and to the one after them.
func holding(strips ...strip) []strip {
	for i := range strips {
		strips[i].holds = true
	}
	return strips
}

// together ties strips to each other.
func together(strips []strip) []strip {
	holding(strips[:max(0, len(strips)-1)]...)
	return strips
}

func heightOf(strips []strip) float64 {
	height := 0.0
	for _, s := range strips {
		height += s.height
	}
	return height
}

// stack draws strips one below another, and returns where they end.
func stack(s *sheet, strips []strip, y float64) float64 {
	for _, one := range strips {
		if one.draw != nil {
			one.draw(s, y)
		}
		y += one.height
	}
	return y
}

// card is the strips of one block.
type card struct {
	strips []strip
	framed bool
}

func (c card) padding() float64 {
	if c.framed {
		return cardPadding - 3 // a line brings some room of its own
	}
	return 0
}

// opening is the height of what must follow a heading on its page: the first strips of the cards, as far as they hold.
func opening(cards []card, from int) float64 {
	height := 0.0
	for _, c := range cards {
		height += 2 * c.padding()
		for _, s := range c.strips[from:] {
			height += s.height
			if !s.holds {
				return height
			}
		}
		height += cardGap
		from = 0
	}
	return height
}

// dealer puts strips on pages from the top down.
type dealer struct {
	file *file
	page *sheet
	y    float64
}

func (d *dealer) turn() {
	d.page = d.file.addSheet()
	d.y = margin
}

func (p paper) room() float64 { return p.height - margin - bottomMargin }

// lacks reports whether a height needs the next page.
func (d *dealer) lacks(height float64) bool {
	return d.y > margin && d.y+height > d.file.paper.height-bottomMargin
}

func deal(f *file, cards []card) {
	d := dealer{file: f}
	d.turn()
	for i := range cards {
		d.card(cards[i:])
	}
}

// card places the first of some cards. Its frame is closed on each page that it reaches.
func (d *dealer) card(cards []card) {
	c := cards[0]
	// Strips that would not fit together even on a new page are parted wherever the page ends.
	needed := func(i int) float64 {
		alone := c.strips[i].height + 2*c.padding()
		if i > 0 && c.strips[i-1].holds {
			return alone
		}
		if height := opening(cards, i); height+heightOf(c.strips[i].header) <= d.file.paper.room() {
			return height
		}
		return alone
	}
	if d.lacks(needed(0)) {
		d.turn()
	}
	top := d.y
	d.y += c.padding()
	for i, s := range c.strips {
		if i > 0 && s.draw != nil && d.lacks(needed(i)-c.padding()) {
			d.frame(c, top)
			d.turn()
			top = d.y
			d.y = stack(d.page, s.header, d.y+c.padding())
		}
		d.y = stack(d.page, c.strips[i:i+1], d.y)
	}
	d.frame(c, top)
	d.y += c.padding() + cardGap
}

func (d *dealer) frame(c card, top float64) {
	if c.framed {
		d.page.frame(margin, top, d.file.paper.width-2*margin, d.y+c.padding()-top)
	}
}

// footer writes the title and the page's number below a page.
func footer(s *sheet, title, number string) {
	size := s.file.paper
	small := pen{size: smallSize - 0.5, color: muted}
	baseline := size.height - bottomMargin/2
	if lines := wrap(plain(title, small), size.width-2*margin-80); len(lines) > 0 {
		lines[0].draw(s, margin, baseline)
	}
	s.text(number, small, size.width-margin-small.size*font.Width(number, font.Regular), baseline)
}
