// Package slack posts Block Kit messages to an incoming webhook.
// https://docs.slack.dev/messaging/sending-messages-using-incoming-webhooks
package slack

import (
	"context"
	"net/http"
	"strings"

	"belfry/internal/channel"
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
	pages := m.Pages(channel.Layout{Limit: maxPage, Size: size, GridWidth: 72, Inline: m.LinkedImages()})
	parts := make([]channel.Part, len(pages))
	for i, page := range pages {
		textOnly := payload(page, m.Language, false)
		full := payload(page, m.Language, true)
		withImages := len(full) != len(textOnly)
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
