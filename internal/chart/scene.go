package chart

import (
	"image/color"

	"belfry/internal/font"
)

// A scene's lengths are pixels, and its y points down.
const (
	// ScreenWidth is that of a PNG and an SVG. No scene is narrower than MinWidth.
	ScreenWidth = 600.0
	MinWidth    = 560.0
	// TextSize is that of all text, which matches a page's and can still be read at half the size, on a phone.
	TextSize = 14.5
)

// Scene is a chart that has been laid out. The PNG, the SVG and the PDF each paint it: first its shapes, then its texts.
type Scene struct {
	Width, Height float64
	Shapes        []Shape
	Texts         []Text
}

// Point is a place in a scene.
type Point = font.Point

// Form is the sort of a shape.
type Form int

// The forms.
const (
	// Box has two points: its top left and bottom right corners.
	Box Form = iota
	// Dot has one point, and Size is its diameter.
	Dot
	// Stroke is a line through its points with round joints, and Size is its width.
	Stroke
	// Area is filled between its points.
	Area
	// Spot is a box that is not seen. It only carries a hint.
	Spot
)

// Shape is one mark of a scene.
type Shape struct {
	Form   Form
	Points []Point
	Size   float64
	Role   Role
	// Fade is how much of what lies behind shows through, from 0 to 1.
	Fade float64
	// Hint gives the label and the exact value that the shape stands for. It may be nil. Only a page calls it.
	Hint func() string
}

// Align says where a text stands against its x, as the share of its width that lies before it.
type Align float64

// The alignments.
const (
	AlignLeft   Align = 0
	AlignCenter Align = 0.5
	AlignRight  Align = 1
)

// Text is one line, whose middle is at the height of At.
type Text struct {
	Text  string
	At    Point
	Align Align
	Role  Role
	// Turned text reads upwards, and is turned around At.
	Turned bool
}

// baselineDrop is how far below its middle a text stands.
const baselineDrop = TextSize * font.CapHeight / 2

// Origin is where the baseline of a text begins, given its width.
func (t Text) Origin(width float64) Point {
	before := float64(t.Align) * width
	if t.Turned {
		return Point{X: t.At.X + baselineDrop, Y: t.At.Y + before}
	}
	return Point{X: t.At.X - before, Y: t.At.Y + baselineDrop}
}

// Role is what a colour is for. A page may give each role another colour in its dark theme.
type Role int

// The roles. The series follow FirstSeries, one role each.
const (
	Paper Role = iota
	Ink
	Muted
	Grid
	Axis
	FirstSeries
)

// roles has the class that an SVG gives each role, and its colour on a light page.
var roles = [FirstSeries + maxSeries]struct {
	class string
	rgb   uint32
}{
	{"chart-paper", 0xffffff}, {"chart-ink", 0x1b2030}, {"chart-muted", 0x5b6476}, {"chart-grid", 0xe9ecf1}, {"chart-axis", 0xb1b8c5},
	{"chart-s1", 0x4a66dc}, {"chart-s2", 0xe5a038}, {"chart-s3", 0x2a9d8f}, {"chart-s4", 0xd65f7e}, {"chart-s5", 0x6bb5e8},
	{"chart-s6", 0x93b24a}, {"chart-s7", 0xa66a44}, {"chart-s8", 0xc79be0}, {"chart-s9", 0x35507a}, {"chart-s10", 0x9aa2b1},
}

// Color is a role's colour on a light page.
func (r Role) Color() color.RGBA {
	rgb := roles[r].rgb
	return color.RGBA{R: uint8(rgb >> 16), G: uint8(rgb >> 8), B: uint8(rgb), A: 0xff}
}

func seriesRole(n int) Role { return FirstSeries + Role(n) }
