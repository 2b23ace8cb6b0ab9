package chart

import (
	"image"
	"image/color"
	"image/draw"
	"math"
	"slices"

	"golang.org/x/image/vector"

	"belfry/internal/font"
)

// raster is an image with one byte to a pixel, whose palette grows as colours are blended. It starts as paper.
type raster struct {
	masker
	width, height int
	pixels        []uint8
	palette       []color.RGBA
	indexes       map[color.RGBA]uint8
	// blends remembers what blend returned, by its three bytes.
	blends map[uint32]uint8
}

func (r *raster) reset(width, height int) {
	r.width, r.height = width, height
	r.pixels = slices.Grow(r.pixels[:0], width*height)[:width*height]
	clear(r.pixels)
	r.palette = r.palette[:0]
	r.indexes = map[color.RGBA]uint8{}
	r.blends = map[uint32]uint8{}
	r.index(Paper.Color())
}

func (r *raster) row(y int) []uint8 { return r.pixels[y*r.width : (y+1)*r.width] }

// index finds a colour in the palette or adds it. Once the palette is full, the nearest colour serves.
func (r *raster) index(c color.RGBA) uint8 {
	if i, ok := r.indexes[c]; ok {
		return i
	}
	if len(r.palette) == 256 {
		r.indexes[c] = r.nearest(c)
	} else {
		r.indexes[c] = uint8(len(r.palette))
		r.palette = append(r.palette, c)
	}
	return r.indexes[c]
}

func (r *raster) nearest(c color.RGBA) uint8 {
	squared := func(a, b uint8) int { return (int(a) - int(b)) * (int(a) - int(b)) }
	best, least := 0, math.MaxInt
	for i, other := range r.palette {
		if distance := squared(c.R, other.R) + squared(c.G, other.G) + squared(c.B, other.B); distance < least {
			best, least = i, distance
		}
	}
	return uint8(best)
}

// blend returns the colour that an ink of some strength, up to 255, leaves on another.
func (r *raster) blend(below, ink, strength uint8) uint8 {
	if strength == 255 || below == ink {
		return ink
	}
	key := uint32(below)<<16 | uint32(ink)<<8 | uint32(strength)
	if known, ok := r.blends[key]; ok {
		return known
	}
	// Blends on blends are rounded, so that they do not use up the palette.
	step := 1
	if below != 0 {
		step = 12
	}
	mix := func(a, b uint8) uint8 {
		exact := (int(a)*(255-int(strength)) + int(b)*int(strength)) / 255
		return uint8(min((exact+step/2)/step*step, 255))
	}
	a, b := r.palette[below], r.palette[ink]
	r.blends[key] = r.index(color.RGBA{R: mix(a.R, b.R), G: mix(a.G, b.G), B: mix(a.B, b.B), A: 255})
	return r.blends[key]
}

// fill paints a box in the colour that an ink has on paper.
func (r *raster) fill(area image.Rectangle, ink, strength uint8) {
	area = area.Intersect(image.Rect(0, 0, r.width, r.height))
	if area.Empty() {
		return
	}
	shade := r.blend(0, ink, strength)
	first := r.row(area.Min.Y)[area.Min.X:area.Max.X]
	for x := range first {
		first[x] = shade
	}
	for y := area.Min.Y + 1; y < area.Max.Y; y++ {
		copy(r.row(y)[area.Min.X:], first)
	}
}

// stamp paints through a mask that is moved to a place. An edge has eight strengths, which is smooth at this density.
func (r *raster) stamp(mask *image.Alpha, at image.Point, ink, strength uint8) {
	area := mask.Rect.Add(at).Intersect(image.Rect(0, 0, r.width, r.height))
	for y := area.Min.Y; y < area.Max.Y; y++ {
		pixels := r.row(y)[area.Min.X:area.Max.X]
		covers := mask.Pix[mask.PixOffset(area.Min.X-at.X, y-at.Y):]
		for x, below := range pixels {
			if level := int(covers[x] >> 5); level > 0 {
				pixels[x] = r.blend(below, ink, uint8(level*int(strength)/7))
			}
		}
	}
}

// masker turns outlines into masks. Each mask takes the memory of the one before it.
type masker struct {
	rasterizer vector.Rasterizer
	alpha      image.Alpha
	// place moves a point of the outline to its pixel, and corner is the mask's first pixel.
	place  func(Point) Point
	corner image.Point
}

func (m *masker) mask(outline font.Outline, place func(Point) Point) *image.Alpha {
	low, high := outline.Bounds()
	a, b := place(low), place(high)
	area := image.Rect(int(math.Floor(min(a.X, b.X))), int(math.Floor(min(a.Y, b.Y))), int(max(a.X, b.X))+1, int(max(a.Y, b.Y))+1)
	m.place, m.corner = place, area.Min
	m.rasterizer.Reset(area.Dx(), area.Dy())
	m.rasterizer.DrawOp = draw.Src
	outline.Trace(m)
	m.rasterizer.ClosePath()

	size := area.Dx() * area.Dy()
	m.alpha = image.Alpha{Pix: slices.Grow(m.alpha.Pix[:0], size)[:size], Stride: area.Dx(), Rect: m.rasterizer.Bounds()}
	m.rasterizer.Draw(&m.alpha, m.alpha.Rect, image.Opaque, image.Point{})
	return &image.Alpha{Pix: m.alpha.Pix, Stride: area.Dx(), Rect: area}
}

func (m *masker) at(p Point) (x, y float32) {
	p = m.place(p)
	return float32(p.X - float64(m.corner.X)), float32(p.Y - float64(m.corner.Y))
}

// MoveTo, LineTo and CurveTo make a masker a font.Pen.
func (m *masker) MoveTo(to Point) {
	m.rasterizer.ClosePath()
	m.rasterizer.MoveTo(m.at(to))
}

func (m *masker) LineTo(to Point) { m.rasterizer.LineTo(m.at(to)) }

func (m *masker) CurveTo(first, second, to Point) {
	x1, y1 := m.at(first)
	x2, y2 := m.at(second)
	x, y := m.at(to)
	m.rasterizer.CubeTo(x1, y1, x2, y2, x, y)
}
