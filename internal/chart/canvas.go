package chart

import (
	"bytes"
	"compress/gzip"
	_ "embed" // for the font
	"fmt"
	"io"
	"math"
	"strings"
	"sync"
	"unicode"

	"github.com/go-analyze/charts"
	"golang.org/x/text/unicode/norm"

	"belfry/internal/table"
)

// The image's size in pixels. The text is large, so that it can be read at a third of that, on a phone.
const (
	width  = 960
	height = 600
	margin = 24
)

const (
	titleSize = 24
	textSize  = 19
	// lineHeight is the room that a line of textSize takes, and capHeight that of its digits.
	lineHeight = 34
	capHeight  = 18
)

var (
	ink       = charts.ColorFromHex("#212529")
	muted     = charts.ColorFromHex("#565e66")
	gridColor = charts.ColorFromHex("#e6e9ec")
	axisColor = charts.ColorFromHex("#8a939b")
	palette   = [maxSeries]charts.Color{
		charts.ColorFromHex("#3b6fd4"), charts.ColorFromHex("#f08c00"), charts.ColorFromHex("#12a38a"),
		charts.ColorFromHex("#d6336c"), charts.ColorFromHex("#7950f2"), charts.ColorFromHex("#74b816"),
		charts.ColorFromHex("#3bc9db"), charts.ColorFromHex("#a0632a"), charts.ColorFromHex("#f7a8d0"),
		charts.ColorFromHex("#868e96"),
	}
)

//go:embed font/NotoSansKR-Regular.ttf.gz
var packedFont []byte

// Font is a TrueType font with Latin letters and Hangul. It is unpacked when it is first needed.
var Font = sync.OnceValues(func() ([]byte, error) {
	r, err := gzip.NewReader(bytes.NewReader(packedFont))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(r)
})

// installFont makes it the library's default.
var installFont = sync.OnceValue(func() error {
	font, err := Font()
	if err != nil {
		return err
	}
	if err := charts.InstallFont("notosanskr", font); err != nil {
		return err
	}
	return charts.SetDefaultFont("notosanskr")
})

// canvas is an image and the part of it that is still free. Titles, legends and axes each take
// from that part, and what is left is the plot. The library paints; the axes are our own, since its
// charts have no numeric x axis, no histogram and no colour scale.
type canvas struct {
	*charts.Painter
	left, top, right, bottom int
	language                 string
}

func newCanvas(title, language string) (*canvas, error) {
	if err := installFont(); err != nil {
		return nil, fmt.Errorf("load the chart font: %w", err)
	}
	c := &canvas{
		Painter:  charts.NewPainter(charts.PainterOptions{Width: width, Height: height}),
		language: language,
		left:     margin, top: margin, right: width - margin, bottom: height - margin,
	}
	c.rect(0, 0, width, height, charts.ColorWhite)
	if title != "" {
		c.Text(c.fit(title, titleSize, c.right-c.left), c.left, c.top+titleSize, 0, style(titleSize, ink))
		c.top += 2 * lineHeight
	}
	return c, nil
}

func style(size float64, color charts.Color) charts.FontStyle {
	return charts.FontStyle{FontSize: size, FontColor: color}
}

func (c *canvas) number(english string) string { return table.Localised(c.language, english) }

func (c *canvas) measure(text string, size float64) int {
	return c.MeasureText(text, 0, style(size, ink)).Width()
}

// fit makes text one line of at most the given width. Composing it turns Hangul and umlauts
// that are stored as parts into the characters that the font has.
func (c *canvas) fit(text string, size float64, room int) string {
	words := strings.FieldsFunc(fmt.Sprintf("%.200s", text), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	text = norm.NFC.String(strings.Join(words, " "))
	runes := []rune(text)
	for keep := len(runes); keep > 1; {
		w := c.measure(text, size)
		if w <= room {
			break
		}
		keep = max(1, min(keep-1, keep*room/w))
		// The end stays, since it often tells labels apart.
		text = string(runes[:keep-keep/3]) + "…" + string(runes[len(runes)-keep/3:])
	}
	return text
}

// Where a text stands against its x.
const (
	alignLeft   = 0.0
	alignCenter = 0.5
	alignRight  = 1.0
)

// write draws text with its middle at height y.
func (c *canvas) write(text string, x, y int, align float64, color charts.Color) {
	c.Text(text, x-int(align*float64(c.measure(text, textSize))), y+capHeight/2, 0, style(textSize, color))
}

func (c *canvas) rect(x1, y1, x2, y2 int, color charts.Color) {
	c.FilledRect(x1, y1, x2, y2, color, charts.ColorTransparent, 0)
}

// across is the x at a share of the plot's width, and up the y at a share of its height.
func (c *canvas) across(share float64) int {
	return c.left + int(math.Round(share*float64(c.right-c.left)))
}

func (c *canvas) up(share float64) int {
	return c.bottom - int(math.Round(share*float64(c.bottom-c.top)))
}

// legend names the series in rows above the plot, when there are several.
func (c *canvas) legend(series []string) {
	if len(series) < 2 {
		return
	}
	const swatch, gap = 16, 28
	x := c.left
	for i, name := range series {
		name = c.fit(name, textSize, 300)
		w := swatch + 8 + c.measure(name, textSize)
		if x+w > c.right {
			x, c.top = c.left, c.top+lineHeight
		}
		c.rect(x, c.top, x+swatch, c.top+swatch, palette[i])
		c.write(name, x+swatch+8, c.top+swatch/2, alignLeft, ink)
		x += w + gap
	}
	c.top += lineHeight + 10
}

// axisNames writes the value axis's name above the plot and the other's below it.
func (c *canvas) axisNames(x, y string) {
	if y != "" {
		c.write(c.fit(y, textSize, width/2), c.left, c.top+capHeight/2, alignLeft, muted)
		c.top += lineHeight
	}
	c.top += capHeight
	if x != "" {
		c.write(c.fit(x, textSize, width/2), (c.left+c.right)/2+margin, c.bottom, alignCenter, muted)
		c.bottom -= lineHeight
	}
}
