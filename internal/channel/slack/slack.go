// Package slack posts Block Kit messages to an incoming webhook.
// https://docs.slack.dev/messaging/sending-messages-using-incoming-webhooks
package slack

import (
	"context"
	"net/http"
	"strings"

	"belfry/internal/channel"
	"belfry/internal/markup"
	"belfry/internal/tmpl"
)

const (
	maxHeader  = 150
	maxSection = 3000
	// maxPage keeps a message's blocks well under the 13,000 characters at which Slack refuses them.
	maxPage     = 9000
	maxSections = 30
	maxAltText  = 100
)

// Kind is Slack.
var Kind = channel.Kind{
	Field: "slack", Width: 1, Direct: true, Hosts: []string{"hooks.slack.com"},
	Blank: func(h channel.Hook) channel.Channel { return &Config{Hook: h} },
}

// Config is a Slack channel.
type Config struct{ channel.Hook }

// Parts implements channel.Channel.
func (c *Config) Parts(m *channel.Message) []channel.Part {
	images := m.LinkedImages()
	pages := m.Pages(channel.Layout{Limit: maxPage, Size: size, GridWidth: 72, Images: len(images)})
	parts := make([]channel.Part, len(pages))
	for i, page := range pages {
		textOnly := payload(page, nil)
		full := textOnly
		withImages := i == len(pages)-1 && len(images) > 0
		if withImages {
			full = payload(page, images)
		}
		send := func(ctx context.Context, client *http.Client) error {
			err := channel.Request{URL: c.URL, Body: full}.Post(ctx, client)
			// An image that Slack cannot fetch fails the whole message.
			if withImages && err != nil && strings.Contains(err.Error(), "invalid_blocks") {
				return channel.Request{URL: c.URL, Body: textOnly}.Post(ctx, client)
			}
			return err
		}
		parts[i] = channel.Part{Key: channel.PageKey(i), Page: page, Payload: full, Send: send}
	}
	return parts
}

func size(block markup.Block) int { return markup.Units(mrkdwn(block)) + 2 }

func payload(page channel.Page, images []channel.File) []byte {
	blocks := []channel.Object{{
		"type": "header",
		"text": channel.Object{"type": "plain_text", "text": header(page.Title), "emoji": false},
	}}
	sections, _ := markup.Pack(page.Blocks, maxSection, maxSections, size)
	for _, section := range sections {
		blocks = append(blocks, channel.Object{
			"type": "section",
			"text": channel.Object{"type": "mrkdwn", "text": markup.Join(section, mrkdwn), "verbatim": true},
		})
	}
	for _, image := range images {
		alt := markup.EscapeHTML(tmpl.OneLine(image.Label(), maxAltText))
		blocks = append(blocks, channel.Object{"type": "image", "image_url": image.URL, "alt_text": alt})
	}
	return channel.JSON(channel.Object{"text": markup.EscapeHTML(page.Title), "blocks": blocks})
}

func header(title string) string {
	for limit := maxHeader; ; limit-- {
		if text := markup.EscapeHTML(tmpl.OneLine(title, limit)); markup.Units(text) <= maxHeader {
			return text
		}
	}
}
