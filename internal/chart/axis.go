package chart

import "math"

const (
	// valueSteps is about how many steps a value axis has.
	valueSteps = 6
	// slantRoom is the longest that a slanted label gets.
	slantRoom = 200
	// labelDrop is how far below the plot the middle of a label stands.
	labelDrop = 24
)

// reserveValues takes the room for a value axis's labels from the left.
func (c *canvas) reserveValues(s scale) {
	widest := 0
	for i := range s.steps + 1 {
		widest = max(widest, c.measure(c.number(s.label(i)), textSize))
	}
	c.left += widest + 12
}

// valueAxis draws the labels and grid lines of the vertical axis, once the plot has its final size.
func (c *canvas) valueAxis(s scale) {
	for i := range s.steps + 1 {
		y := c.up(s.share(s.tick(i)))
		text := c.number(s.label(i))
		color := gridColor
		if text == "0" {
			color = axisColor
		}
		c.rect(c.left, y, c.right, y+1, color)
		c.write(text, c.left-12, y, alignRight, muted)
	}
}

// numberAxis takes the room for a horizontal axis of numbers, and labels the ticks that fit.
func (c *canvas) numberAxis(s scale) {
	widest := max(c.measure(c.number(s.position(0)), textSize), c.measure(c.number(s.position(s.steps)), textSize))
	c.right -= widest / 2
	c.bottom -= lineHeight
	every := (widest+20)*s.steps/(c.right-c.left) + 1
	for i := 0; i <= s.steps; i += every {
		x := c.across(s.share(s.tick(i)))
		c.rect(x, c.bottom, x+1, c.bottom+6, axisColor)
		c.write(c.number(s.position(i)), x, c.bottom+labelDrop, alignCenter, muted)
	}
}

// labelAxis takes the room for one label under each of equal slots. Labels that do not fit side
// by side are slanted; where they form a sequence, or are too many even so, some are left out.
func (c *canvas) labelAxis(labels []string, sequence bool) {
	slot := float64(c.right-c.left) / float64(len(labels))
	widest := 0
	for i := 0; i < len(labels); i += len(labels)/200 + 1 {
		widest = max(widest, c.measure(c.fit(labels[i], textSize, width), textSize))
	}
	if float64(widest+12) <= slot || sequence && widest <= slantRoom {
		c.bottom -= lineHeight
		for i := 0; i < len(labels); i += int(math.Ceil(float64(widest+12) / slot * spacing(widest, slot))) {
			if x := c.slotCenter(i, len(labels)); x+widest/2 < width {
				c.rect(x, c.bottom, x+1, c.bottom+6, axisColor)
				c.write(c.fit(labels[i], textSize, widest), x, c.bottom+labelDrop, alignCenter, muted)
			}
		}
		return
	}
	reach := int(float64(min(widest, slantRoom)) / math.Sqrt2)
	c.bottom -= reach + lineHeight
	c.left = max(c.left, reach+margin/2-int(slot/2))
	for i := 0; i < len(labels); i += int(math.Ceil(lineHeight / slot)) {
		text := c.fit(labels[i], textSize, slantRoom)
		run := int(float64(c.measure(text, textSize)) / math.Sqrt2)
		c.Text(text, c.slotCenter(i, len(labels))-run+4, c.bottom+run+labelDrop, -math.Pi/4, style(textSize, muted))
	}
}

// spacing sets labels further apart once some must be left out anyway.
func spacing(widest int, slot float64) float64 {
	if float64(widest+12) <= slot {
		return 1
	}
	return 1.3
}

func (c *canvas) slotCenter(i, slots int) int { return c.across((float64(i) + 0.5) / float64(slots)) }
