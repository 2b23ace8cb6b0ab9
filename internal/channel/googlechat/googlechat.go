// Package googlechat posts cards to a Google Chat webhook.
// https://developers.google.com/workspace/chat/quickstart/webhooks
package googlechat

import (
	"slices"
	"strings"

	"github.com/samber/lo"

	"belfry/internal/channel"
	"belfry/internal/document"
	"belfry/internal/markup"
	"belfry/internal/tmpl"
)

const (
	// maxRequest is in bytes.
	maxRequest = 32_000
	// maxFrame is the room kept for the card's frame, its title twice, and the edges of its widgets.
	maxFrame = 5000
	// maxWidget keeps a paragraph widget short, yet a card far below its 100 widgets.
	maxWidget  = 4000
	maxWidgets = 50
	// insetWidgetSize is the room that a widget of an inset takes beyond its bytes, which keeps a card of many below 100 too.
	insetWidgetSize = 900
	maxAltText      = 100
)

// Kind is Google Chat.
var Kind = channel.Kind{
	Field: "googleChat", Width: 1, Direct: true, Hosts: []string{"chat.googleapis.com"},
	Blank: func(h channel.Hook) channel.Channel { return &Config{Hook: h} },
}

// Config is a Google Chat channel.
type Config struct{ channel.Hook }

// Parts implements channel.Channel.
func (c *Config) Parts(m *channel.Message) []channel.Part {
	images := slices.DeleteFunc(m.LinkedImages(), func(image channel.File) bool { return !strings.HasPrefix(image.URL, "https://") })
	sizeOnPage := func(block markup.Block) int {
		if block.Inset == nil {
			return size(block)
		}
		inset := widgetsOf([]markup.Block{block}, m.Language)
		return len(channel.JSON(inset)) + insetWidgetSize*len(inset)
	}
	// A card has no fixed-width font to rely on, so every table becomes records.
	pages := m.Pages(channel.Layout{Limit: maxRequest - maxFrame, Size: sizeOnPage, Inline: images})
	parts := make([]channel.Part, len(pages))
	for i, page := range pages {
		var widgets []channel.Object
		for _, stretch := range page.Stretches() {
			widgets = append(widgets, widgetsOf(stretch, m.Language)...)
		}
		key := channel.PageKey(i)
		request := channel.Request{URL: c.With("requestId", m.ID+"-"+key), Body: payload(page.Title, widgets)}
		parts[i] = channel.Part{Key: key, Page: page, Payload: request.Body, Send: request.Post}
	}
	return parts
}

func widgetsOf(stretch []markup.Block, language string) []channel.Object {
	switch inset := stretch[0].Inset.(type) {
	case channel.File:
		image := channel.Object{"imageUrl": inset.URL, "altText": tmpl.OneLine(inset.Label(), maxAltText)}
		return append(paragraphs(stretch), channel.Object{"image": image})
	case []document.Number:
		return lo.Map(lo.Chunk(inset, 2), func(pair []document.Number, _ int) channel.Object { return columns(pair, language) })
	}
	return paragraphs(stretch)
}

func paragraphs(text []markup.Block) []channel.Object {
	packed, _ := markup.Pack(text, maxWidget, maxWidgets, size)
	return lo.Map(packed, func(blocks []markup.Block, _ int) channel.Object {
		return channel.Object{"textParagraph": channel.Object{"text": strings.ReplaceAll(markup.Join(blocks, html), "\n", "<br>")}}
	})
}

// columns sets key numbers side by side. The widget takes two at most.
func columns(numbers []document.Number, language string) channel.Object {
	items := lo.Map(numbers, func(n document.Number, _ int) channel.Object {
		field := channel.Object{"topLabel": markup.EscapeHTML(n.Label), "text": "<b>" + markup.EscapeHTML(n.Amount(language)) + "</b>", "wrapText": true}
		if comparison := n.Comparison(language); comparison != "" {
			field["bottomLabel"] = markup.EscapeHTML(comparison)
		}
		return channel.Object{"widgets": []channel.Object{{"decoratedText": field}}}
	})
	return channel.Object{"columns": channel.Object{"columnItems": items}}
}

// payload has no top-level text, where <users/all> would ping everyone and nothing escapes it.
func payload(title string, widgets []channel.Object) []byte {
	card := channel.Object{"header": channel.Object{"title": markup.EscapeHTML(title)}}
	if len(widgets) > 0 {
		card["sections"] = []channel.Object{{"widgets": widgets}}
	}
	return channel.JSON(channel.Object{
		"fallbackText": strings.ReplaceAll(title, "<", "‹"),
		"cardsV2":      []channel.Object{{"cardId": "belfry", "card": card}},
	})
}

func size(block markup.Block) int { return len(channel.JSON(html(block))) + len("<br><br>") }

func html(block markup.Block) string {
	text := markup.InlineHTML(block.Spans, false)
	if block.Kind == markup.Code {
		text = strings.ReplaceAll(text, "  ", "\u00a0\u00a0")
	}
	if block.Quote {
		text = markup.Quoted(text, "│ ")
	}
	return strings.ReplaceAll(text, "\n", "<br>")
}
