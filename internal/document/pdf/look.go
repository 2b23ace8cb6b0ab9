package pdf

import (
	"image/color"

	"belfry/internal/chart"
	"belfry/internal/document"
)

// paper is the size of a page. All lengths are in points, and y points down.
type paper struct{ width, height float64 }

var (
	portrait  = paper{595.28, 841.89}
	landscape = paper{841.89, 595.28}
)

const (
	margin       = 42.0
	bottomMargin = 54.0
	// cardGap parts one card from the next, and cardPadding its frame from its content.
	cardGap      = 12.0
	cardPadding  = 13.0
	cornerRadius = 7.0
	hairline     = 0.6
)

// The sizes of type. A line is leading times as high.
const (
	titleSize   = 21.0
	headingSize = 13.0
	cardSize    = 11.0
	textSize    = 10.0
	smallSize   = 8.5
	leading     = 1.5
)

func rgb(value uint32) color.RGBA {
	return color.RGBA{R: uint8(value >> 16), G: uint8(value >> 8), B: uint8(value), A: 0xff}
}

// The colours are those of the mail and the page.
var (
	ink        = chart.Ink.Color()
	muted      = chart.Muted.Color()
	accent     = rgb(0x3b5bdb)
	border     = rgb(0xd9dde5)
	faint      = chart.Grid.Color()
	headerRule = chart.Axis.Color()
	tint       = rgb(0xf4f5f8)
)

// tone is the colours of a notice.
type tone struct{ text, ground color.RGBA }

var tones = map[document.Tone]tone{
	document.Info:    {muted, tint},
	document.Warning: {rgb(0x7a4100), rgb(0xfff4e0)},
	document.Failure: {rgb(0xa61e1e), rgb(0xfdecec)},
}
