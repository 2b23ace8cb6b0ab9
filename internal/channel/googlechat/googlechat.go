// Package googlechat posts cards to a Google Chat webhook.
// https://developers.google.com/workspace/chat/quickstart/webhooks
package googlechat

import (
	"strings"

	"belfry/internal/channel"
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
	maxAltText = 100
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
	var images []channel.Object
	for _, image := range m.LinkedImages() {
		if strings.HasPrefix(image.URL, "https://") {
			alt := tmpl.OneLine(image.Label(), maxAltText)
			images = append(images, channel.Object{"image": channel.Object{"imageUrl": image.URL, "altText": alt}})
		}
	}
	// A card has no fixed-width font to rely on, so every table becomes records.
	pages := m.Pages(channel.Layout{Limit: maxRequest - maxFrame - len(channel.JSON(images)), Size: size, Images: len(images)})
	parts := make([]channel.Part, len(pages))
	for i, page := range pages {
		var widgets []channel.Object
		paragraphs, _ := markup.Pack(page.Blocks, maxWidget, maxWidgets, size)
		for _, blocks := range paragraphs {
			text := strings.ReplaceAll(markup.Join(blocks, html), "\n", "<br>")
			widgets = append(widgets, channel.Object{"textParagraph": channel.Object{"text": text}})
		}
		if i == len(pages)-1 {
			widgets = append(widgets, images...)
		}
		key := channel.PageKey(i)
		request := channel.Request{URL: c.With("requestId", m.ID+"-"+key), Body: payload(page.Title, widgets)}
		parts[i] = channel.Part{Key: key, Page: page, Payload: request.Body, Send: request.Post}
	}
	return parts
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
