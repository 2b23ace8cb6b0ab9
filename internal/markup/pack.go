package markup

import (
	"slices"
	"sort"
	"strings"
	"unicode/utf8"
)

// maxBytesPerUnit bounds how much text can fit in one unit of any size function.
const maxBytesPerUnit = 4

// Pack fills at most maxPages pages with linear blocks, so that the sizes on a page add up to at
// most limit. Size measures a block as the channel will write it, with what separates it from the
// next. A block too large for a page is split at a line, a sentence or a word, and each piece is a
// whole block, so no markup is ever cut. Cut is true when something was left over.
func Pack(blocks []Block, limit, maxPages int, size func(Block) int) (pages [][]Block, cut bool) {
	var page []Block
	room := limit
	for _, block := range blocks {
		for !blank(block) {
			if len(pages) == maxPages {
				return pages, true
			}
			need := size(block)
			if need <= room {
				page = append(page, block)
				room -= need
				break
			}
			if len(page) == 0 || need > limit && room > limit/4 {
				head, tail := split(block, room, size)
				if len(head.Spans) == 0 && len(page) == 0 {
					// Only a link's address can be too long for an empty page.
					if !slices.ContainsFunc(block.Spans, func(span Span) bool { return span.URL != "" }) {
						return pages, true
					}
					block = unlinked(block)
					continue
				}
				block = tail
				if !blank(head) {
					page = append(page, head)
				}
			}
			if len(page) > 0 {
				pages = append(pages, page)
				page = nil
				room = limit
			}
		}
	}
	if len(page) > 0 {
		pages = append(pages, page)
	}
	return pages, false
}

// split returns the longest start of a block that fits in room and ends at a sensible place, and the rest.
func split(block Block, room int, size func(Block) int) (head, tail Block) {
	text := Visible(block.Spans)
	whole := func(n int) int {
		for n < len(text) && !utf8.RuneStart(text[n]) {
			n--
		}
		return n
	}
	fits := func(n int) bool { return size(slice(block, 0, n)) <= room }
	end := whole(sort.Search(min(len(text), room*maxBytesPerUnit), func(n int) bool { return !fits(whole(n + 1)) }))

	for _, boundary := range []string{"\n", ". ", " "} {
		if at := strings.LastIndex(text[:end], boundary); at > end/2 {
			if kept := at + len(boundary) - 1; fits(kept) {
				return slice(block, 0, kept), slice(block, kept+1, len(text))
			}
		}
	}
	return slice(block, 0, end), slice(block, end, len(text))
}

// slice returns a block with the bytes from start to end of its text.
func slice(block Block, start, end int) Block {
	var spans []Span
	for _, span := range block.Spans {
		length := len(span.Text)
		if from, to := max(start, 0), min(end, length); from < to {
			span.Text = span.Text[from:to]
			spans = append(spans, span)
		}
		start, end = start-length, end-length
		if end <= 0 {
			break
		}
	}
	block.Spans = spans
	block.Inset = nil
	return block
}
