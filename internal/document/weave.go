package document

import (
	"crypto/rand"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"belfry/internal/markup"
)

// Weaver lets a template, which gives Markdown, have typed blocks in it. Insert gives the Markdown that stands for some blocks,
// and Blocks cuts the filled template apart at those places again. The zero value is ready.
type Weaver struct {
	// place stands for a block. It is random, so that no text can pass for it, and has only letters, so that it is no figure.
	place  string
	insets []Block
}

// Insert returns the Markdown for blocks. Plain text stands as it is, so that it can go on with the template's sentence.
func (w *Weaver) Insert(blocks ...Block) string {
	parts := make([]string, len(blocks))
	for i, block := range blocks {
		if block.Kind == KindText && block.Title == "" {
			parts[i] = block.Text
			continue
		}
		if w.place == "" {
			w.place = strings.Map(digitToLetter, rand.Text())
		}
		w.insets = append(w.insets, block)
		parts[i] = "\n\n" + w.place + "\n\n"
	}
	return strings.Join(parts, "\n\n")
}

func digitToLetter(r rune) rune {
	if r <= '9' {
		return r - '0' + 'a'
	}
	return r
}

// HasInsets reports whether anything but plain text was inserted.
func (w *Weaver) HasInsets() bool { return len(w.insets) > 0 }

// Blocks returns the blocks of Markdown that has what Insert gave, in the same order.
func (w *Weaver) Blocks(markdown string) []Block {
	var blocks []Block
	for _, inset := range w.insets {
		before, after, found := strings.Cut(markdown, w.place)
		if !found {
			break // the template's output was cut
		}
		blocks = slices.Concat(blocks, textUnlessBlank(before), []Block{inset})
		markdown = after
	}
	return append(blocks, textUnlessBlank(markdown)...)
}

// ChartLine is the line of Markdown that puts the chart with a title at its place in a text.
func ChartLine(title string) string { return "![" + markup.Inline(title) + "](chart)" }

var chartLine = regexp.MustCompile(`^ {0,3}!\[(.*)\]\(\S*\)\s*$`)

// PlaceCharts puts each chart that blocks do not have yet where a text has its ChartLine, and the others at the end.
func PlaceCharts(blocks, charts []Block) []Block {
	unplaced := lo.Reject(charts, func(c Block, _ int) bool {
		return slices.ContainsFunc(blocks, func(b Block) bool { return b.Chart != nil && b.Chart.Name == c.Chart.Name })
	})
	var placed []Block
	for _, block := range blocks {
		if block.Kind != KindText || block.Title != "" || !strings.Contains(block.Text, "![") {
			placed = append(placed, block)
			continue
		}
		var own []Block
		own, unplaced = placeIn(block.Text, unplaced)
		placed = append(placed, own...)
	}
	return append(placed, unplaced...)
}

// placeIn splits a text at its lines for charts, and returns the charts for which it has none.
// A line for a chart that was never drawn, as for a query with no rows, is dropped.
func placeIn(markdown string, charts []Block) (blocks, left []Block) {
	var text strings.Builder
	inCode := false
	for line := range strings.Lines(markdown) {
		if strings.HasPrefix(strings.TrimSpace(line), "```") {
			inCode = !inCode
		}
		match := chartLine.FindStringSubmatch(line)
		if match == nil || inCode {
			text.WriteString(line)
			continue
		}
		at := slices.IndexFunc(charts, func(c Block) bool { return sameTitle(c.Title, match[1]) })
		switch {
		case at >= 0:
			blocks = slices.Concat(blocks, textUnlessBlank(text.String()), charts[at:at+1])
			charts = slices.Concat(charts[:at], charts[at+1:])
			text.Reset()
		case !strings.HasSuffix(strings.TrimSpace(line), "](chart)"):
			text.WriteString(line)
		}
	}
	return append(blocks, textUnlessBlank(text.String())...), charts
}

var notInTitle = regexp.MustCompile(`[^\pL\pN]+`)

// sameTitle compares letters and digits only, since a line may escape the rest, or mark a figure.
func sameTitle(a, b string) bool {
	return strings.EqualFold(notInTitle.ReplaceAllString(a, ""), notInTitle.ReplaceAllString(b, ""))
}
