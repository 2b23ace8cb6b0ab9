package extract

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"strings"

	_ "github.com/emersion/go-message/charset" // mail in other encodings than UTF-8
	"github.com/emersion/go-message/mail"

	"belfry/internal/markup"
	"belfry/internal/plainjson"
	"belfry/internal/source/doctext"
	"belfry/internal/tmpl"
)

// Mail is the start of a message. Key tells it apart if it has no Message-Id.
type Mail struct {
	Key    string
	Source []byte
}

// Mails makes an item of each mail.
func Mails(ctx context.Context, fetched []Mail) ([]Item, error) {
	if len(fetched) == 0 {
		return nil, nil
	}
	out, err := run(ctx, mails{fetched})
	return out.Mails, err
}

type mails struct{ Fetched []Mail }

func (mails) slight() bool { return false }

func (m mails) do(context.Context) (outcome, error) {
	var list List
	for _, one := range m.Fetched {
		if err := list.Add(one.item()); err != nil {
			return outcome{}, err
		}
	}
	return outcome{Mails: list.Items}, nil
}

// message is a mail as conditions and prompts read it.
type message struct {
	From    string `json:"from"`
	Subject string `json:"subject"`
	Date    string `json:"date"`
	Text    string `json:"text"`
}

// item takes what can be read of a mail that may be cut or malformed.
func (m Mail) item() Item {
	var read message
	key := m.Key
	reader, _ := mail.CreateReader(bytes.NewReader(m.Source))
	if reader != nil {
		read.From, _ = reader.Header.Text("From")
		read.Subject, _ = reader.Header.Subject()
		read.Date = reader.Header.Get("Date")
		read.Text = firstText(reader)
		if messageID := reader.Header.Get("Message-Id"); messageID != "" {
			key = messageID + read.Date + read.Subject
		}
	}
	subject := markup.Inline(tmpl.OneLine(cmp.Or(read.Subject, "…"), 300))
	return NewItem(key, plainjson.Encode(read), "**"+subject+"** · "+markup.Inline(tmpl.OneLine(read.From, 200)))
}

// firstText is the start of the first part that has text and is no attachment.
func firstText(reader *mail.Reader) string {
	for {
		part, _ := reader.NextPart()
		if part == nil {
			return ""
		}
		kind := strings.ToLower(cmp.Or(part.Header.Get("Content-Type"), "text/plain"))
		if _, inline := part.Header.(*mail.InlineHeader); !inline || !strings.HasPrefix(kind, "text/") {
			continue
		}
		content, _ := io.ReadAll(part.Body)
		text := string(content)
		if strings.HasPrefix(kind, "text/html") {
			text = doctext.HTMLText(text, nil)
		}
		if line := tmpl.OneLine(text, MaxSummary); line != "" {
			return line
		}
	}
}
