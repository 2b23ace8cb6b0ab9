package chart

import (
	"math"
	"slices"
	"strings"
)

const (
	// valueSteps is about how many steps a value axis has.
	valueSteps = 5
	// turnedRoom is the longest that a turned label gets.
	turnedRoom = 150.0
	tickLength = 4.0
)

// valueFrame starts a plot with a vertical axis of values and its grid.
func (c *canvas) valueFrame(s scale, n notation) {
	labels := n.ticks(s)
	c.top += lineHeight / 2
	c.left += widest(labels) + gap
	c.startPlot(plotHeight)
	for i, text := range labels {
		y := c.up(s.share(s.tick(i)))
		c.add(box(c.left, y-0.5, c.right, y+0.5, s.lineRole(i)))
		c.write(text, c.left-gap, y, AlignRight, Muted)
	}
}

// tick is a label on the horizontal axis.
type tick struct {
	x    float64
	text string
	// context, such as a date's year, stands below the first tick that has it.
	context string
}

func (t tick) width() float64 { return max(measure(t.text), measure(t.context)) }

// spaced returns those ticks, from left to right, that can stand side by side at even distances.
func (c *canvas) spaced(ticks []tick) []tick {
	room := 0.0
	for i := 0; i < len(ticks); i += len(ticks)/200 + 1 {
		room = max(room, measure(ticks[i].text))
	}
	all := c.pick(ticks, room+gap/2)
	if len(all) == len(ticks) {
		return all
	}
	// Once some are left out anyway, the rest get more air.
	distance := room + 2.5*gap
	return c.pick(evenly(ticks, distance), distance)
}

// pick keeps ticks that are a distance apart, and whose texts do not touch.
func (c *canvas) pick(ticks []tick, distance float64) []tick {
	var picked []tick
	last := tick{x: math.Inf(-1)}
	// Each of the two lines is free from an x on.
	free, contextFree := math.Inf(-1), math.Inf(-1)
	for _, t := range ticks {
		if t.x-last.x < distance {
			continue
		}
		center := c.insidePicture(t.x, t.width()/2)
		half, contextHalf := measure(t.text)/2, measure(t.context)/2
		showsContext := t.context != last.context
		if center-half < free || showsContext && center-contextHalf < contextFree {
			continue
		}
		picked = append(picked, t)
		last, free = t, center+half+gap/2
		if showsContext {
			contextFree = center + contextHalf + gap/2
		}
	}
	return picked
}

// evenly keeps every so many of ticks that stand about evenly, as months do, whose lengths would otherwise make the steps vary.
func evenly(ticks []tick, distance float64) []tick {
	var steps span
	for i := 1; i < len(ticks); i++ {
		steps.add(ticks[i].x - ticks[i-1].x)
	}
	if steps.low <= 0 || steps.high > 1.3*steps.low {
		return ticks
	}
	var kept []tick
	for i := 0; i < len(ticks); i += int(math.Ceil(distance / steps.low)) {
		kept = append(kept, ticks[i])
	}
	return kept
}

// insidePicture moves the centre of a text in from the picture's edges.
func (c *canvas) insidePicture(x, half float64) float64 { return min(max(x, half), c.Width-half) }

// writeTicks writes ticks that are known to fit.
func (c *canvas) writeTicks(ticks []tick) {
	y := c.bottom + tickLength + gap/2 + lineHeight/2
	context := ""
	for _, t := range ticks {
		c.add(box(t.x-0.5, c.bottom, t.x+0.5, c.bottom+tickLength, Axis))
		x := c.insidePicture(t.x, t.width()/2)
		c.write(t.text, x, y, AlignCenter, Muted)
		if t.context != context {
			c.write(t.context, x, y+lineHeight, AlignCenter, Muted)
		}
		context = t.context
	}
}

// numberAxis labels a horizontal axis of numbers.
func (c *canvas) numberAxis(s scale, n notation) {
	var ticks []tick
	for i, text := range n.ticks(s) {
		ticks = append(ticks, tick{x: c.across(s.share(s.tick(i))), text: text})
	}
	c.writeTicks(c.spaced(ticks))
}

// sequenceAxis labels places whose labels a reader can fill in, and so leaves out those that do not fit.
// Order lists the labels from left to right, and x places one.
func (c *canvas) sequenceAxis(g *grid, order []int, x func(label int) float64) {
	if g.dates != nil {
		c.writeTicks(c.dateTicks(g.dates, order, x))
		return
	}
	ticks := make([]tick, len(order))
	for n, i := range order {
		ticks[n] = tick{x: x(i), text: fit(g.labels[i], 200)}
	}
	c.writeTicks(c.spaced(ticks))
}

// inSequence reports whether labels start with a digit, as dates and numbers do.
func inSequence(labels []string) bool {
	return !slices.ContainsFunc(labels, func(l string) bool { return l == "" || l[0] < '0' || l[0] > '9' || len(l) > 32 })
}

func inOrder(count int) []int {
	order := make([]int, count)
	for i := range order {
		order[i] = i
	}
	return order
}

func (c *canvas) slotCenter(i, slots int) float64 {
	return c.across((float64(i) + 0.5) / float64(slots))
}

// slotAxis writes one label under each of equal slots. Names that do not fit side by side are turned.
func (c *canvas) slotAxis(g *grid) {
	x := func(i int) float64 { return c.slotCenter(i, len(g.labels)) }
	if inSequence(g.labels) {
		c.sequenceAxis(g, inOrder(len(g.labels)), x)
		return
	}
	slot := (c.right - c.left) / float64(len(g.labels))
	top := c.bottom + gap
	if lines, fits := wrapAll(g.labels, slot-gap/2); fits {
		for i, label := range lines {
			c.write(label[0], x(i), top+lineHeight/2, AlignCenter, Muted)
			c.write(label[1], x(i), top+lineHeight*1.5, AlignCenter, Muted)
		}
		return
	}
	// The last label may be moved in from the edge of the picture, so each gets some more room.
	for i := 0; i < len(g.labels); i += int(math.Ceil((lineHeight + gap/2) / slot)) {
		text := fit(g.labels[i], turnedRoom)
		at := Point{X: c.insidePicture(x(i), lineHeight/2), Y: top}
		c.Texts = append(c.Texts, Text{Text: text, At: at, Align: AlignRight, Role: Muted, Turned: true})
		c.reach(top + measure(text))
	}
}

// wrapAll breaks each label into at most two lines of a width, between words, and reports whether that is possible.
func wrapAll(labels []string, room float64) ([][2]string, bool) {
	var wrapped [][2]string
	for _, label := range labels {
		words := strings.Split(oneLine(label), " ")
		kept := len(words)
		for kept > 1 && measure(strings.Join(words[:kept], " ")) > room {
			kept--
		}
		lines := [2]string{strings.Join(words[:kept], " "), strings.Join(words[kept:], " ")}
		if widest(lines[:]) > room {
			return nil, false
		}
		wrapped = append(wrapped, lines)
	}
	return wrapped, true
}
