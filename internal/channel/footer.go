package channel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"belfry/internal/i18n"
	"belfry/internal/markup"
)

// MaxImages is the most charts in one message.
const MaxImages = 10

// maxNamedFiles keeps a footer within the smallest message that a service takes.
const maxNamedFiles = 5

// Footer has the small print, and links to where it all is.
func (m *Message) Footer(cut bool, imagesShown int) []markup.Block {
	footer := m.SmallPrint(cut, imagesShown)
	if m.Link == "" {
		return footer
	}
	return append(footer, markup.Block{Spans: []markup.Span{m.LinkToAll()}})
}

// LinkToAll leads to the page that has all of the message.
func (m *Message) LinkToAll() markup.Span {
	return markup.Link(m.Say(i18n.Say("Open in Belfry")), m.Link)
}

// SmallPrint has the footnote, and says what the message leaves out.
func (m *Message) SmallPrint(cut bool, imagesShown int) []markup.Block {
	var footer []markup.Block
	if m.Footnote != "" {
		footer = append(footer, markup.Text(m.Footnote))
	}
	if notes := m.omissions(cut, imagesShown); len(notes) > 0 {
		note := markup.Span{Text: strings.Join(notes, " "), Style: markup.Style{Italic: true}}
		footer = append(footer, markup.Block{Spans: []markup.Span{note}})
	}
	unsent := lo.Filter(m.Files, func(f File, _ int) bool { return f.Content == nil })
	if len(unsent) > 0 {
		footer = append(footer, m.linksTo(unsent))
	}
	return footer
}

// omissions has a sentence for each thing that the message leaves out.
func (m *Message) omissions(cut bool, imagesShown int) []string {
	var notes []string
	if cut {
		notes = append(notes, m.Say(i18n.Say("This message is cut. The rest is in Belfry.")))
	}
	if left := len(m.Images) - imagesShown; left > 0 {
		notes = append(notes, m.Say(i18n.Say("%d charts are not shown here.", left)))
	}
	tooLarge := lo.Filter(m.Files, func(f File, _ int) bool { return f.TooLarge })
	for _, file := range lo.Slice(tooLarge, 0, maxNamedFiles) {
		notes = append(notes, m.Say(i18n.Say("%s is too large to attach.", fmt.Sprintf("%.60s", file.Name))))
	}
	return notes
}

func (m *Message) linksTo(files []File) markup.Block {
	spans := []markup.Span{{Text: m.Say(i18n.Say("Files in Belfry:"))}}
	// A mail has room for all, and its recipient may have no other way to them.
	named := lo.Ternary(len(m.Recipients) > 0, len(files), maxNamedFiles)
	for _, file := range lo.Slice(files, 0, named) {
		spans = append(spans, markup.Span{Text: " "}, markup.Link(fmt.Sprintf("%.60s", file.Name), file.URL))
	}
	if more := len(files) - named; more > 0 {
		spans = append(spans, markup.Span{Text: " " + m.Say(i18n.Say("and %d more", more))})
	}
	return markup.Block{Spans: spans}
}

// LinkedImages are the charts that a hosted service can fetch.
func (m *Message) LinkedImages() []File {
	return m.images(func(image File) bool { return !image.Public })
}

// UploadedImages are the charts whose bytes are at hand.
func (m *Message) UploadedImages() []File {
	return m.images(func(image File) bool { return image.Content == nil })
}

func (m *Message) images(without func(File) bool) []File {
	images := slices.DeleteFunc(slices.Clone(m.Images), without)
	return images[:min(len(images), MaxImages)]
}

// UploadedFiles are the files whose bytes are at hand.
func (m *Message) UploadedFiles() []File {
	return lo.Filter(m.Files, func(f File, _ int) bool { return f.Content != nil })
}

// FilePart is the part that uploads a file. Its refusal leaves the other parts to arrive.
func FilePart(f File, payload []byte, send func(context.Context, *http.Client) error) Part {
	return Part{Key: "file-" + f.ID, Page: Page{Title: f.Label()}, Payload: payload, Send: func(ctx context.Context, client *http.Client) error {
		err := send(ctx, client)
		if refused, ok := errors.AsType[*Error](err); ok {
			refused.PartOnly = refused.Permanent
		}
		return err
	}}
}

// Label is a file's title, or else its name.
func (f File) Label() string { return cmp.Or(f.Title, f.Name) }

// PageKey is the key of the part that carries the ith page.
func PageKey(i int) string { return "text-" + strconv.Itoa(i+1) }
