package pdf

import (
	"slices"

	"belfry/internal/document"
	"belfry/internal/font"
	"belfry/internal/i18n"
	"belfry/internal/markup"
)

// layout turns a document into cards for a size of paper.
type layout struct {
	document *document.Document
	options  Options
	paper    paper
	// needsWidth is set once a table has not fitted.
	needsWidth bool
}

// page is the width between the margins.
func (l *layout) page() column { return column{margin, l.paper.width - 2*margin} }

var (
	cardTitle = pen{size: cardSize, style: font.Bold, color: ink}
	aside     = pen{size: smallSize, color: muted}
)

func (l *layout) cards() ([]card, error) {
	cards := []card{l.header()}
	for rest := l.document.Blocks; len(rest) > 0; {
		count := 1
		if l.paper == landscape && len(rest) > 1 && isHalfChart(rest[0]) && isHalfChart(rest[1]) {
			count = 2
		}
		c, err := l.card(rest[:count])
		if err != nil {
			return nil, err
		}
		cards = append(cards, c)
		rest = rest[count:]
	}
	// The letters themselves would be boxes here too, so their numbers stand for them.
	lacks := l.document.Say(lacking(Unprintable(l.document), "%U"))
	cards = append(cards, card{strips: aside.lines(l.document.Footnote, l.page())}, card{strips: aside.lines(lacks, l.page())})
	return slices.DeleteFunc(cards, func(c card) bool { return len(c.strips) == 0 }), nil
}

// isDrawn reports whether a block has a chart to show. One whose picture is gone is printed as its rows.
func isDrawn(b document.Block) bool {
	return b.Chart != nil && (b.Chart.Drawing != nil || b.Chart.ID != "")
}

func isHalfChart(b document.Block) bool { return isDrawn(b) && !b.Wide }

func (l *layout) header() card {
	in := l.page()
	title := pen{size: titleSize, style: font.Bold, color: ink}.lines(l.document.Title, in)
	for i := range title {
		title[i].height = titleSize * 1.3
	}
	subtitle := pen{size: textSize - 0.5, style: font.Bold, color: accent}.lines(l.document.Subtitle, in)
	return card{strips: slices.Concat(subtitle, title, []strip{gap(4)})}
}

// card sets one block, or two charts side by side.
func (l *layout) card(blocks []document.Block) (card, error) {
	b := blocks[0]
	if isDrawn(b) {
		return l.charts(blocks)
	}
	switch b.Kind {
	case document.KindHeading:
		title := pen{size: headingSize, style: font.Bold, color: ink}.lines(b.Title, l.page())
		return card{strips: holding(slices.Concat([]strip{gap(4)}, title, aside.lines(b.Text, l.page()))...)}, nil
	case document.KindNumbers:
		return card{strips: slices.Concat(titled(b, l.page()), l.numbers(b.Numbers))}, nil
	}
	c := card{framed: b.Title != ""}
	in := l.page()
	if c.framed {
		in = in.inset(cardPadding, cardPadding)
	}
	c.strips = slices.Concat(titled(b, in), l.content(b, in))
	if c.framed && len(c.strips) > 0 {
		c.strips[len(c.strips)-1].holds = false // a title with nothing below it does not hold the next card
	}
	return c, nil
}

func titled(b document.Block, in column) []strip {
	if b.Title == "" {
		return nil
	}
	return holding(append(cardTitle.lines(b.Title, in), gap(4))...)
}

func (l *layout) content(b document.Block, in column) []strip {
	switch {
	case b.Kind == document.KindNotice:
		return notice(b, in)
	case b.Table != nil:
		strips := l.table(b.Table.Markup(), in)
		if !b.Table.Cut {
			return strips
		}
		return slices.Concat(strips, []strip{gap(4)}, aside.lines(l.document.Say(b.Table.Note()), in))
	}
	blocks, cut := b.Markup(l.document.Language)
	if cut {
		blocks = append(blocks, markup.Text(l.document.Say(i18n.Say("This message is cut. The rest is in Belfry."))))
	}
	return l.prose(blocks, in)
}

func notice(b document.Block, in column) []strip {
	colors, known := tones[b.Tone]
	if !known {
		colors = tones[document.Info]
	}
	inner := in.inset(cardPadding, cardPadding)
	p := pen{size: textSize - 0.5, color: colors.text}
	sentence := paragraph(styled(markup.Linked(b.Text), p), textSize, inner)
	return grounded(slices.Concat(sentence, p.lines(markup.WithoutColours(b.Detail), inner)), in, colors.ground)
}
