package chart

import (
	"cmp"
	"math"
	"slices"

	"belfry/internal/i18n"
	"belfry/internal/table"
)

type slice struct {
	name  string
	value float64
}

// pieSlices orders the slices by size, and joins the smallest when colours run out.
func pieSlices(g *grid, language string) (parts []slice, total float64, err error) {
	for i := range g.labels {
		name := g.label(i)
		sum := 0.0
		for _, values := range g.values {
			if values[i] < 0 {
				return nil, 0, i18n.Errorf("%.40q is negative, which a pie cannot show; draw bars", name)
			}
			if values[i] > 0 {
				sum += values[i]
			}
		}
		if sum > 0 {
			parts = append(parts, slice{name, sum})
			total = total + sum
		}
	}
	if len(parts) == 0 {
		return nil, 0, i18n.Errorf("every value is zero, which a pie cannot show")
	}
	slices.SortStableFunc(parts, func(a, b slice) int { return cmp.Compare(b.value, a.value) })
	if len(parts) > maxSeries {
		rest := slice{name: i18n.Say("%d others", len(parts)-maxSeries+1).In(language)}
		for _, part := range parts[maxSeries-1:] {
			rest.value += part.value
		}
		parts = append(parts[:maxSeries-1], rest)
	}
	return parts, total, nil
}

const (
	pieRadius    = 92.0
	pieHole      = 54.0
	pieRowHeight = 25.0
	// maxListWidth keeps each name near its value.
	maxListWidth = 560.0
)

// pie draws the slices as a ring, clockwise from the top, beside a list of their names, values and shares.
func (c *canvas) pie(g *grid) error {
	parts, total, err := pieSlices(g, c.language)
	if err != nil {
		return err
	}
	listHeight := pieRowHeight * float64(len(parts))
	c.startPlot(max(2*pieRadius, listHeight))
	center := Point{X: c.left + pieRadius, Y: c.up(0.5)}
	c.left += 2*pieRadius + 3*gap
	c.right = min(c.right, c.left+maxListWidth)

	percent := notation{Format: table.Format{Percent: true, Decimals: 1, Language: c.language}}
	figures := pieFigures(parts, g.notations[0])
	figuresEnd := c.right - measure(percent.exact(1)) - gap
	nameStart := c.left + swatch + gap
	nameRoom := figuresEnd - widest(figures) - gap - nameStart
	from := 0.0
	for i, part := range parts {
		share := part.value / total
		hint := func() string {
			return part.name + ": " + g.notations[0].exact(part.value) + " (" + percent.exact(share) + ")"
		}
		c.add(Shape{Form: Area, Points: ringPart(center, from, from+share), Role: seriesRole(i), Hint: hint})
		from += share

		y := center.Y - listHeight/2 + pieRowHeight*(float64(i)+0.5)
		if i > 0 {
			c.add(box(c.left, y-pieRowHeight/2-0.5, c.right, y-pieRowHeight/2+0.5, Grid))
		}
		c.add(dot(Point{X: c.left + swatch/2, Y: y}, swatch, seriesRole(i)))
		c.write(fit(part.name, nameRoom), nameStart, y, AlignLeft, Ink)
		c.write(figures[i], figuresEnd, y, AlignRight, Ink)
		c.write(percent.exact(share), c.right, y, AlignRight, Muted)
	}
	return nil
}

// pieFigures writes the values of the slices, or leaves them blank if they would crowd out the names.
func pieFigures(parts []slice, n notation) []string {
	values := make([]float64, len(parts))
	for i, part := range parts {
		values[i] = part.value
	}
	list := grid{values: [][]float64{values}, notations: []notation{n}}
	if figures := list.figures(figureRoom); figures != nil {
		return figures[0]
	}
	return make([]string, len(parts))
}

// ringPart is the outline of the ring between two shares of a turn. It stops short of each, which parts it from its neighbours.
func ringPart(center Point, from, to float64) []Point {
	arc := func(radius float64) []Point {
		inset := min(0.75/(2*math.Pi*radius), (to-from)/4)
		if to-from >= 1 {
			inset = 0
		}
		steps := int(math.Ceil((to-from)*120)) + 1
		points := make([]Point, steps+1)
		for i := range points {
			turn := from + inset + (to-from-2*inset)*float64(i)/float64(steps)
			sin, cos := math.Sincos(2 * math.Pi * turn)
			points[i] = Point{X: center.X + sin*radius, Y: center.Y - cos*radius}
		}
		return points
	}
	inner := arc(pieHole)
	slices.Reverse(inner)
	return append(arc(pieRadius), inner...)
}
