package pdf

import (
	"fmt"
	"image"
	"image/color"
	"math"
	"strconv"

	"belfry/internal/font"
)

// sheet is one page, as the operators that paint it.
type sheet struct {
	file    *file
	content []byte
	links   []link
}

// link is a box on a page that leads to an address.
type link struct {
	left, top, right, bottom float64
	url                      string
}

// op appends an operator after its operands.
func (s *sheet) op(name string, operands ...float64) {
	for _, v := range operands {
		s.content = append(appendNumber(s.content, v), ' ')
	}
	s.content = append(append(s.content, name...), '\n')
}

// appendNumber writes a number to three decimals. It is much faster than writing a float.
func appendNumber(to []byte, v float64) []byte {
	thousandths := int64(math.Round(v * 1000))
	if thousandths < 0 {
		to = append(to, '-')
		thousandths = -thousandths
	}
	to = strconv.AppendInt(to, thousandths/1000, 10)
	fraction := thousandths % 1000
	if fraction != 0 {
		to = append(to, '.')
	}
	for ; fraction != 0; fraction = fraction % 100 * 10 {
		to = append(to, byte('0'+fraction/100))
	}
	return to
}

func (s *sheet) color(operator string, c color.RGBA) {
	s.op(operator, float64(c.R)/255, float64(c.G)/255, float64(c.B)/255)
}

// transformed paints with a matrix applied.
func (s *sheet) transformed(matrix [6]float64, paint func()) {
	s.op("q")
	s.op("cm", matrix[:]...)
	paint()
	s.op("Q")
}

// opacity sets how much what follows covers, from 0 to 1.
func (s *sheet) opacity(share float64) {
	percent := int(math.Round(share * 100))
	s.file.opacities[percent] = true
	s.op(fmt.Sprintf("/O%d gs", percent))
}

func (s *sheet) box(x, y, width, height float64, c color.RGBA) {
	s.color("rg", c)
	s.op("re f", x, y, width, height)
}

// MoveTo, LineTo and CurveTo make a sheet a font.Pen.
func (s *sheet) MoveTo(to font.Point) { s.op("m", to.X, to.Y) }

func (s *sheet) LineTo(to font.Point) { s.op("l", to.X, to.Y) }

func (s *sheet) CurveTo(first, second, to font.Point) {
	s.op("c", first.X, first.Y, second.X, second.Y, to.X, to.Y)
}

func (s *sheet) fill(outline font.Outline, c color.RGBA) {
	s.color("rg", c)
	outline.Trace(s)
	s.op("f")
}

// stroke draws a line along an outline, and leaves it open.
func (s *sheet) stroke(outline font.Outline, width float64, c color.RGBA) {
	s.color("RG", c)
	s.op("w", width)
	outline.Trace(s)
	s.op("S")
}

// frame draws the edge of a card.
func (s *sheet) frame(x, y, width, height float64) {
	s.stroke(font.RoundedBox(font.Point{X: x, Y: y}, font.Point{X: x + width, Y: y + height}, cornerRadius), hairline, border)
}

func (s *sheet) picture(picture image.Image, x, y, width, height float64) {
	s.file.pictures = append(s.file.pictures, picture)
	s.transformed([6]float64{width, 0, 0, -height, x, y + height}, func() { s.op(fmt.Sprintf("/P%d Do", len(s.file.pictures)-1)) })
}

// text writes a text that begins at x, and returns its width.
func (s *sheet) text(text string, p pen, x, baseline float64) float64 {
	shaped := font.Shape(text, p.style)
	width := shaped.Width * p.size
	s.color("rg", p.color)
	s.op("BT /F")
	s.op("Tf", p.size)
	s.op("Tm", 1, 0, 0, -1, x, baseline)
	s.glyphs(shaped.Glyphs, p.size)
	s.op("ET")
	// A status mark is a blank in the text, so that it can be found and copied, and is painted in its colours here.
	for _, placed := range shaped.Glyphs {
		for _, layer := range placed.Layers {
			s.transformed([6]float64{p.size, 0, 0, -p.size, x + placed.X*p.size, baseline}, func() { s.fill(layer.Outline, layer.Color) })
		}
	}
	if p.struck {
		s.box(x, baseline-0.3*p.size, width, hairline, p.color)
	}
	if p.url != "" {
		s.box(x, baseline+0.14*p.size, width, hairline*0.7, p.color)
		s.links = append(s.links, link{x, baseline - p.size, x + width, baseline + 0.3*p.size, p.url})
	}
	return width
}

// glyphs shows glyphs at their places. A viewer moves on by each glyph's own width, so only what differs from that is written.
func (s *sheet) glyphs(all []font.Placed, size float64) {
	const digits = "0123456789abcdef"
	at, rise := 0, 0.0
	s.content = append(s.content, "[<"...)
	for _, placed := range all {
		if placed.Y != rise {
			rise = placed.Y
			s.op(">]TJ")
			s.op("Ts [<", rise*size)
		}
		if shift := units(placed.X) - at; shift > 8 || shift < -8 {
			s.content = fmt.Appendf(s.content, ">%d<", -shift)
			at += shift
		}
		code := s.file.typeface.code(placed)
		s.content = append(s.content, digits[code>>12], digits[code>>8&15], digits[code>>4&15], digits[code&15])
		at += units(placed.Advance)
	}
	s.op(">]TJ")
	if rise != 0 {
		s.op("Ts", 0)
	}
}
