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
	"belfry/internal/document"
	"belfry/internal/i18n"
	"belfry/internal/markup"
)

// This file is the last step from a report to a mail: it writes a channel.Message as HTML (html.go) and as text.
// Package notify makes that message from a run, with the files of package report. It stores a delivery
// in the transaction that ends the run, and sends it afterwards, with retries of its own.

// letter is a message as mail. It is the same for all who have an account.
type letter struct {
	*channel.Message
	document                 *document.Document
	body, footer             []markup.Block
	plain, html, unsubscribe string
	images, files            []channel.File
}

// newLetter takes the link that ends the mail of a recipient with no account. It is empty for any other.
func newLetter(m *channel.Message, unsubscribe string) *letter {
	var introduction []markup.Block
	if unsubscribe != "" {
		m = new(*m.AsGuest())
		m.Link = withUnsubscribe(m.Link, unsubscribe)
		introduction = []markup.Block{{Spans: []markup.Span{
			{Text: m.Say(i18n.Say("%s set up this mail.", m.SetUpBy)) + " "}, markup.Link(m.Say(i18n.Say("Unsubscribe")), unsubscribe),
		}}}
	}
	l := &letter{Message: m, document: m.Document(), images: m.UploadedImages(), files: m.UploadedFiles(), unsubscribe: unsubscribe}
	cards, shown, cut := l.cards()
	l.html = l.page(cards, slices.Concat(m.SmallPrint(cut, len(l.images)), introduction))
	l.body = shown
	l.footer = slices.Concat(m.Footer(cut, len(l.images)), introduction)
	head := []markup.Block{markup.Text(strings.TrimSpace(l.document.Title + "\n" + l.document.Subtitle))}
	l.plain = markup.Plain(slices.Concat(head, l.body, l.footer)) + "\n"
	return l
}

// withUnsubscribe lets the reader's page offer the recipient's own link to unsubscribe.
func withUnsubscribe(page, unsubscribe string) string {
	_, path, found := strings.Cut(unsubscribe, "/unsubscribe/")
	if !found || !strings.Contains(page, "/d/") {
		return page
	}
	return page + "?mail=" + path
}

// pictureOf is the place of a block's chart among the mail's images, or -1.
func (l *letter) pictureOf(b document.Block) int {
	return slices.IndexFunc(l.images, func(image channel.File) bool { return b.Chart != nil && b.Chart.ID == image.ID })
}

func (l *letter) preview() string {
	var addresses []string
	for i, image := range l.images {
		addresses = append(addresses, `src="cid:`+imageName(i), `src="`+html.EscapeString(image.URL))
	}
	return strings.NewReplacer(addresses...).Replace(l.html)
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
