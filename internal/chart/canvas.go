package chart

import (
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"belfry/internal/font"
)

const (
	margin     = 4.0
	lineHeight = 19.0
	// gap is the least room between a text and what stands beside it.
	gap = 8.0
	// plotHeight is the height of a plot that does not grow with its rows.
	plotHeight = 208.0
	// widerFont allows for a page that shows an SVG's text in a wider font than the one measured here.
	widerFont = 1.12
)

// canvas is a scene while it is laid out from the top down. Left, top, right and bottom are the edges of the plot.
type canvas struct {
	Scene
	left, top, right, bottom float64
	language                 string
}

func newCanvas(language string, width float64) *canvas {
	return &canvas{Scene: Scene{Width: width}, language: language, left: margin, top: margin, right: width - margin}
}

// measure is the room that a text needs.
func measure(text string) float64 { return font.Width(text, font.Regular) * TextSize * widerFont }

func widest(texts []string) float64 {
	width := 0.0
	for _, text := range texts {
		width = max(width, measure(text))
	}
	return width
}

// oneLine makes one line of a text, and of its first part if it is very long.
func oneLine(text string) string {
	isBreak := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }
	return norm.NFC.String(strings.Join(strings.FieldsFunc(fmt.Sprintf("%.200s", text), isBreak), " "))
}

// fit makes a text one line of at most the given width.
func fit(text string, room float64) string {
	text = oneLine(text)
	runes := []rune(text)
	for keep := len(runes); keep > 0; {
		width := measure(text)
		if width <= room {
			break
		}
		keep = max(0, min(keep-1, int(float64(keep)*room/width)))
		// The end stays, since it often tells labels apart.
		text = string(runes[:keep-keep/3]) + "…" + string(runes[len(runes)-keep/3:])
	}
	return text
}

func fitAll(texts []string, room float64) []string {
	fitted := make([]string, len(texts))
	for i, text := range texts {
		fitted[i] = fit(text, room)
	}
	return fitted
}

// write adds a text with its middle at height y.
func (c *canvas) write(text string, x, y float64, align Align, role Role) {
	if text == "" {
		return
	}
	c.Texts = append(c.Texts, Text{Text: text, At: Point{X: x, Y: y}, Align: align, Role: role})
	c.reach(y + lineHeight/2)
}

// reach makes the scene tall enough for something that ends at y.
func (c *canvas) reach(y float64) { c.Height = max(c.Height, y+margin) }

func (c *canvas) add(shape Shape) { c.Shapes = append(c.Shapes, shape) }

// box is the shape between two opposite corners.
func box(x1, y1, x2, y2 float64, role Role) Shape {
	return Shape{Form: Box, Role: role, Points: []Point{{X: min(x1, x2), Y: min(y1, y2)}, {X: max(x1, x2), Y: max(y1, y2)}}}
}

func dot(at Point, diameter float64, role Role) Shape {
	return Shape{Form: Dot, Role: role, Points: []Point{at}, Size: diameter}
}

// startPlot gives the plot its height, below all that stands above it.
func (c *canvas) startPlot(height float64) {
	c.bottom = c.top + height
	c.reach(c.bottom)
}

// across is the x at a share of the plot's width, and up the y at a share of its height.
func (c *canvas) across(share float64) float64 { return c.left + share*(c.right-c.left) }

func (c *canvas) up(share float64) float64 { return c.bottom - share*(c.bottom-c.top) }

const (
	swatch    = 10.0
	legendGap = 14.0
)

// head writes the name of the values above the plot, and a legend if there are several series. They share a line if they can.
func (c *canvas) head(name string, series []string) {
	name = fit(name, c.right-c.left)
	c.write(name, c.left, c.top+lineHeight/2, AlignLeft, Muted)
	if len(series) < 2 {
		if name != "" {
			c.top += lineHeight + gap/2
		}
		return
	}
	series = fitAll(series, 260)
	needed := -legendGap
	for _, entry := range series {
		needed += legendWidth(entry) + legendGap
	}
	x := c.left
	if name != "" && measure(name)+2*legendGap+needed <= c.right-c.left {
		x = c.right - needed
	} else if name != "" {
		c.top += lineHeight + 2
	}
	c.legend(series, x)
	c.top += lineHeight + gap/2
}

func legendWidth(entry string) float64 { return swatch + gap*0.75 + measure(entry) }

func (c *canvas) legend(series []string, x float64) {
	for n, entry := range series {
		if x+legendWidth(entry) > c.right+0.5 {
			x = c.left
			c.top += lineHeight + 2
		}
		y := c.top + lineHeight/2
		c.add(dot(Point{X: x + swatch/2, Y: y}, swatch, seriesRole(n)))
		c.write(entry, x+swatch+gap*0.75, y, AlignLeft, Ink)
		x += legendWidth(entry) + legendGap
	}
}

// foot writes the name of the horizontal axis below all else.
func (c *canvas) foot(name string) {
	c.write(fit(name, c.right-c.left), c.across(0.5), c.Height+lineHeight/2, AlignCenter, Muted)
}
