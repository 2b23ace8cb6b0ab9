package chart

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"math"
	"slices"
	"sync"

	"github.com/klauspost/compress/zlib"

	"belfry/internal/font"
)

// density is how many pixels a PNG has for one of the scene's. Two keep it sharp on a phone's screen.
const density = 2

// PNG paints the scene on white.
func (s *Scene) PNG() ([]byte, error) {
	p := painters.Get().(*painter)
	defer painters.Put(p)
	p.reset(pixel(s.Width), int(math.Ceil(s.Height))*density)
	// The plain colours come first, so that only blends are left to approximate if the palette fills up.
	for _, shape := range s.Shapes {
		p.blend(0, p.index(shape.Role.Color()), strengthOf(shape))
	}
	for _, t := range s.Texts {
		p.index(t.Role.Color())
	}
	for _, shape := range s.Shapes {
		p.shape(shape)
	}
	for _, t := range s.Texts {
		p.text(t)
	}
	return p.encode()
}

// painter paints scenes. Its memory is used again, since clearing it costs less than getting more.
type painter struct {
	raster
	packer *zlib.Writer
}

var painters = sync.Pool{New: func() any { return new(painter) }}

func strengthOf(shape Shape) uint8 { return uint8(math.Round(255 * (1 - shape.Fade))) }

func pixel(length float64) int { return int(math.Round(length * density)) }

func (p *painter) shape(shape Shape) {
	ink, strength := p.index(shape.Role.Color()), strengthOf(shape)
	from := shape.Points[0]
	switch shape.Form {
	case Box:
		to := shape.Points[1]
		area := image.Rect(pixel(from.X), pixel(from.Y), pixel(to.X), pixel(to.Y))
		// A bar that is there at all is at least one pixel.
		if area.Dx() == 0 && to.X > from.X {
			area.Max.X++
		}
		if area.Dy() == 0 && to.Y > from.Y {
			area.Min.Y--
		}
		p.fill(area, ink, strength)
	case Dot:
		p.stamp(dotMask(shape.Size), image.Pt(pixel(from.X), pixel(from.Y)), ink, strength)
	case Area:
		p.stamp(p.mask(font.Polygon(shape.Points...), inPixels), image.Point{}, ink, strength)
	case Stroke:
		for i, to := range shape.Points[1:] {
			p.stamp(p.mask(capsule(shape.Points[i], to, shape.Size/2), inPixels), image.Point{}, ink, strength)
		}
	case Spot:
	}
}

func inPixels(p Point) Point { return Point{X: p.X * density, Y: p.Y * density} }

// capsule is the outline of a straight line with round ends.
func capsule(from, to Point, radius float64) font.Outline {
	const steps = 4
	heading := math.Atan2(to.Y-from.Y, to.X-from.X)
	corners := make([]Point, 0, 2*steps+2)
	for side, end := range []Point{to, from} {
		for i := range steps + 1 {
			sin, cos := math.Sincos(heading + math.Pi*(float64(side)+float64(i)/steps-0.5))
			corners = append(corners, Point{X: end.X + radius*cos, Y: end.Y + radius*sin})
		}
	}
	return font.Polygon(corners...)
}

// phases is at how many places between two pixels a glyph can start.
const phases = 3

func (p *painter) text(t Text) {
	line := font.Shape(t.Text, font.Regular)
	origin := t.Origin(line.Width * TextSize)
	ink := p.index(t.Role.Color())
	for _, placed := range line.Glyphs {
		x, y := origin.X+placed.X*TextSize, origin.Y-placed.Y*TextSize
		if t.Turned {
			x, y = origin.X-placed.Y*TextSize, origin.Y-placed.X*TextSize
		}
		left, fraction := math.Modf(x * density)
		at := image.Pt(int(left), pixel(y))
		key := glyphKey{glyph: placed.Glyph, phase: int(fraction * phases), turned: t.Turned}
		masks := glyphMasks(key)
		p.stamp(masks[0], at, ink, 255)
		for i, layer := range placed.Layers {
			p.stamp(masks[i+1], at, p.index(layer.Color), 255)
		}
	}
}

type glyphKey struct {
	glyph  *font.Glyph
	phase  int
	turned bool
}

// Masks are kept for the life of the process: those of glyphs by glyphKey, and those of dots by their diameter.
var knownGlyphs, knownDots sync.Map

// glyphMasks returns the mask of a glyph's outline, and then those of its layers.
func glyphMasks(key glyphKey) []*image.Alpha {
	if known, ok := knownGlyphs.Load(key); ok {
		return known.([]*image.Alpha)
	}
	place := func(p Point) Point {
		if key.turned {
			p = Point{X: -p.Y, Y: p.X}
		}
		return Point{X: p.X*TextSize*density + float64(key.phase)/phases, Y: -p.Y * TextSize * density}
	}
	masks := []*image.Alpha{new(masker).mask(key.glyph.Outline, place)}
	for _, layer := range key.glyph.Layers {
		masks = append(masks, new(masker).mask(layer.Outline, place))
	}
	knownGlyphs.Store(key, masks)
	return masks
}

func dotMask(diameter float64) *image.Alpha {
	if known, ok := knownDots.Load(diameter); ok {
		return known.(*image.Alpha)
	}
	mask := new(masker).mask(font.Circle(Point{}, diameter/2), inPixels)
	knownDots.Store(diameter, mask)
	return mask
}

// encode writes the PNG file. The standard library's encoder takes several times as long, and never filters an image
// with a palette, although most of a chart's rows repeat the one above.
func (p *painter) encode() ([]byte, error) {
	const filterNone, filterUp = 0, 2
	var packed bytes.Buffer
	if p.packer == nil {
		p.packer, _ = zlib.NewWriterLevel(nil, 2) // the level is valid
	}
	p.packer.Reset(&packed)
	repeated := make([]byte, 1+p.width)
	repeated[0] = filterUp
	fresh := make([]byte, 1+p.width)
	fresh[0] = filterNone
	for y := range p.height {
		line := repeated
		if y == 0 || !bytes.Equal(p.row(y), p.row(y-1)) {
			line = fresh
			copy(line[1:], p.row(y))
		}
		if _, err := p.packer.Write(line); err != nil {
			return nil, err
		}
	}
	if err := p.packer.Close(); err != nil {
		return nil, err
	}

	const bitsPerPixel, withPalette = 8, 3
	header := binary.BigEndian.AppendUint32(nil, uint32(p.width))
	header = binary.BigEndian.AppendUint32(header, uint32(p.height))
	header = append(header, bitsPerPixel, withPalette, 0, 0, 0)
	var palette []byte
	for _, c := range p.palette {
		palette = append(palette, c.R, c.G, c.B)
	}
	signature := []byte("\x89PNG\r\n\x1a\n")
	return slices.Concat(signature, chunk("IHDR", header), chunk("PLTE", palette), chunk("IDAT", packed.Bytes()), chunk("IEND", nil)), nil
}

func chunk(name string, data []byte) []byte {
	whole := binary.BigEndian.AppendUint32(nil, uint32(len(data)))
	whole = append(append(whole, name...), data...)
	return binary.BigEndian.AppendUint32(whole, crc32.ChecksumIEEE(whole[4:]))
}
