package email

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"html"
	netmail "net/mail"
	"slices"
	"strings"

	"github.com/wneessen/go-mail"

	"belfry/internal/channel"
	"belfry/internal/i18n"
	"belfry/internal/markup"
)

// This file is the last step from a report to a mail: it writes a channel.Message as HTML and as text.
// Package notify makes that message from a run, with the files of package report. It stores a delivery
// in the transaction that ends the run, and sends it afterwards, with retries of its own.

// Mail programs drop style sheets, so every tag carries its own style.
var styles = map[string]string{
	"h2":         "margin:22px 0 8px;font-size:17px",
	"p":          "margin:0 0 12px",
	"ul":         "margin:0 0 12px;padding-left:24px",
	"ol":         "margin:0 0 12px;padding-left:24px",
	"blockquote": "margin:0 0 12px;padding-left:12px;border-left:3px solid #dee2e6;color:#495057",
	"pre":        "margin:0 0 12px;padding:12px;background:#f1f3f5;border-radius:4px;font-size:13px;white-space:pre-wrap",
	"hr":         "border:0;border-top:1px solid #dee2e6;margin:16px 0",
	"table":      "border-collapse:collapse;margin:0 0 16px",
	"th":         "padding:6px 12px;border-bottom:2px solid #adb5bd",
	"td":         "padding:6px 12px;border-bottom:1px solid #dee2e6",
}

var colors = map[channel.Outcome]string{channel.Completed: "#2f9e44", channel.Warning: "#f08c00", channel.Failed: "#e03131"}

const frame = `<!doctype html>
<html><head><meta charset="utf-8"><meta name="viewport" content="width=device-width"></head>
<body style="margin:0;padding:16px;background:#f1f3f5">
<div style="max-width:680px;margin:0 auto;padding:24px;background:#fff;color:#212529;border-top:4px solid %s;` +
	`font:15px/1.5 -apple-system,'Segoe UI',Roboto,Helvetica,Arial,sans-serif;overflow-wrap:break-word">
<h1 style="margin:0 0 16px;font-size:20px;line-height:1.3">%s</h1>
%s<div style="margin-top:20px;font-size:13px;color:#495057">%s</div>
</div></body></html>
`

// letter is a message as mail. It is the same for all who have an account.
type letter struct {
	*channel.Message
	body, footer             []markup.Block
	plain, html, unsubscribe string
	images, files            []channel.File
}

func newLetter(m *channel.Message, unsubscribe string) *letter {
	body, cut := markup.Parse(m.Body)
	l := &letter{Message: m, body: body, images: m.UploadedImages()}
	l.files = m.UploadedFiles()
	l.footer = m.Footer(cut, len(l.images))
	l.unsubscribe = unsubscribe
	if unsubscribe != "" {
		l.footer = append(l.footer, markup.Block{Spans: []markup.Span{
			{Text: m.Say(i18n.Say("%s set up this mail.", m.SetUpBy)) + " "}, markup.Link(m.Say(i18n.Say("Unsubscribe")), unsubscribe),
		}})
	}
	content := markup.HTML(body, styles)
	for i, image := range l.images {
		content += fmt.Sprintf(`<p style="margin:16px 0"><img src="cid:%s" alt="%s" style="max-width:100%%;height:auto"></p>`+"\n",
			imageName(i), html.EscapeString(image.Label()))
	}
	l.html = fmt.Sprintf(frame, cmp.Or(colors[m.Outcome], "#adb5bd"), html.EscapeString(m.Title), content, markup.HTML(l.footer, styles))
	l.plain = markup.Plain(slices.Concat([]markup.Block{markup.Text(m.Title)}, body, l.footer)) + "\n"
	return l
}

func imageName(i int) string { return fmt.Sprintf("chart-%d.png", i+1) }

func (l *letter) compose(from, recipient string) (*mail.Msg, error) {
	sender, err := netmail.ParseAddress(from)
	if err != nil {
		return nil, fmt.Errorf("reading the sender: %w", err)
	}
	msg := mail.NewMsg()
	msg.FromMailAddress(sender)
	msg.ToMailAddress(&netmail.Address{Address: recipient})
	msg.Subject(cmp.Or(l.Subject, l.Title))
	msg.SetUserAgent("Belfry")
	// It keeps out-of-office replies away.
	msg.SetGenHeader("Auto-Submitted", "auto-generated")
	if l.unsubscribe != "" {
		// RFC 8058. The address must not be folded or encoded.
		msg.SetGenHeaderPreformatted(mail.HeaderListUnsubscribe, "<"+l.unsubscribe+">")
		msg.SetGenHeader(mail.HeaderListUnsubscribePost, "List-Unsubscribe=One-Click")
	}
	// A retry has the same id, by which a mailbox can drop a repeat.
	digest := sha256.Sum256([]byte(recipient))
	msg.SetMessageIDWithValue(fmt.Sprintf("%s.%x%s", l.ID, digest[:4], sender.Address[strings.LastIndexByte(sender.Address, '@'):]))

	msg.SetBodyString(mail.TypeTextPlain, l.plain)
	msg.AddAlternativeString(mail.TypeTextHTML, l.html)
	for i, image := range l.images {
		msg.EmbedReadSeeker(imageName(i), bytes.NewReader(image.Content), mail.WithFileContentType(mail.ContentType(image.MediaType)))
	}
	for _, file := range l.files {
		msg.AttachReadSeeker(file.Name, bytes.NewReader(file.Content), mail.WithFileContentType(mail.ContentType(file.MediaType)))
	}
	return msg, nil
}
