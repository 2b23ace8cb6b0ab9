package watch

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"

	"github.com/samber/lo"
	"github.com/tidwall/gjson"
	"github.com/tomnomnom/linkheader"

	"belfry/internal/apperr"
	"belfry/internal/flow"
	"belfry/internal/flow/plan"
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
	items  []extract.Item
	fields map[string]json.RawMessage
	cursor [2]string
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

// fetch completes an exchange with what all of a check's requests share.
func (c *check) fetch(ctx context.Context, x flow.Exchange) (*flow.Answer, error) {
	x.Vars, x.Sealed, x.Limit = c.vars, c.sealed, maxAnswer
	if c.attempt != nil {
		x.HolderID = c.attempt.Schedule.ID
	}
	return c.Flows.Exchange(ctx, c.attempt, x)
}

// wasJSON is the cursor of an address that has given JSON. A page in its place, such as one for signing in, is then a failure.
const wasJSON = "JSON"

// judgesStatus reports whether an answer that is no success is for the condition to judge.
func (c *check) judgesStatus() bool {
	paths, _ := plan.Reads("", c.Condition) // it was checked on save, and may be empty
	return slices.Contains(paths, "status")
}

// movedTo is where an address has moved for good within its origin, or nil.
func movedTo(answer *flow.Answer) *url.URL {
	if answer == nil || answer.Status != http.StatusMovedPermanently && answer.Status != http.StatusPermanentRedirect {
		return nil
	}
	moved, err := answer.URL.Parse(answer.Header.Get("Location"))
	return lo.Ternary(err == nil && moved.Host == answer.URL.Host && (moved.Scheme == answer.URL.Scheme || moved.Scheme == "https"), moved, nil)
}

func fieldsOf(status int, body json.RawMessage) map[string]json.RawMessage {
	return map[string]json.RawMessage{"status": plainjson.Encode(status), "body": body}
}

// readAddress gives the items of all pages, with the status and the body of the first.
func (c *check) readAddress(ctx context.Context) (r reading, err error) {
	var next *url.URL
	var all extract.List
	for page := 1; ; page++ {
		toPage := func(request *http.Request) { request.URL = cmp.Or(next, request.URL) }
		answer, err := c.fetch(ctx, flow.Exchange{Step: c.Source.step(), Trusted: c.Trusted, Prepare: toPage})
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
			ItemsPath: c.ItemsPath, ItemKey: c.ItemKey, Selector: c.Selector, MustBeJSON: c.state.Cursor[0] == wasJSON,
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
		r.cursor[0] = wasJSON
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
func nextPage(answer *flow.Answer) (*url.URL, error) {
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

func (c *check) fetchFeed(ctx context.Context) (*flow.Answer, error) {
	x := flow.Exchange{Step: c.Source.step(), Trusted: c.Trusted, Prepare: func(request *http.Request) {
		for name, value := range lo.OmitByValues(map[string]string{"User-Agent": "Belfry", "If-None-Match": c.state.Cursor[0], "If-Modified-Since": c.state.Cursor[1]}, []string{""}) {
			request.Header.Set(name, value)
		}
	}}
	for hops := 0; ; hops++ {
		answer, err := c.fetch(ctx, x)
		if err == nil || answer == nil || answer.Status/100 != 3 || hops == maxRedirects {
			return answer, err
		}
		moved, bad := answer.URL.Parse(answer.Header.Get("Location"))
		if bad != nil {
			return nil, err
		}
		x.Step.Action.HTTP.URL = tmpl.Literal(moved.String())
		x.Trusted = x.Trusted && moved.Host == answer.URL.Host
		x.Earlier = answer.Secrets
	}
}

func (c *check) readFeed(ctx context.Context) (reading, error) {
	answer, err := c.fetchFeed(ctx)
	if err != nil || answer.Status == http.StatusNotModified {
		return reading{cursor: c.state.Cursor, unchanged: true}, err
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
	return reading{items: hideIn(all.Items, answer.Secrets), cursor: [2]string{answer.Header.Get("ETag"), answer.Header.Get("Last-Modified")}}, nil
}

// entryItem resolves an entry's link here and not in the child, since the feed's address may hold a secret.
func entryItem(entry extract.Entry, answer *flow.Answer) extract.Item {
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
