package document

import (
	"slices"
	"strings"

	"belfry/internal/markup"
)

// Markup gives a block's content, without its title, for a form that has nothing but text and tables.
// A chart is given by its rows. Cut says that a text was too long to be read whole.
func (b Block) Markup(language string) (blocks []markup.Block, cut bool) {
	switch b.Kind {
	case KindText:
		return markup.Parse(b.Text)
	case KindNumbers:
		return []markup.Block{NumberLines(b.Numbers, language)}, false
	case KindNotice:
		return b.noticeLines(), false
	case KindHeading:
		if b.Text == "" {
			return nil, false
		}
		return []markup.Block{markup.Text(b.Text)}, false
	}
	if b.Table == nil {
		return nil, false
	}
	blocks = []markup.Block{b.Table.Markup()}
	if note := b.Table.Note(); note != "" {
		blocks = append(blocks, markup.Styled(note.In(language), markup.Style{Italic: true}))
	}
	return blocks, false
}

// NumberLines gives key numbers as a paragraph with a line for each.
func NumberLines(numbers []Number, language string) markup.Block {
	var spans []markup.Span
	for i, n := range numbers {
		if i > 0 {
			spans = append(spans, markup.Span{Text: "\n"})
		}
		spans = append(spans, markup.Span{Text: n.Label + ": "}, markup.Span{Text: n.Amount(language), Style: markup.Style{Bold: true}})
		if comparison := n.Comparison(language); comparison != "" {
			spans = append(spans, markup.Span{Text: " (" + comparison + ")"})
		}
	}
	return markup.Block{Spans: spans}
}

func (b Block) noticeLines() []markup.Block {
	line := markup.Styled(b.Text, markup.Style{Bold: b.Tone != Info, Italic: b.Tone == Info})
	sentence, output, _ := strings.Cut(markup.WithoutColours(b.Detail), "\n")
	if sentence != "" {
		line.Spans = slices.Concat(line.Spans, []markup.Span{{Text: " "}}, markup.Linked(sentence))
	}
	if strings.TrimSpace(output) == "" {
		return []markup.Block{line}
	}
	return []markup.Block{line, {Kind: markup.Code, Spans: []markup.Span{{Text: strings.Trim(output, "\n")}}}}
}

// TitleLine gives a block's title as a heading, or nothing if it has none.
func (b Block) TitleLine() []markup.Block {
	if b.Title == "" {
		return nil
	}
	return []markup.Block{{Kind: markup.Heading, Spans: []markup.Span{{Text: b.Title}}}}
}
