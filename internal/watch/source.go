package watch

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"

	"github.com/tidwall/gjson"
	"github.com/tomnomnom/linkheader"

	"belfry/internal/apperr"
	"belfry/internal/flow/plan"
	"belfry/internal/httpcall"
	"belfry/internal/markup"
	"belfry/internal/plainjson"
	"belfry/internal/secret"
	"belfry/internal/source/datasource"
	"belfry/internal/tmpl"
	"belfry/internal/watch/extract"
)

const (
	maxAnswer = 8 << 20
	maxPages  = 20
	// maxRedirects is for a feed, which has no secret header.
	maxRedirects = 5
)

// reading is what a source gave.
type reading struct {
	items []extract.Item
	// fields are what a condition can read beside the items, such as status and body.
	fields map[string]json.RawMessage
	cursor cursor
	// unchanged says that the source gave no items because they are as they were.
	unchanged bool
}

func (c *check) read(ctx context.Context) (reading, error) {
	switch from := c.Source; {
	case from.SQL != nil:
		return c.readRows(ctx)
	case from.Feed != nil:
		return c.readFeed(ctx)
	case from.Mailbox != nil:
		return c.readMail(ctx)
	}
	return c.readAddress(ctx)
}

func (c *check) readRows(ctx context.Context) (r reading, err error) {
	output, err := c.Flows.Query(ctx, c.attempt, c.Source.SQL, c.vars, datasource.Query{MaxRows: extract.MaxItems})
	if err != nil {
		return r, err
	}
	if err := json.Unmarshal(output, &r.fields); err != nil {
		return r, err
	}
	r.items, err = extract.Records(gjson.GetBytes(output, "rows"), c.ItemKey)
	return r, err
}

// call is the request of an address or a feed.
func (c *check) call() httpcall.Call {
	secrets, _ := c.Box.OpenSet(c.sealed, secret.Headers{}) // those that cannot be decrypted count as not stored
	call := httpcall.Call{Request: c.Source.request(), Vars: c.vars, Attempt: c.attempt, Secrets: secrets, Trusted: c.Trusted}
	if c.attempt != nil {
		call.HolderID = c.attempt.Schedule.ID
	}
	return call
}

// wasJSON is the cursor of an address that has given JSON. A page in its place, such as one for signing in, is then a failure.
const wasJSON = "JSON"

// judgesStatus reports whether an answer that is no success is for the condition to judge.
func (c *check) judgesStatus() bool {
	paths, _ := plan.Reads("", c.Condition) // it was checked on save, and may be empty
	return slices.Contains(paths, "status")
}

// movedTo is where an address has moved for good within its origin, or nil.
func movedTo(answer *httpcall.Answer) *url.URL {
	if answer == nil || answer.Status != http.StatusMovedPermanently && answer.Status != http.StatusPermanentRedirect {
		return nil
	}
	moved, err := answer.URL.Parse(answer.Header.Get("Location"))
	if err != nil || moved.Host != answer.URL.Host {
		return nil
	}
	if moved.Scheme != answer.URL.Scheme && moved.Scheme != "https" {
		return nil
	}
	return moved
}

func fieldsOf(status int, body json.RawMessage) map[string]json.RawMessage {
	return map[string]json.RawMessage{"status": plainjson.Encode(status), "body": body}
}

// readAddress gives the items of all pages, with the status and the body of the first.
func (c *check) readAddress(ctx context.Context) (r reading, err error) {
	var next *url.URL
	var all extract.List
	call := c.call()
	for page := 1; ; page++ {
		answer, err := c.Calls.Fetch(ctx, call, maxAnswer, func(out *httpcall.Outgoing) {
			if next != nil {
				out.URL = next
			}
		})
		if moved := movedTo(answer); moved != nil && page < maxPages {
			next = moved
			continue
		}
		if err != nil && answer != nil && page == 1 && c.judgesStatus() {
			return reading{fields: fieldsOf(answer.Status, plan.Parse(answer.Body))}, nil
		}
		if err != nil {
			return r, err
		}
		content, err := extract.Answer{
			Body: answer.Body, ContentType: answer.Header.Get("Content-Type"),
			ItemsPath: c.ItemsPath, ItemKey: c.ItemKey, Selector: c.Selector, MustBeJSON: c.state.Cursor.Version == wasJSON,
		}.Read(ctx)
		if err != nil {
			return r, err
		}
		if err := all.Add(hideIn(content.Items, answer.Secrets)...); err != nil {
			return r, err
		}
		r.items = all.Items
		if r.fields == nil {
			r.fields = fieldsOf(answer.Status, json.RawMessage(answer.Secrets.Hide(string(content.Body))))
		}
		if !content.IsJSON {
			return r, nil
		}
		r.cursor.Version = wasJSON
		next, err = nextPage(answer)
		if next == nil {
			return r, err
		}
		if page == maxPages {
			return r, apperr.Limit("", "it has over %d pages; narrow the address", maxPages)
		}
	}
}

