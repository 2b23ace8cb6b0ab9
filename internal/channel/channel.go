// Package channel says how a message is sent. Package notify hands over a Message: a title, the blocks of a
// document, charts and files. A kind of channel, in its own folder, turns it into Parts, each of which is one call to its
// service, and says which failures are final. Retries and the records of deliveries belong to notify.
//
// For mail, email/letter.go lays the message out as HTML and plain text, with the charts inline and the report's
// files attached, and email/email.go sends one mail to each recipient. A chat splits a long message into pages
// (pages.go), and posts each (post.go).
package channel

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"belfry/internal/api"
	"belfry/internal/document"
	"belfry/internal/i18n"
	"belfry/internal/markup"
)

// Timeout limits one call to a service.
const Timeout = 30 * time.Second

// Kind is a kind of channel.
type Kind struct {
	// Field is its member of ChannelConfigInput.
	Field string
	// Blank returns settings that are empty but for the address, where the kind has one.
	Blank func(Hook) Channel
	// Direct says that one address is all the kind needs, and Hosts are the domains of such addresses.
	Direct bool
	Hosts  []string
	// Width is how many deliveries an instance sends to one destination at once.
	// A chat takes one, so that the parts of two messages do not mix.
	Width int
	// Uploads says that charts and files go as bytes, not as links.
	Uploads bool
	// Pages says that it opens and closes incidents, and so must hear when a thing works again.
	Pages bool
}

// Channel is a kind's settings. They are stored as their JSON.
type Channel interface {
	// Apply changes the settings to those of the kind's member of ChannelConfigInput. A stored secret is kept
	// when the input has none, unless it would then go to another server.
	Apply(input any) error
	// Describe returns the settings without their secrets.
	Describe() *api.ChannelSettings
	// Check refuses bad settings, naming the field, and tidies good ones.
	Check() error
	// Parts formats a message. The same message gives the same parts, and the zero settings do for a preview.
	Parts(m *Message) []Part
}

// Part is one call to a service.
type Part struct {
	// Key names the part within its message, so that a retry can leave out what arrived.
	Key string
	// Page is what the reader sees.
	Page
	// Payload is the request's JSON, or a mail's plain text.
	Payload []byte
	// Preview, if it is set, gives the whole HTML of a mail, with its charts at their addresses.
	Preview func() string
	// Send makes the call. Its error is an *Error.
	Send func(ctx context.Context, client *http.Client) error
}

// Page is a title with the blocks under it.
type Page struct {
	Title  string
	Blocks []markup.Block
}

// Outcome is the tone of a message.
type Outcome string

// The outcomes.
const (
	Completed Outcome = "completed"
	Warning   Outcome = "warning"
	Failed    Outcome = "failed"
)

// Message is what is to be said, in no channel's form yet.
type Message struct {
	// ID is the same on every retry.
	ID string `json:"id"`
	// Title and Subject are single lines of at most 200 characters. Without a Subject, mail takes the Title.
	Title   string  `json:"title"`
	Subject string  `json:"subject,omitempty"`
	Outcome Outcome `json:"outcome,omitempty"`
	// Body is Markdown. A run's message also has Blocks, which say the same to people, and then only programs get the Body.
	Body   string           `json:"body"`
	Blocks []document.Block `json:"blocks,omitempty"`
	// Heading and Subtitle stand above the blocks, where a form shows the Title elsewhere, as mail does in its subject.
	Heading  string `json:"heading,omitempty"`
	Subtitle string `json:"subtitle,omitempty"`
	// ForGuests is what readers with no account get, if that differs.
	ForGuests *Words `json:"forGuests,omitempty"`
	// Footnote is a line of plain text that explains the marks in the title and the body. No cut drops it.
	Footnote string `json:"footnote,omitempty"`
	// Link is where the whole of it can be read.
	Link       string   `json:"link,omitempty"`
	Recipients []string `json:"recipients,omitempty"`
	Images     []File   `json:"images,omitempty"`
	Files      []File   `json:"files,omitempty"`
	// Origin is the host at which people reach this installation.
	Origin string `json:"-"`
	// Language is that of Belfry's own words in it.
	Language string `json:"language,omitempty"`
	// Incidents are what it opens or closes at a service that pages people.
	Incidents []Incident `json:"incidents,omitempty"`
	// Thread is set by a part whose answer the later ones need. It is stored with the progress.
	Thread []string `json:"thread,omitempty"`
	// Unsubscribe has, for each recipient with no account, the link that ends their mail. SetUpBy tells them who
	// owns the schedule.
	SetUpBy     string            `json:"-"`
	Unsubscribe map[string]string `json:"-"`
	// Event is the message for programs.
	Event Event `json:"event"`
}

