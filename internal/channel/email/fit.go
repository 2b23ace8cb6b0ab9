package email

import (
	"slices"
	"sort"
	"strings"

	"belfry/internal/document"
	"belfry/internal/markup"
)

// maxCards is the most bytes of a mail's HTML without its frame and footer. Gmail hides all that comes after 102 KB,
// and the footnote and the links with it. The encoding for mail adds some bytes, and triples those outside ASCII.
const maxCards = 85_000

// fewerRows are the lengths to which the tables of a mail that is too long are cut, in turn, before any text is.
var fewerRows = []int{200, 100, 50, 25, 10, 5, 3, 1}

// encodedSize is at least the size of a text as quoted-printable.
func encodedSize(text string) int {
	size := len(text)
	for i := range len(text) {
		if text[i] == '=' || text[i] > '~' || text[i] == '\n' {
			size += 2
		}
	}
	return size + size/24
}

// cards writes as much of the document as a mail may have. shown is the same as plain blocks.
func (l *letter) cards() (html string, shown []markup.Block, cut bool) {
	blocks := make([]document.Block, len(l.document.Blocks))
	for i, block := range l.document.Blocks {
		blocks[i] = block.InMessage()
	}
	html, shown, cut = l.cardsOf(blocks)
	for _, rows := range fewerRows {
		if cut && shorten(blocks, rows) {
			html, shown, cut = l.cardsOf(blocks)
		}
	}
	return html, shown, cut
}

// shorten cuts the tables to so many rows, and reports whether any had more.
func shorten(blocks []document.Block, rows int) (changed bool) {
	for i, block := range blocks {
		if block.Table != nil && len(block.Table.Rows) > rows {
			blocks[i].Table = block.Table.First(rows)
			changed = true
		}
	}
	return changed
}

func (l *letter) cardsOf(blocks []document.Block) (html string, shown []markup.Block, cut bool) {
	var out strings.Builder
	room := maxCards
	for _, block := range blocks {
		content, long := block.Markup(l.Language)
		written := l.block(block, content)
		if encodedSize(written) > room {
			content = l.startOf(block, content, room)
			if len(content) == 0 {
				return out.String(), shown, true
			}
			written = l.block(block, content)
			long = true
		}
		out.WriteString(written)
		room -= encodedSize(written)
		shown = slices.Concat(shown, block.TitleLine(), content)
		if long {
			return out.String(), shown, true
		}
	}
	return out.String(), shown, false
}

// startOf returns the longest start of a block's content with which the block fits, or nothing.
func (l *letter) startOf(block document.Block, content []markup.Block, room int) []markup.Block {
	tooMany := sort.Search(room, func(bytes int) bool { return encodedSize(l.block(block, markup.Start(content, bytes))) > room })
	return markup.Start(content, tooMany-1)
}
