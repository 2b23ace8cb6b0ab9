package slack

import (
	"github.com/samber/lo"

	"belfry/internal/channel"
	"belfry/internal/document"
	"belfry/internal/markup"
	"belfry/internal/tmpl"
)

// insetSize is the least room that an inset takes. It keeps a page below Slack's 50 blocks.
const insetSize = 450

func size(block markup.Block) int {
	text := markup.Units(mrkdwn(block)) + 2
	switch inset := block.Inset.(type) {
	case channel.File:
		return insetSize + 2*text + len(inset.URL)
	case []document.Number:
		return insetSize + text
	}
	return text
}

// payload gives a page as Block Kit. Without pictures, a chart has only its title.
func payload(page channel.Page, language string, pictures bool) []byte {
	blocks := []channel.Object{{"type": "header", "text": plainText(page.Title, maxHeader)}}
	for _, stretch := range page.Stretches() {
		image, isChart := stretch[0].Inset.(channel.File)
		numbers, areNumbers := stretch[0].Inset.([]document.Number)
		switch {
		case isChart && pictures:
			title := plainText(image.Label(), maxAltText)
			blocks = append(blocks, channel.Object{"type": "image", "title": title, "image_url": image.URL, "alt_text": title["text"]})
		case areNumbers:
			fields := lo.Map(numbers, func(n document.Number, _ int) channel.Object { return field(n, language) })
			blocks = append(blocks, channel.Object{"type": "section", "fields": fields})
		default:
			blocks = append(blocks, sections(stretch)...)
		}
	}
	return channel.JSON(channel.Object{"text": markup.EscapeHTML(page.Title), "blocks": blocks})
}

func sections(text []markup.Block) []channel.Object {
	packed, _ := markup.Pack(text, maxSection, maxSections, size)
	return lo.Map(packed, func(section []markup.Block, _ int) channel.Object {
		return channel.Object{"type": "section", "text": styledText(markup.Join(section, mrkdwn))}
	})
}

func field(n document.Number, language string) channel.Object {
	spans := []markup.Span{{Text: tmpl.OneLine(n.Label, maxHeader) + "\n"}, {Text: n.Amount(language), Style: markup.Style{Bold: true}}}
	if comparison := n.Comparison(language); comparison != "" {
		spans = append(spans, markup.Span{Text: "\n" + comparison})
	}
	return styledText(mrkdwn(markup.Block{Spans: spans}))
}

func styledText(text string) channel.Object {
	return channel.Object{"type": "mrkdwn", "text": text, "verbatim": true}
}

// plainText shortens a text so that it has at most so many characters once it is escaped.
func plainText(text string, most int) channel.Object {
	for limit := most; ; limit-- {
		if escaped := markup.EscapeHTML(tmpl.OneLine(text, limit)); markup.Units(escaped) <= most {
			return channel.Object{"type": "plain_text", "text": escaped, "emoji": false}
		}
	}
}
