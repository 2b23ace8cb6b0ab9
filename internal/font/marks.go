package font

import (
	"image/color"
	"slices"
)

var (
	red    = color.RGBA{0xd9, 0x36, 0x36, 0xff}
	orange = color.RGBA{0xee, 0x82, 0x1e, 0xff}
	yellow = color.RGBA{0xf2, 0xbd, 0x24, 0xff}
	green  = color.RGBA{0x24, 0x9e, 0x5a, 0xff}
	blue   = color.RGBA{0x2f, 0x7b, 0xd9, 0xff}
	purple = color.RGBA{0x8a, 0x57, 0xd0, 0xff}
	brown  = color.RGBA{0x8f, 0x5d, 0x38, 0xff}
	black  = color.RGBA{0x22, 0x22, 0x2e, 0xff}
	silver = color.RGBA{0xdc, 0xdc, 0xe5, 0xff}
	white  = color.RGBA{0xff, 0xff, 0xff, 0xff}
)

const markAdvance = 1.1

var (
	markCenter = Point{markAdvance / 2, CapHeight / 2}
	disc       = Circle(markCenter, 0.43)
	square     = RoundedBox(Point{0.11, -0.085}, Point{0.99, 0.795}, 0.16)
	triangle   = Polygon(Point{0.05, -0.08}, Point{1.05, -0.08}, Point{0.55, 0.84})
	// box stands for a letter that no font has. Its inner contour runs the other way, and so is a hole.
	box = &Glyph{Advance: 0.7, Outline: slices.Concat(
		Polygon(Point{0.1, 0}, Point{0.6, 0}, Point{0.6, 0.71}, Point{0.1, 0.71}),
		Polygon(Point{0.15, 0.05}, Point{0.15, 0.66}, Point{0.55, 0.66}, Point{0.55, 0.05}),
	)}
)

// mark is how an emoji is drawn: a shape in a colour, with a sign on it. With no shape, the sign has the colour.
type mark struct {
	color color.RGBA
	shape Outline
	sign  rune
}

// marks are the emoji that reports use for a status. Their colour is their meaning, which a font's outline would lose.
var marks = map[rune]mark{
	'🔴': {red, disc, 0}, '🟠': {orange, disc, 0}, '🟡': {yellow, disc, 0}, '🟢': {green, disc, 0}, '🔵': {blue, disc, 0},
	'🟣': {purple, disc, 0}, '🟤': {brown, disc, 0}, '⚫': {black, disc, 0}, '⚪': {silver, disc, 0},
	'🟥': {red, square, 0}, '🟧': {orange, square, 0}, '🟨': {yellow, square, 0}, '🟩': {green, square, 0}, '🟦': {blue, square, 0},
	'🟪': {purple, square, 0}, '🟫': {brown, square, 0}, '⬛': {black, square, 0}, '⬜': {silver, square, 0},
	'✅': {green, square, '✔'}, '❎': {green, square, '✖'}, '❌': {red, nil, '✖'}, '⚠': {yellow, triangle, '!'},
	'⛔': {red, disc, '▬'}, '🚫': {red, nil, '⊘'}, '🛑': {red, disc, '■'}, '🚨': {red, disc, '!'}, '⭕': {red, nil, '○'},
	'❗': {red, nil, '!'}, '❓': {red, nil, '?'}, 'ℹ': {blue, square, 'i'}, '⭐': {yellow, nil, '★'},
	'🔺': {red, nil, '▲'}, '🔻': {red, nil, '▼'}, '🔼': {blue, square, '▲'}, '🔽': {blue, square, '▼'},
	'🔶': {orange, nil, '◆'}, '🔸': {orange, nil, '◆'}, '🔷': {blue, nil, '◆'}, '🔹': {blue, nil, '◆'},
	'📈': {green, square, '↗'}, '📉': {red, square, '↘'}, '➕': {black, nil, '✚'}, '➖': {black, nil, '▬'},
}

// markOf draws a status mark, or returns nil if the character is none.
func markOf(r rune) *Glyph {
	m, ok := marks[r]
	if !ok {
		return nil
	}
	glyph := &Glyph{Advance: markAdvance}
	switch {
	case m.shape == nil:
		glyph.Layers = []Layer{{m.color, sign(m.sign, markCenter, 0.78)}}
	case m.sign == 0:
		glyph.Layers = []Layer{{m.color, m.shape}}
	case m.color == yellow:
		// White does not show on yellow, and a triangle is widest at its foot.
		glyph.Layers = []Layer{{m.color, m.shape}, {black, sign(m.sign, Point{markCenter.X, 0.27}, 0.5)}}
	default:
		glyph.Layers = []Layer{{m.color, m.shape}, {white, sign(m.sign, markCenter, 0.54)}}
	}
	return glyph
}

// sign is a character's outline, scaled to a size around a centre.
func sign(r rune, center Point, size float64) Outline {
	id, _ := signs().NominalGlyph(r) // a test checks that the font has each
	outline := signs().glyph(id, Bold).Outline
	low, high := outline.Bounds()
	scale := size / max(high.X-low.X, high.Y-low.Y)
	return outline.moved(func(p Point) Point {
		return Point{center.X + scale*(p.X-(low.X+high.X)/2), center.Y + scale*(p.Y-(low.Y+high.Y)/2)}
	})
}