// Say puts one of Belfry's own sentences into the message's language.
func (m *Message) Say(sentence i18n.Text) string { return sentence.In(m.Language) }

// Words are those parts of a message that may repeat an error.
type Words struct {
	Title   string           `json:"title"`
	Subject string           `json:"subject,omitempty"`
	Heading string           `json:"heading,omitempty"`
	Body    string           `json:"body"`
	Blocks  []document.Block `json:"blocks,omitempty"`
}

// Words returns the message's own.
func (m *Message) Words() *Words {
	return &Words{Title: m.Title, Subject: m.Subject, Heading: m.Heading, Body: m.Body, Blocks: m.Blocks}
}

// AsGuest returns the message that a reader with no account gets.
func (m *Message) AsGuest() *Message {
	words := m.ForGuests
	if words == nil {
		return m
	}
	guest := *m
	guest.Title = words.Title
	guest.Subject = words.Subject
	guest.Heading = words.Heading
	guest.Body = words.Body
	guest.Blocks = words.Blocks
	return &guest
}

// Document is what the message holds. One that has only a body is that text, followed by its charts.
func (m *Message) Document() *document.Document {
	d := &document.Document{Title: cmp.Or(m.Heading, m.Title), Subtitle: m.Subtitle, Language: m.Language, Blocks: m.Blocks, Footnote: m.Footnote}
	if len(d.Blocks) > 0 {
		return d
	}
	d.Blocks = []document.Block{document.Text(m.Body)}
	for _, image := range m.Images {
		d.Blocks = append(d.Blocks, document.Block{Kind: document.KindChart, Title: image.Title, Chart: &document.Chart{Name: image.Name, ID: image.ID}})
	}
	return d
}

// Plain is the body for those who do not read Markdown.
func (m *Message) Plain() string {
	blocks, _ := markup.Parse(m.Body)
	return markup.Plain(blocks)
}

// WithFootnote ends a text with a footnote, if there is one.
func WithFootnote(text, footnote string) string {
	if footnote == "" {
		return text
	}
	return text + "\n\n" + footnote
}

// Incident is something that is wrong, or no longer is. Its key stays the same, and its words are plain text.
type Incident struct {
	Key string `json:"key"`
	// Trouble is the same for the alerts that are about one thing. A service that pages gets it as their key.
	Trouble  string `json:"-"`
	Summary  string `json:"summary"`
	Detail   string `json:"detail,omitempty"`
	Footnote string `json:"footnote,omitempty"`
	Link     string `json:"link"`
	Resolved bool   `json:"resolved"`
}

// File is a chart, an export or a script's output.
type File struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Title     string `json:"title,omitempty"`
	MediaType string `json:"mediaType"`
	// URL serves an image to whoever holds it, and another file to the run's readers. Public says whether a hosted service can reach it.
	URL    string `json:"url,omitempty"`
	Public bool   `json:"public,omitempty"`
	// Content is nil for a file that is too large to send.
	Content  []byte `json:"-"`
	TooLarge bool   `json:"-"`
}

// Event is a message as Standard Webhooks lays it out.
type Event struct {
	Type      string         `json:"type"`
	Timestamp time.Time      `json:"timestamp"`
	Data      map[string]any `json:"data"`
}

// Error is a failed call. Its message holds no secret.
type Error struct {
	Message i18n.Text
	// Permanent says that trying again cannot help.
	Permanent bool
	// PartOnly says that the other parts may still arrive.
	PartOnly bool
	// RateLimited says that the service asks for fewer calls.
	RateLimited bool
	// Wait is the pause that the service asked for, or 0.
	Wait time.Duration
}

func (e *Error) Error() string { return e.Message.String() }

// Text implements i18n.Worded.
func (e *Error) Text() i18n.Text { return e.Message }
