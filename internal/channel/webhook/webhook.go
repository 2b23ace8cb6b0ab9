// Package webhook posts a message as JSON, signed as Standard Webhooks when there is a secret.
// https://github.com/standard-webhooks/standard-webhooks/blob/main/spec/standard-webhooks.md
package webhook

import (
	"cmp"
	"context"
	"encoding/base64"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"time"

	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/channel"
	"belfry/internal/i18n"
	"belfry/internal/markup"
)

const (
	secretPrefix = "whsec_"
	minKey       = 24
	maxKey       = 64
)

// Kind is the plain webhook.
var Kind = channel.Kind{
	Field: "webhook", Width: 100, Direct: true,
	Blank: func(h channel.Hook) channel.Channel { return &Config{Hook: h} },
}

// Config is a webhook channel.
type Config struct {
	channel.Hook
	Secret string `json:"secret,omitempty"`
}

// Apply implements channel.Channel.
func (c *Config) Apply(input any) error {
	in := input.(*api.WebhookInput)
	c.URL = cmp.Or(in.URL, c.URL)
	c.Secret = api.Or(in.Secret, c.Secret)
	return nil
}

// Describe implements channel.Channel.
func (c *Config) Describe() *api.ChannelSettings {
	return &api.ChannelSettings{Host: channel.HostOf(c.URL), HasSecret: c.Secret != ""}
}

// Check implements channel.Channel.
func (c *Config) Check() error {
	c.Secret = strings.TrimSpace(c.Secret)
	if c.Secret != "" {
		if err := CheckSecret("secret", c.Secret); err != nil {
			return err
		}
	}
	return c.Hook.Check()
}

// CheckSecret refuses a signing secret that Standard Webhooks does not take.
func CheckSecret(field, secret string) error {
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, secretPrefix))
	if err != nil || len(key) < minKey || len(key) > maxKey {
		return apperr.Invalid(field, "must be %s and the base64 of %d to %d bytes; generate one in the app, or with `openssl rand -base64 32`",
			secretPrefix, minKey, maxKey)
	}
	return nil
}

// Parts implements channel.Channel.
func (c *Config) Parts(m *channel.Message) []channel.Part {
	images := []channel.Object{}
	for _, image := range m.Images {
		images = append(images, channel.Object{"title": image.Label(), "url": image.URL})
	}
	files := []channel.Object{}
	for _, file := range m.Files {
		files = append(files, channel.Object{"name": file.Name, "url": file.URL})
	}
	event := m.Event
	event.Data = channel.Object{
		"title": m.Title, "url": m.Link, "images": images, "files": files,
		"message": channel.WithFootnote(m.Body, m.Footnote), "text": channel.WithFootnote(m.Plain(), m.Footnote),
	}
	maps.Copy(event.Data, m.Event.Data)
	payload := channel.JSON(event)

	send := func(ctx context.Context, client *http.Client) error {
		header, err := Sign(c.Secret, m.ID, payload)
		if err != nil {
			return &channel.Error{Message: i18n.Say("the signing secret is not valid"), Permanent: true}
		}
		return channel.Request{URL: c.URL, Header: header, Body: payload}.Post(ctx, client)
	}
	blocks, _ := markup.Parse(m.Body)
	if m.Footnote != "" {
		blocks = append(blocks, markup.Text(m.Footnote))
	}
	return []channel.Part{{Key: "event", Page: channel.Page{Title: m.Title, Blocks: blocks}, Payload: payload, Send: send}}
}

// Sign returns the headers of Standard Webhooks. With no secret they have no signature.
func Sign(secret, id string, payload []byte) (http.Header, error) {
	now := time.Now()
	header := http.Header{}
	header.Set(standard.HeaderWebhookID, id)
	header.Set(standard.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	if secret == "" {
		return header, nil
	}
	signer, err := standard.NewWebhook(secret)
	if err != nil {
		return nil, err
	}
	signature, err := signer.Sign(id, now, payload)
	header.Set(standard.HeaderWebhookSignature, signature)
	return header, err
}
