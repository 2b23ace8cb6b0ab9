// Package teams posts Adaptive Cards to a Microsoft Teams workflow.
// https://learn.microsoft.com/connectors/teams/
package teams

import (
	"slices"
	"strings"

	"belfry/internal/channel"
	"belfry/internal/document"
	"belfry/internal/markup"
	"belfry/internal/tmpl"
)

const (
	// maxRequest is in bytes. Teams refuses 28 KB after adding its own, and does so after it answered 202.
	maxRequest = 20_000
	// maxHead is the room kept for the card's frame and title.
	maxHead    = 2000
	maxAltText = 100
)

// Kind is Microsoft Teams.
var Kind = channel.Kind{
	Field: "teams", Width: 1, Direct: true, Hosts: []string{"api.powerplatform.com", "webhook.office.com"},
	Blank: func(h channel.Hook) channel.Channel { return &Config{Hook: h} },
}

// Config is a Teams channel.
type Config struct{ channel.Hook }

// Parts implements channel.Channel.
func (c *Config) Parts(m *channel.Message) []channel.Part {
	pages := m.Pages(channel.Layout{
		Limit:     maxRequest - maxHead,
		Size:      func(block markup.Block) int { return len(channel.JSON(elements(block, m.Language))) },
		GridWidth: 60,
		Inline:    m.LinkedImages(),
	})
	parts := make([]channel.Part, len(pages))
	for i, page := range pages {
		body := []channel.Object{heading(page.Title, m.Outcome)}
		for _, block := range page.Blocks {
			body = append(body, elements(block, m.Language)...)
		}
		request := channel.Request{URL: c.URL, Body: card(body)}
		parts[i] = channel.Part{Key: channel.PageKey(i), Page: page, Payload: request.Body, Send: request.Post}
	}
	return parts
}

func card(body []channel.Object) []byte {
	return channel.JSON(channel.Object{
		"type": "message",
		"attachments": []channel.Object{{
			"contentType": "application/vnd.microsoft.card.adaptive",
			"content": channel.Object{
				"$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
				"type":    "AdaptiveCard",
				// Workflows refuse 1.5, and with it tables.
				"version": "1.4",
				"msteams": channel.Object{"width": "Full"},
				"body":    body,
			},
		}},
	})
}

type textRun struct {
	Type          string         `json:"type"`
	Text          string         `json:"text"`
	Size          string         `json:"size,omitempty"`
	Color         string         `json:"color,omitempty"`
	Weight        string         `json:"weight,omitempty"`
	FontType      string         `json:"fontType,omitempty"`
	Italic        bool           `json:"italic,omitempty"`
	Strikethrough bool           `json:"strikethrough,omitempty"`
	IsSubtle      bool           `json:"isSubtle,omitempty"`
	SelectAction  channel.Object `json:"selectAction,omitempty"`
}

var colors = map[channel.Outcome]string{channel.Warning: "Warning", channel.Failed: "Attention"}

func heading(title string, outcome channel.Outcome) channel.Object {
	run := textRun{Type: "TextRun", Text: title, Size: "Large", Weight: "Bolder", Color: colors[outcome]}
	return channel.Object{"type": "RichTextBlock", "inlines": []textRun{run}}
}

func elements(block markup.Block, language string) []channel.Object {
	switch inset := block.Inset.(type) {
	case channel.File:
		return append(textElements(block), channel.Object{
			"type": "Image", "url": inset.URL, "altText": tmpl.OneLine(inset.Label(), maxAltText),
			"msTeams": channel.Object{"allowExpand": true},
		})
	case []document.Number:
		return columnSets(inset, language)
	}
	return textElements(block)
}

// columnSets sets key numbers side by side, two in a row, as a phone has room for.
func columnSets(numbers []document.Number, language string) (sets []channel.Object) {
	line := func(run textRun) channel.Object {
		run.Type = "TextRun"
		return channel.Object{"type": "RichTextBlock", "spacing": "None", "inlines": []textRun{run}}
	}
	for row := range slices.Chunk(numbers, 2) {
		var columns []channel.Object
		for _, n := range row {
			items := []channel.Object{
				line(textRun{Text: n.Label, IsSubtle: true}),
				line(textRun{Text: n.Amount(language), Size: "ExtraLarge", Weight: "Bolder"}),
			}
			if comparison := n.Comparison(language); comparison != "" {
				items = append(items, line(textRun{Text: comparison, Size: "Small", IsSubtle: true}))
			}
			columns = append(columns, channel.Object{"type": "Column", "width": "stretch", "items": items})
		}
		sets = append(sets, channel.Object{"type": "ColumnSet", "columns": columns})
	}
	return sets
}

// textElements gives a RichTextBlock for each line. A TextBlock would read the text as Markdown, and has no escape.
func textElements(block markup.Block) []channel.Object {
	lines := [][]textRun{nil}
	for _, span := range block.Spans {
		for i, text := range strings.Split(span.Text, "\n") {
			if i > 0 {
				lines = append(lines, nil)
			}
			if text != "" {
				lines[len(lines)-1] = append(lines[len(lines)-1], newRun(text, span.Style, block))
			}
		}
	}
	var out []channel.Object
	tight := block.Tight
	for _, runs := range lines {
		if len(runs) > 0 {
			element := channel.Object{"type": "RichTextBlock", "inlines": runs}
			if tight {
				element["spacing"] = "None"
			}
			out = append(out, element)
		}
		tight = len(runs) > 0
	}
	return out
}

// keepAlignment stops Teams from collapsing the blanks that line code and tables up.
var keepAlignment = strings.NewReplacer("  ", "\u00a0\u00a0", "\t", "\u00a0\u00a0\u00a0\u00a0")

func newRun(text string, style markup.Style, block markup.Block) textRun {
	run := textRun{Type: "TextRun", Text: text, Italic: style.Italic, Strikethrough: style.Strike, IsSubtle: block.Quote}
	if style.Bold {
		run.Weight = "Bolder"
	}
	if style.Code || block.Kind == markup.Code {
		run.FontType = "Monospace"
		run.Text = keepAlignment.Replace(text)
	}
	if style.URL != "" {
		run.Color = "Accent"
		run.SelectAction = channel.Object{"type": "Action.OpenUrl", "url": style.URL}
	}
	return run
}
