// Package ntfy publishes to a topic of an ntfy server.
// https://docs.ntfy.sh/publish/#publish-as-json
package ntfy

import (
	"cmp"
	"context"
	"net/http"
	"regexp"
	"strings"

	"github.com/samber/lo"

	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/channel"
	"belfry/internal/markup"
	"belfry/internal/netguard"
)

// maxMessage is in bytes. The server makes a file of a longer one.
const maxMessage = 4000

// Kind is ntfy.
var Kind = channel.Kind{Field: "ntfy", Width: 1, Blank: func(channel.Hook) channel.Channel { return &Config{} }}

// Config is a topic's address, which is a secret where the server asks for no token.
type Config struct {
	channel.Hook
	Token string `json:"token,omitempty"`
}

// Apply implements channel.Channel.
func (c *Config) Apply(input any) error {
	in := input.(*api.NtfyInput)
	if in.Token == nil && c.Token != "" && in.URL != "" && netguard.Origin(in.URL) != netguard.Origin(c.URL) {
		return apperr.Invalid("token", "must be given again when the server changes")
	}
	c.URL = strings.TrimRight(cmp.Or(in.URL, c.URL), "/ ")
	c.Token = strings.TrimSpace(api.Or(in.Token, c.Token))
	return nil
}

// Describe implements channel.Channel.
func (c *Config) Describe() *api.ChannelSettings {
	return &api.ChannelSettings{Host: channel.HostOf(c.URL), HasSecret: c.Token != ""}
}

var withTopic = regexp.MustCompile(`^(https?://[^?#]+/)([-\w]{1,64})$`)

// Check implements channel.Channel.
func (c *Config) Check() error {
	if err := c.Hook.Check(); err != nil || withTopic.MatchString(c.URL) {
		return err
	}
	return apperr.Invalid("url", "must end with the topic, as in https://ntfy.sh/my-topic")
}

var priorities = map[channel.Outcome]int{channel.Warning: 4, channel.Failed: 5}

// Parts implements channel.Channel. The text is plain, since the phone apps show no Markdown.
func (c *Config) Parts(m *channel.Message) []channel.Part {
	address := withTopic.FindStringSubmatch(c.URL)
	size := func(block markup.Block) int { return len(markup.Plain([]markup.Block{block})) + 2 }
	return lo.Map(m.Pages(channel.Layout{Limit: maxMessage, Size: size, GridWidth: 36}), func(page channel.Page, i int) channel.Part {
		message := channel.Object{"title": page.Title, "message": markup.Plain(page.Blocks), "click": m.Link, "priority": cmp.Or(priorities[m.Outcome], 3)}
		return channel.Part{Key: channel.PageKey(i), Page: page, Payload: channel.JSON(message), Send: func(ctx context.Context, client *http.Client) error {
			request := channel.Request{URL: address[1], Header: http.Header{}, Body: channel.JSON(lo.Assign(message, channel.Object{"topic": address[2]}))}
			if c.Token != "" {
				request.Header.Set("Authorization", "Bearer "+c.Token)
			}
			return (&channel.Keyed{Key: address[2]}).Hide((&channel.Keyed{Key: c.Token}).Hide(request.Post(ctx, client)))
		}}
	})
}
