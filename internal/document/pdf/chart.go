package pdf

import (
	"bytes"
	"errors"
	"image/png"

	"belfry/internal/chart"
	"belfry/internal/document"
	"belfry/internal/font"
)

const (
	// chartScale gives a chart's text the size of a table's.
	chartScale = 9 / chart.TextSize
	// maxPictureWidth does the same for a chart that is only a picture.
	maxPictureWidth = 410.0
)

// charts sets one chart, or several side by side.
func (l *layout) charts(blocks []document.Block) (card, error) {
	contents := make([][]strip, len(blocks))
	for i, b := range blocks {
		in := share(l.page(), i, len(blocks)).inset(cardPadding, cardPadding)
		title := titled(b, in)
		picture, err := l.chart(b.Chart, in, l.paper.room()-heightOf(title)-2*cardPadding)
		if err != nil {
			return card{}, err
		}
		contents[i] = append(title, picture)
	}
	return card{strips: []strip{l.sideBySide(contents, len(blocks))}}, nil
}

func (l *layout) chart(c *document.Chart, in column, maxHeight float64) (strip, error) {
	// place fits a picture of some proportions into the middle of the column.
	place := func(width, height, room float64) (left, scale float64) {
		scale = min(min(in.width, room)/width, maxHeight/height)
		return in.left + (in.width-scale*width)/2, scale
	}
	if c.Drawing != nil {
		scene, err := c.Drawing.Scene(in.width / chartScale)
		if err != nil {
			return strip{}, err
		}
		left, scale := place(scene.Width, scene.Height, in.width)
		return strip{height: scale * scene.Height, draw: func(s *sheet, y float64) { s.scene(scene, left, y, scale) }}, nil
	}
	if l.options.Picture == nil {
		return strip{}, errors.New("a chart has neither a drawing nor a picture")
	}
	stored, err := l.options.Picture(c)
	if err != nil {
		return strip{}, err
	}
	picture, err := png.Decode(bytes.NewReader(stored))
	if err != nil {
		return strip{}, err
	}
	width, height := float64(picture.Bounds().Dx()), float64(picture.Bounds().Dy())
	left, scale := place(width, height, maxPictureWidth)
	return strip{height: scale * height, draw: func(s *sheet, y float64) { s.picture(picture, left, y, scale*width, scale*height) }}, nil
}

// scene paints a chart with its top left corner at x and y.
func (s *sheet) scene(scene *chart.Scene, x, y, scale float64) {
	s.transformed([6]float64{scale, 0, 0, scale, x, y}, func() {
		s.op("1 J 1 j") // round ends and joints
		fade := 0.0
		for _, shape := range scene.Shapes {
			if shape.Fade != fade {
				fade = shape.Fade
				s.opacity(1 - fade)
			}
			s.shape(shape)
		}
		if fade != 0 {
			s.opacity(1)
		}
		for _, t := range scene.Texts {
			p := pen{size: chart.TextSize, color: t.Role.Color()}
			origin := t.Origin(p.width(t.Text))
			if t.Turned {
				s.transformed([6]float64{0, -1, 1, 0, origin.X, origin.Y}, func() { s.text(t.Text, p, 0, 0) })
				continue
			}
			s.text(t.Text, p, origin.X, origin.Y)
		}
	})
}

func (s *sheet) shape(shape chart.Shape) {
	from := shape.Points[0]
	switch shape.Form {
	case chart.Box:
		to := shape.Points[1]
		s.box(from.X, from.Y, to.X-from.X, to.Y-from.Y, shape.Role.Color())
	case chart.Area:
		s.fill(font.Polygon(shape.Points...), shape.Role.Color())
	case chart.Dot:
		// The round ends of a very short stroke make a dot, in far fewer bytes than a circle's curves.
		s.stroke(font.Polygon(from, font.Point{X: from.X + 0.02, Y: from.Y}), shape.Size, shape.Role.Color())
	case chart.Stroke:
		s.stroke(font.Polygon(shape.Points...), shape.Size, shape.Role.Color())
	case chart.Spot:
	}
}
