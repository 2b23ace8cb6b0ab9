package chart

import (
	"fmt"
	"html"
	"math"
	"strconv"
	"strings"
)

// maxHints is the most shapes that get a hint each. Beyond it, like shapes are joined into one element, which keeps a page small.
const maxHints = 1500

// svgWriter writes a scene as an element for a page. It uses no style and no script, which a page's policy may forbid.
// Each element takes its colour from its color attribute, so one CSS rule for its class changes both fills and strokes.
type svgWriter struct{ strings.Builder }

// SVG paints the scene. The label says what it shows, to those who cannot see it.
func (s *Scene) SVG(label string) string {
	var w svgWriter
	w.printf(`<svg xmlns="http://www.w3.org/2000/svg" class="chart" viewBox="0 0 %s %s" role="img" aria-label="%s" font-size="%s">`,
		short(s.Width), short(s.Height), escaped(label), short(TextSize))
	hints := 0
	for _, shape := range s.Shapes {
		if shape.Hint != nil {
			hints++
		}
	}
	for rest := s.Shapes; len(rest) > 0; {
		count := 1
		for count < len(rest) && looksAlike(rest[0], rest[count]) {
			count++
		}
		w.group(rest[:count], hints <= maxHints)
		rest = rest[count:]
	}
	w.texts(s.Texts)
	w.WriteString("</svg>")
	return w.String()
}

func looksAlike(a, b Shape) bool {
	return a.Form == b.Form && a.Role == b.Role && a.Fade == b.Fade && a.Size == b.Size
}

func (w *svgWriter) printf(format string, values ...any) { _, _ = fmt.Fprintf(w, format, values...) }

func (w *svgWriter) openGroup(role Role, attributes string) {
	w.printf(`<g class="%s" color="#%06x" %s>`, roles[role].class, roles[role].rgb, attributes)
}

// group writes shapes that look alike.
func (w *svgWriter) group(shapes []Shape, withHints bool) {
	first := shapes[0]
	paint := `fill="currentColor"`
	switch first.Form {
	case Spot:
		paint = `fill="none" pointer-events="all"`
	case Stroke, Dot:
		paint = `fill="none" stroke="currentColor" stroke-linecap="round" stroke-linejoin="round" stroke-width="` + short(first.Size) + `"`
	}
	if first.Form == Stroke {
		paint += ` pointer-events="none"`
	}
	if first.Fade > 0 {
		paint += fmt.Sprintf(` fill-opacity="%.2f" stroke-opacity="%.2[1]f"`, 1-first.Fade)
	}
	w.openGroup(first.Role, paint)
	var joined strings.Builder
	seen := map[string]bool{}
	for _, shape := range shapes {
		if shape.Hint != nil && (withHints || shape.Form == Spot) {
			w.printf(`<path d="%s"><title>%s</title></path>`, pathOf(shape), escaped(shape.Hint()))
			continue
		}
		if shape.Form == Dot && !withHints {
			// Among so many dots, those on one pixel are one.
			shape.Points = []Point{{X: math.Round(shape.Points[0].X), Y: math.Round(shape.Points[0].Y)}}
		}
		if path := pathOf(shape); !seen[path] {
			seen[path] = true
			joined.WriteString(path)
		}
	}
	if joined.Len() > 0 {
		w.printf(`<path d="%s"/>`, joined.String())
	}
	w.WriteString("</g>")
}

func pathOf(shape Shape) string {
	from := shape.Points[0]
	start := "M" + short(from.X) + " " + short(from.Y)
	switch shape.Form {
	case Dot:
		return start + "h.01" // a stroke's round ends make the dot
	case Box, Spot:
		to := shape.Points[1]
		return start + "H" + short(to.X) + "V" + short(to.Y) + "H" + short(from.X) + "z"
	}
	var path strings.Builder
	path.WriteString(start)
	for _, p := range shape.Points[1:] {
		path.WriteString(" " + short(p.X) + " " + short(p.Y))
	}
	return path.String()
}

var anchors = map[Align]string{AlignCenter: ` text-anchor="middle"`, AlignRight: ` text-anchor="end"`}

func (w *svgWriter) texts(texts []Text) {
	for _, role := range []Role{Paper, Ink, Muted} {
		w.openGroup(role, `fill="currentColor" pointer-events="none"`)
		for _, t := range texts {
			if t.Role != role {
				continue
			}
			at := t.Origin(0)
			place := fmt.Sprintf(`x="%s" y="%s"`, short(at.X), short(at.Y))
			if t.Turned {
				place = fmt.Sprintf(`transform="translate(%s %s) rotate(-90)"`, short(at.X), short(at.Y))
			}
			w.printf(`<text %s%s>%s</text>`, place, anchors[t.Align], escaped(t.Text))
		}
		w.WriteString("</g>")
	}
}

// short writes a length to a tenth of a pixel.
func short(length float64) string { return strconv.FormatFloat(math.Round(length*10)/10, 'f', -1, 64) }

// escaped makes a text safe between tags and in an attribute, and drops the characters that XML does not allow.
func escaped(text string) string {
	allowed := func(r rune) rune {
		if r < ' ' && r != '\n' || r == 0xfffe || r == 0xffff {
			return -1
		}
		return r
	}
	return html.EscapeString(strings.Map(allowed, text))
}
