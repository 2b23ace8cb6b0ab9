package channel

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/samber/lo"

	"belfry/internal/document"
	"belfry/internal/markup"
)

const (
	// MaxPages is the most messages that one text is split into. The last says that the rest is cut.
	MaxPages = 5
	// numbersAtOnce is how many key numbers share one inset. It fills rows of two and of three.
	numbersAtOnce = 6
)

// Layout is the room that a chat service gives.
//
// A block of a page has an inset, which the service may show in place of its text, if it stands for key numbers
// ([]document.Number) or for a chart (File).
type Layout struct {
	// Limit is the most that the sizes of a page's blocks add up to. It leaves room for the title.
	Limit int
	// Size measures a block as it will be sent, with its separator.
	Size func(markup.Block) int
	// GridWidth is the widest table that is shown as aligned text.
	GridWidth int
	// Inline are the charts that the service shows at their places, and Apart those that it is sent after the text.
	// Any other chart is given by its first rows.
	Inline, Apart []File
}

// Pages splits a message into one to MaxPages pages of linear blocks. The last ends with the footer.
func (m *Message) Pages(layout Layout) []Page {
	imagesShown := len(layout.Inline) + len(layout.Apart)
	room := layout.Limit
	for _, block := range m.Footer(true, imagesShown) {
		room -= layout.Size(block)
	}
	var bodies [][]markup.Block
	var long, cut bool
	// A long table is shortened before anything that follows it is cut.
	for _, rows := range []int{math.MaxInt, 100, 25, 10} {
		var blocks []markup.Block
		blocks, long = m.linear(layout, rows)
		bodies, cut = markup.Pack(markup.Linear(blocks, layout.GridWidth), room, MaxPages, layout.Size)
		if !cut || !slices.ContainsFunc(m.Blocks, func(b document.Block) bool { return b.Table != nil }) {
			break
		}
	}
	if len(bodies) == 0 {
		bodies = [][]markup.Block{nil}
	}
	pages := make([]Page, len(bodies))
	for i, body := range bodies {
		pages[i] = Page{Title: m.Title, Blocks: body}
		if len(bodies) > 1 {
			pages[i].Title += fmt.Sprintf(" (%d/%d)", i+1, len(bodies))
		}
	}
	last := &pages[len(pages)-1]
	last.Blocks = append(last.Blocks, m.Footer(long || cut, imagesShown)...)
	return pages
}

func (m *Message) linear(layout Layout, tableRows int) (linear []markup.Block, cut bool) {
	blocks := m.Document().Blocks
	if heading := m.Heading; heading != "" && !m.titleHas(heading) {
		blocks = slices.Insert(slices.Clone(blocks), 0, document.Block{Kind: document.KindHeading, Title: heading})
	}
	for _, block := range blocks {
		isPicture := func(image File) bool { return block.Chart != nil && block.Chart.ID == image.ID }
		image, isInline := lo.Find(layout.Inline, isPicture)
		switch {
		case isInline:
			linear = append(linear, markup.Block{Kind: markup.Heading, Spans: []markup.Span{{Text: image.Label()}}, Inset: image})
		case slices.ContainsFunc(layout.Apart, isPicture):
		case block.Kind == document.KindNumbers:
			linear = append(linear, m.numberInsets(block.Numbers)...)
		default:
			if block.Table != nil {
				block.Table = block.Table.First(tableRows)
			}
			content, long := block.InMessage().Markup(m.Language)
			linear = slices.Concat(linear, block.TitleLine(), content)
			cut = cut || long
		}
	}
	return linear, cut
}

func (m *Message) titleHas(words string) bool { return strings.Contains(m.Title, words) }

func (m *Message) numberInsets(numbers []document.Number) (insets []markup.Block) {
	for some := range slices.Chunk(numbers, numbersAtOnce) {
		inset := document.NumberLines(some, m.Language)
		inset.Inset = some
		insets = append(insets, inset)
	}
	return insets
}

// Stretches groups a page's blocks: each one with an inset stands alone, and the text between them stays together.
func (p Page) Stretches() (stretches [][]markup.Block) {
	for i, block := range p.Blocks {
		if i == 0 || block.Inset != nil || p.Blocks[i-1].Inset != nil {
			stretches = append(stretches, nil)
		}
		last := &stretches[len(stretches)-1]
		*last = append(*last, block)
	}
	return stretches
}
