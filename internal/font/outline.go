package font

import (
	"math"

	"github.com/go-text/typesetting/font/opentype"
)

// Point is a place in a glyph.
type Point struct{ X, Y float64 }

// Outline is a shape of closed contours, filled where they wind around a point.
type Outline []Contour

// Contour is a closed path. It starts at its first node.
type Contour []Node

// Node is a point of a contour. Control points come in pairs, and bend the way to the next node into a cubic curve.
type Node struct {
	Point
	IsControl bool
}

// Pen is what an outline is traced with. MoveTo closes the contour before it.
type Pen interface {
	MoveTo(to Point)
	LineTo(to Point)
	CurveTo(first, second, to Point)
}

// Trace draws the outline.
func (o Outline) Trace(pen Pen) {
	for _, contour := range o {
		pen.MoveTo(contour[0].Point)
		for i := 1; i < len(contour); i++ {
			if contour[i].IsControl {
				pen.CurveTo(contour[i].Point, contour[i+1].Point, contour[i+2].Point)
				i += 2
				continue
			}
			pen.LineTo(contour[i].Point)
		}
	}
}

// Bounds returns the corners of a box around the outline.
func (o Outline) Bounds() (low, high Point) {
	if len(o) == 0 {
		return low, high
	}
	low, high = o[0][0].Point, o[0][0].Point
	for _, contour := range o {
		for _, node := range contour {
			low = Point{min(low.X, node.X), min(low.Y, node.Y)}
			high = Point{max(high.X, node.X), max(high.Y, node.Y)}
		}
	}
	return low, high
}

func outlineOf(segments []opentype.Segment, em float64) Outline {
	var outline Outline
	for _, segment := range segments {
		at := func(i int) Point { return Point{float64(segment.Args[i].X) / em, float64(segment.Args[i].Y) / em} }
		if segment.Op == opentype.SegmentOpMoveTo || len(outline) == 0 {
			outline = append(outline, Contour{{Point: at(0)}})
			continue
		}
		contour := &outline[len(outline)-1]
		switch segment.Op {
		case opentype.SegmentOpQuadTo:
			from := (*contour)[len(*contour)-1].Point
			*contour = append(*contour, Node{twoThirds(from, at(0)), true}, Node{twoThirds(at(1), at(0)), true}, Node{Point: at(1)})
		case opentype.SegmentOpCubeTo:
			*contour = append(*contour, Node{at(0), true}, Node{at(1), true}, Node{Point: at(2)})
		default:
			*contour = append(*contour, Node{Point: at(0)})
		}
	}
	return outline
}

// twoThirds of the way from an end to its control point is where a cubic curve has its own, to match a quadratic one.
func twoThirds(end, control Point) Point {
	return Point{end.X + (control.X-end.X)*2/3, end.Y + (control.Y-end.Y)*2/3}
}

func (o Outline) moved(move func(Point) Point) Outline {
	result := make(Outline, len(o))
	for i, contour := range o {
		for _, node := range contour {
			result[i] = append(result[i], Node{move(node.Point), node.IsControl})
		}
	}
	return result
}

// thickened moves every edge outwards, which imitates a bold font.
func (o Outline) thickened(by float64) Outline {
	if o.area() < 0 {
		by = -by
	}
	result := make(Outline, len(o))
	for i, contour := range o {
		for n, node := range contour {
			back := contour.direction(n, -1)
			ahead := contour.direction(n, 1)
			// A corner moves further than an edge, but a sharp one must not grow a spike.
			reach := by / max(0.5, 1-back.X*ahead.X-back.Y*ahead.Y)
			to := Point{node.X + reach*(ahead.Y-back.Y), node.Y - reach*(ahead.X-back.X)}
			result[i] = append(result[i], Node{to, node.IsControl})
		}
	}
	return result
}

// area is positive if the outer contours run against the clock.
func (o Outline) area() float64 {
	sum := 0.0
	for _, contour := range o {
		for i, node := range contour {
			next := contour[(i+1)%len(contour)]
			sum += node.X*next.Y - next.X*node.Y
		}
	}
	return sum / 2
}

// direction points from a node to the nearest one, forwards or backwards, that lies elsewhere. Its length is 1.
func (c Contour) direction(from, step int) Point {
	for n := 1; n < len(c); n++ {
		other := c[(from+n*step+len(c))%len(c)]
		dx, dy := other.X-c[from].X, other.Y-c[from].Y
		if length := math.Hypot(dx, dy); length > 1e-6 {
			return Point{dx / length, dy / length}
		}
	}
	return Point{}
}

// Polygon is the outline through some corners.
func Polygon(corners ...Point) Outline {
	contour := make(Contour, len(corners))
	for i, corner := range corners {
		contour[i].Point = corner
	}
	return Outline{contour}
}

// RoundedBox is the outline of a box with round corners. With half its side as the radius, a square becomes a circle.
func RoundedBox(low, high Point, radius float64) Outline {
	// A quarter circle's control points lie this far from the corner.
	near := radius * 0.4477
	on := func(x, y float64) Node { return Node{Point: Point{x, y}} }
	off := func(x, y float64) Node { return Node{Point{x, y}, true} }
	return Outline{{
		on(low.X+radius, low.Y),
		on(high.X-radius, low.Y), off(high.X-near, low.Y), off(high.X, low.Y+near), on(high.X, low.Y+radius),
		on(high.X, high.Y-radius), off(high.X, high.Y-near), off(high.X-near, high.Y), on(high.X-radius, high.Y),
		on(low.X+radius, high.Y), off(low.X+near, high.Y), off(low.X, high.Y-near), on(low.X, high.Y-radius),
		on(low.X, low.Y+radius), off(low.X, low.Y+near), off(low.X+near, low.Y), on(low.X+radius, low.Y),
	}}
}

// Circle is the outline of a disc.
func Circle(center Point, radius float64) Outline {
	return RoundedBox(Point{center.X - radius, center.Y - radius}, Point{center.X + radius, center.Y + radius}, radius)
}
