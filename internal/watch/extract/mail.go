package extract

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"strings"
	"time"

	"github.com/emersion/go-message/mail"

	"belfry/internal/markup"
	"belfry/internal/plainjson"
	"belfry/internal/source/charset"
	"belfry/internal/source/doctext"
	"belfry/internal/tmpl"
)

// decodeMailText is how the mail library turns a part or a header into text.
func decodeMailText(name string, encoded io.Reader) (io.Reader, error) {
	return charset.Reader(encoded, name)
}

// maxForwards is how many mails deep the text of a forwarded mail is looked for.
const maxForwards = 5

// ReadMail is a mail as an item, with the time at which it says that it was sent. The item has a key if the mail has a Message-Id.
type ReadMail struct {
	Item Item
	Sent time.Time
}

// Mails reads the start of each of some mails.
func Mails(ctx context.Context, sources [][]byte) ([]ReadMail, error) {
	if len(sources) == 0 {
		return nil, nil
	}
	out, err := run(ctx, mails{sources})
	return out.Mails, err
}

type mails struct{ Sources [][]byte }

func (mails) slight() bool { return false }

func (m mails) do(context.Context) (out outcome, err error) {
	for _, source := range m.Sources {
		out.Mails = append(out.Mails, readMail(source))
	}
	return out, nil
}

// message is a mail as conditions and prompts read it.
type message struct {
	From    string `json:"from"`
	Subject string `json:"subject"`
	Date    string `json:"date"`
	Text    string `json:"text"`
}

// readMail takes what can be read of a mail that may be cut or malformed.
func readMail(source []byte) ReadMail {
	var read message
	var key string
	var sent time.Time
	reader, _ := mail.CreateReader(bytes.NewReader(source))
	if reader != nil {
		read.From, _ = reader.Header.Text("From")
		read.Subject, _ = reader.Header.Subject()
		read.Date = reader.Header.Get("Date")
		read.Text = firstText(reader, maxForwards)
		sent, _ = reader.Header.Date()
		if messageID := reader.Header.Get("Message-Id"); messageID != "" {
			key = messageID + read.Date + read.Subject
		}
	}
	subject := markup.Inline(tmpl.OneLine(cmp.Or(read.Subject, "…"), maxTitle))
	line := "**" + subject + "** · " + markup.Inline(tmpl.OneLine(read.From, 200))
	return ReadMail{Item: NewItem(key, plainjson.Encode(read), line), Sent: sent.UTC()}
}

// firstText is the start of the first part that has text and is no attachment, or that is a forwarded mail with text.
func firstText(reader *mail.Reader, forwards int) string {
	for {
		part, _ := reader.NextPart()
		if part == nil {
			return ""
		}
		if text := tmpl.OneLine(textOf(part, forwards), MaxSummary); text != "" {
			return text
		}
	}
}

func textOf(part *mail.Part, forwards int) string {
	kind := strings.ToLower(cmp.Or(part.Header.Get("Content-Type"), "text/plain"))
	if strings.HasPrefix(kind, "message/rfc822") && forwards > 0 {
		forwarded, _ := mail.CreateReader(part.Body)
		if forwarded == nil {
			return ""
		}
		return firstText(forwarded, forwards-1)
	}
	if _, inline := part.Header.(*mail.InlineHeader); !inline || !strings.HasPrefix(kind, "text/") {
		return ""
	}
	content, _ := io.ReadAll(part.Body) // the mail may be cut
	if strings.HasPrefix(kind, "text/html") {
		return doctext.HTMLText(string(content), nil)
	}
	return string(content)
}
