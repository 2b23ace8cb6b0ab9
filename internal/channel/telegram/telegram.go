// Package telegram sends HTML messages and photos through a Telegram bot.
// https://core.telegram.org/bots/api
package telegram

import (
	"cmp"
	"context"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/channel"
	"belfry/internal/markup"
	"belfry/internal/netguard"
	"belfry/internal/tmpl"
)

// DefaultAPI is the address of Telegram's own Bot API server.
const DefaultAPI = "https://api.telegram.org"

// A message has three limits at once: characters once parsed, bytes before, and styled spans.
const (
	maxText    = 4096
	maxBytes   = 32768
	maxSpans   = 100
	maxCaption = 200
)

const quoteBar = "│ "

// Kind is Telegram.
var Kind = channel.Kind{
	Field: "telegram", Width: 1, Uploads: true,
	Blank: func(channel.Hook) channel.Channel { return &Config{} },
}

// Config is a bot and its chat.
type Config struct {
	BotToken string `json:"botToken"`
	ChatID   string `json:"chatId"`
	APIURL   string `json:"apiUrl,omitempty"`
}

// Apply implements channel.Channel.
func (c *Config) Apply(input any) error {
	in := input.(*api.TelegramInput)
	apiURL := api.Or(in.APIURL, c.APIURL)
	if in.BotToken == "" && c.BotToken != "" && apiURL != c.APIURL {
		return apperr.Invalid("botToken", "must be given again when the server changes")
	}
	*c = Config{BotToken: cmp.Or(in.BotToken, c.BotToken), ChatID: in.ChatID, APIURL: apiURL}
	return nil
}

// Describe implements channel.Channel.
func (c *Config) Describe() *api.ChannelSettings {
	return &api.ChannelSettings{Host: channel.HostOf(cmp.Or(c.APIURL, DefaultAPI)), ChatID: &c.ChatID, APIURL: api.NilIfZero(c.APIURL)}
}

var tokenForm = regexp.MustCompile(`^[\w:.-]{1,200}$`)

// Check implements channel.Channel.
func (c *Config) Check() (err error) {
	c.BotToken = strings.TrimSpace(c.BotToken)
	if !tokenForm.MatchString(c.BotToken) {
		return apperr.Invalid("botToken", "is not a bot token, which looks like 123456:ABC-def")
	}
	c.ChatID, err = apperr.Name("chatId", c.ChatID)
	if err != nil {
		return err
	}
	c.APIURL = strings.TrimRight(strings.TrimSpace(c.APIURL), "/")
	if c.APIURL != "" {
		_, err = netguard.CheckURL("apiUrl", c.APIURL)
	}
	return err
}

func (c *Config) method(name string) string {
	return cmp.Or(c.APIURL, DefaultAPI) + "/bot" + c.BotToken + "/" + name
}

// Parts implements channel.Channel.
func (c *Config) Parts(m *channel.Message) []channel.Part {
	images := m.UploadedImages()
	pages := m.Pages(channel.Layout{
		Limit: maxText - size(heading(m.Title+" (5/5)")), Size: size, GridWidth: 44, Apart: images,
	})
	var parts []channel.Part
	for i, page := range pages {
		request := channel.Request{URL: c.method("sendMessage"), Body: channel.JSON(channel.Object{
			"chat_id":              c.ChatID,
			"text":                 html(heading(page.Title)) + "\n\n" + markup.Join(page.Blocks, html),
			"parse_mode":           "HTML",
			"link_preview_options": channel.Object{"is_disabled": true},
		})}
		parts = append(parts, channel.Part{Key: channel.PageKey(i), Page: page, Payload: request.Body, Send: request.Post})
	}
	for _, image := range images {
		parts = append(parts, c.photo(image))
	}
	for _, file := range m.UploadedFiles() {
		fields := map[string]string{"chat_id": c.ChatID}
		parts = append(parts, channel.FilePart(file, channel.JSON(fields), func(ctx context.Context, client *http.Client) error {
			return channel.Upload(c.method("sendDocument"), fields, "document", file.Name, file).Post(ctx, client)
		}))
	}
	return parts
}

func (c *Config) photo(image channel.File) channel.Part {
	caption := tmpl.OneLine(image.Label(), maxCaption)
	fields := map[string]string{"chat_id": c.ChatID, "caption": noMention(caption)}
	part := channel.FilePart(image, channel.JSON(fields), func(ctx context.Context, client *http.Client) error {
		return channel.Upload(c.method("sendPhoto"), fields, "photo", "chart.png", image).Post(ctx, client)
	})
	part.Key = "photo-" + image.ID
	part.Title = caption
	return part
}

func heading(title string) markup.Block {
	return markup.Block{Spans: []markup.Span{{Text: title, Style: markup.Style{Bold: true}}}}
}

// size is the largest share of any of the three limits, on the scale of maxText.
func size(block markup.Block) int {
	written := html(block)
	text := markup.Visible(defused(block))
	if block.Quote {
		text = markup.Quoted(text, quoteBar)
	}
	return 2 + max(
		markup.Units(text),
		len(written)/(maxBytes/maxText),
		strings.Count(written, "</")*(maxText/maxSpans+1),
	)
}

func html(block markup.Block) string {
	spans := defused(block)
	switch {
	case block.Kind == markup.Code:
		return "<pre>" + markup.EscapeHTML(markup.Visible(spans)) + "</pre>"
	case block.Quote:
		return markup.Quoted(markup.InlineHTML(spans, true), quoteBar)
	}
	return markup.InlineHTML(spans, true)
}

// defused returns a block's spans with no mention in them. Code has none.
func defused(block markup.Block) []markup.Span {
	if block.Kind == markup.Code {
		return block.Spans
	}
	spans := slices.Clone(block.Spans)
	for i, span := range spans {
		if !span.Code {
			spans[i].Text = noMention(span.Text)
		}
	}
	return spans
}

var mention = regexp.MustCompile(`\B@\b`)

// noMention puts an invisible word joiner after the @ of a name. Telegram has no switch for mentions.
func noMention(text string) string { return mention.ReplaceAllString(text, "@\u2060") }