// hideIn masks items once more. A secret that tags or another character set had disguised shows only in the parsed text.
func hideIn(items []extract.Item, secrets secret.Masker) []extract.Item {
	for i, item := range items {
		value := secrets.Hide(string(item.Value))
		if value != string(item.Value) {
			items[i] = extract.NewItem(secrets.Hide(item.Key), json.RawMessage(value), secrets.Hide(item.Line))
		}
	}
	return items
}

// nextPage is nil after the last page.
func nextPage(answer *httpcall.Answer) (*url.URL, error) {
	links := linkheader.ParseMultiple(answer.Header.Values("Link")).FilterByRel("next")
	if len(links) == 0 {
		return nil, nil
	}
	// The request's headers and secrets are for one origin.
	next, err := answer.URL.Parse(links[0].URL)
	if err != nil || next.Host != answer.URL.Host || next.Scheme != answer.URL.Scheme {
		return nil, apperr.Invalid("", "its next page is at another host")
	}
	return next, nil
}

// fetchFeed asks only for a feed that has changed, and follows redirects.
func (c *check) fetchFeed(ctx context.Context) (*httpcall.Answer, error) {
	onlyIfChanged := func(out *httpcall.Outgoing) {
		if etag := c.state.Cursor.Version; etag != "" {
			out.Header.Set("If-None-Match", etag)
		}
		if modified := c.state.Cursor.Position; modified != "" {
			out.Header.Set("If-Modified-Since", modified)
		}
	}
	call := c.call()
	for redirects := 0; ; redirects++ {
		answer, err := c.Calls.Fetch(ctx, call, maxAnswer, onlyIfChanged)
		redirected := err != nil && answer != nil && answer.Status/100 == 3
		if !redirected || redirects == maxRedirects {
			return answer, err
		}
		moved, parseErr := answer.URL.Parse(answer.Header.Get("Location"))
		if parseErr != nil {
			return nil, err
		}
		call.Request.URL = tmpl.Literal(moved.String())
		call.Trusted = call.Trusted && moved.Host == answer.URL.Host
		call.AlsoHide = answer.Secrets
	}
}

func (c *check) readFeed(ctx context.Context) (reading, error) {
	answer, err := c.fetchFeed(ctx)
	if err != nil {
		return reading{}, err
	}
	if answer.Status == http.StatusNotModified {
		return reading{cursor: c.state.Cursor, unchanged: true}, nil
	}
	entries, err := extract.Feed(ctx, answer.Body)
	if err != nil {
		return reading{}, err
	}
	var all extract.List
	for _, entry := range entries {
		if err := all.Add(entryItem(entry, answer)); err != nil {
			return reading{}, err
		}
	}
	next := cursor{Version: answer.Header.Get("ETag"), Position: answer.Header.Get("Last-Modified")}
	return reading{items: hideIn(all.Items, answer.Secrets), cursor: next}, nil
}

// entryItem resolves an entry's link here and not in the parser's child process, since the feed's address may hold a secret.
func entryItem(entry extract.Entry, answer *httpcall.Answer) extract.Item {
	link := entry.Link
	if whole, err := answer.URL.Parse(link); err == nil && link != "" {
		link = answer.Secrets.Hide(whole.String())
	}
	line := markup.Inline(entry.Title)
	if safe := markup.Link("", link).URL; safe != "" {
		line = "[" + line + "](" + safe + ")"
	}
	return extract.NewItem(entry.Key, plainjson.Encode(struct {
		Title   string `json:"title"`
		Link    string `json:"link"`
		Summary string `json:"summary"`
	}{entry.Title, link, entry.Summary}), line)
}
