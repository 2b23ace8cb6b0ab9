// Package discord posts embeds to a Discord webhook.
// https://github.com/discord/discord-api-docs/tree/main/developers/resources
package discord

import (
	"context"
	"net/http"
	"regexp"
	"strings"

	"belfry/internal/channel"
	"belfry/internal/markup"
	"belfry/internal/tmpl"
)

const (
	maxTitle       = 256
	maxDescription = 4096
	imageName      = "chart.png"
	// userAgent has the form that Discord asks for; it may block others.
	userAgent = "DiscordBot (belfry, 1)"
	// wordJoiner is invisible, and keeps the characters around it from being read together.
	wordJoiner = "\u2060"
)

// Kind is Discord.
var Kind = channel.Kind{
	Field: "discord", Width: 1, Uploads: true, Direct: true, Hosts: []string{"discord.com", "discordapp.com"},
	Blank: func(h channel.Hook) channel.Channel { return &Config{Hook: h} },
}

// Config is a Discord channel.
type Config struct{ channel.Hook }

var colors = map[channel.Outcome]int{channel.Completed: 0x2f9e44, channel.Warning: 0xf08c00, channel.Failed: 0xe03131}

// Parts implements channel.Channel.
func (c *Config) Parts(m *channel.Message) []channel.Part {
	images := m.UploadedImages()
	pages := m.Pages(channel.Layout{
		Limit:     maxDescription,
		Size:      func(block markup.Block) int { return markup.Units(markdown(block)) + 2 },
		GridWidth: 56,
		Apart:     images,
	})
	// Without wait, Discord answers before it knows whether the message was saved.
	address := c.With("wait", "true")
	parts := make([]channel.Part, len(pages))
	for i, page := range pages {
		embed := channel.Object{"title": title(page.Title), "color": colors[m.Outcome]}
		if len(page.Blocks) > 0 {
			embed["description"] = markup.Join(page.Blocks, markdown)
		}
		request := channel.Request{URL: address, Header: http.Header{"User-Agent": {userAgent}}, Body: payload(embed)}
		parts[i] = channel.Part{Key: channel.PageKey(i), Page: page, Payload: request.Body, Send: request.Post}
	}
	for _, image := range images {
		body := payload(channel.Object{"title": title(image.Label()), "image": channel.Object{"url": "attachment://" + imageName}})
		parts = append(parts, channel.FilePart(image, body, upload(address, map[string]string{"payload_json": string(body)}, imageName, image)))
	}
	for _, file := range m.UploadedFiles() {
		parts = append(parts, channel.FilePart(file, []byte("{}"), upload(address, nil, file.Name, file)))
	}
	return parts
}

func payload(embed channel.Object) []byte {
	return channel.JSON(channel.Object{"embeds": []channel.Object{embed}, "allowed_mentions": channel.Object{"parse": []string{}}})
}

func upload(address string, fields map[string]string, name string, file channel.File) func(context.Context, *http.Client) error {
	return func(ctx context.Context, client *http.Client) error {
		request := channel.Upload(address, fields, "files[0]", name, file)
		request.Header.Set("User-Agent", userAgent)
		return request.Post(ctx, client)
	}
}

// title escapes less than a description does: a title has styles, but no links or lists.
func title(text string) string {
	for limit := maxTitle; ; limit-- {
		if escaped := escape(tmpl.OneLine(text, limit), "\\*_~`|"); markup.Units(escaped) <= maxTitle {
			return escaped
		}
	}
}

var noMention = strings.NewReplacer("@everyone", "@"+wordJoiner+"everyone", "@here", "@"+wordJoiner+"here").Replace

// listNumber is what Discord would count on from the first of several.
var listNumber = regexp.MustCompile(`(?m)^( *\d+)\.( )`)

func markdown(block markup.Block) string {
	if block.Kind == markup.Code {
		code := noMention(markup.Visible(block.Spans))
		return "```\n" + strings.ReplaceAll(code, "``", "`"+wordJoiner+"`"+wordJoiner) + "\n```"
	}
	var out strings.Builder
	for _, span := range block.Spans {
		out.WriteString(inline(span))
	}
	text := listNumber.ReplaceAllString(out.String(), `$1\.$2`)
	if block.Quote {
		return markup.Quoted(text, "> ")
	}
	return text
}

func inline(span markup.Span) string {
	text := escape(span.Text, "\\*_~`|[]<")
	switch {
	case span.URL != "" && span.URL == span.Text:
		text = "<" + span.URL + ">"
	case span.URL != "":
		text = markup.Wrap(text, "[", "]("+span.URL+")")
	case span.Code && !strings.Contains(span.Text, "`"):
		text = markup.Wrap(noMention(span.Text), "`", "`")
	}
	if span.Strike {
		text = markup.Wrap(text, "~~", "~~")
	}
	if span.Italic {
		text = markup.Wrap(text, "*", "*")
	}
	if span.Bold {
		text = markup.Wrap(text, "**", "**")
	}
	return text
}

// escape puts a backslash before marks, and before what would start a heading, quote or list.
func escape(text, marks string) string {
	var out strings.Builder
	runes := []rune(noMention(text))
	lineStart := true
	for i, r := range runes {
		if lineStart && strings.ContainsRune("#>-", r) || strings.ContainsRune(marks, r) && (r != '_' || !markup.InWord(runes, i)) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
		lineStart = r == '\n' || lineStart && r == ' '
	}
	return out.String()
}
