package watch

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/andybalholm/cascadia"
	"github.com/mmcdole/gofeed"
	"github.com/samber/lo"
	"github.com/tidwall/gjson"
	"github.com/tomnomnom/linkheader"
	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"

	"belfry/internal/apperr"
	"belfry/internal/flow"
	"belfry/internal/flow/plan"
	"belfry/internal/schedule/variable"
	"belfry/internal/source/datasource"
	"belfry/internal/source/doctext"
	"belfry/internal/tmpl"
	"belfry/internal/tmpl/markup"
)

const (
	maxAnswer = 8 << 20
	maxPages  = 20
	// maxRedirects is for a feed, which has no secret header.
	maxRedirects = 5
	// maxSummary is the most characters of an entry's or a mail's text.
	maxSummary = 2000
)

// item is one row, entry, mail or piece of a page.
type item struct {
	// key may be empty.
	key   string
	value json.RawMessage
	// line is its Markdown. Without one, it is a row of a table.
	line string
}

// reading is what a source gave.
type reading struct {
	items  []item
	fields map[string]json.RawMessage
	cursor [2]string
	// unchanged says that the source gave no items because they are as they were.
	unchanged bool
}

func (r reading) list() json.RawMessage {
	return plan.Encode(lo.Map(r.items, func(it item, _ int) json.RawMessage { return it.value }))
}

func list(items []item) string {
	if len(items) == 0 || items[0].line == "" {
		return plan.Readable("sql", reading{items: items}.list())
	}
	return "- " + strings.Join(lo.Map(items, func(it item, _ int) string { return it.line }), "\n- ")
}

func (c *check) read(ctx context.Context) (r reading, err error) {
	switch from := c.Source; {
	case from.SQL != nil:
		var output json.RawMessage
		if output, err = c.Flows.Query(ctx, c.attempt, from.SQL, c.vars, datasource.Query{MaxRows: maxSeen}); err == nil {
			err = json.Unmarshal(output, &r.fields)
			r.items = c.records(gjson.GetBytes(output, "rows"))
		}
	case from.Feed != nil:
		r, err = c.readFeed(ctx)
	case from.Mailbox != nil:
		r, err = c.readMail(ctx)
	default:
		r, err = c.readAddress(ctx)
	}
	if len(r.items) > maxSeen {
		err = apperr.Limit("", "it has %d items, and a watch remembers %d", len(r.items), maxSeen)
	}
	return r, err
}

// records are the members of a list, or one value alone.
func (c *check) records(values gjson.Result) []item {
	return lo.Map(values.Array(), func(value gjson.Result, _ int) item {
		return item{key: value.Get(gjson.Escape(cmp.Or(c.ItemKey, "id"))).Raw, value: json.RawMessage(value.Raw)}
	})
}

func (c *check) fetch(ctx context.Context, step plan.Step, trusted bool, prepare func(*http.Request)) (*flow.Answer, error) {
	x := flow.Exchange{Step: step, Vars: c.vars, Sealed: c.sealed, Trusted: trusted, Limit: maxAnswer, Prepare: prepare}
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

func (c *check) readAddress(ctx context.Context) (r reading, err error) {
	var next *url.URL
	for page := 1; ; page++ {
		answer, err := c.fetch(ctx, c.Source.step(), c.Trusted, func(request *http.Request) { request.URL = cmp.Or(next, request.URL) })
		if moved := movedTo(answer); moved != nil && page < maxPages {
			next = moved
			continue
		} else if answer != nil && err != nil && page == 1 && c.judgesStatus() {
			r.fields = map[string]json.RawMessage{"status": plan.Encode(answer.Status), "body": plan.Parse(answer.Body)}
			return r, nil
		} else if err != nil {
			return r, err
		}
		body := plan.Parse(answer.Body)
		if gjson.ParseBytes(body).Type == gjson.JSON {
			r.cursor[0] = wasJSON
		} else if c.state.Cursor[0] == wasJSON || strings.Contains(answer.Header.Get("Content-Type"), "json") && !gjson.Valid(answer.Body) {
			return r, apperr.Invalid("", "its answer is not the JSON that was expected")
		}
		items, err := c.itemsOf(answer, &body)
		if r.items = append(r.items, items...); r.fields == nil {
			r.fields = map[string]json.RawMessage{"status": plan.Encode(answer.Status), "body": body}
		}
		links := linkheader.ParseMultiple(answer.Header.Values("Link")).FilterByRel("next")
		if err != nil || len(links) == 0 || body[0] == '"' {
			return r, err
		}
		// Its headers and secrets are for one origin.
		if next, err = answer.URL.Parse(links[0].URL); err != nil || next.Host != answer.URL.Host || next.Scheme != answer.URL.Scheme {
			return r, apperr.Invalid("", "its next page is at another host")
		} else if page == maxPages {
			return r, apperr.Limit("", "it has over %d pages; narrow the address", maxPages)
		}
	}
}

// itemsOf makes body the readable text of a page.
func (c *check) itemsOf(answer *flow.Answer, body *json.RawMessage) ([]item, error) {
	if value := gjson.ParseBytes(*body); value.Type == gjson.JSON || c.ItemsPath != "" {
		if c.ItemsPath != "" {
			if value = value.Get(c.ItemsPath); value.Type == gjson.Null {
				return nil, apperr.Invalid("", "its answer has no %s", c.ItemsPath)
			}
		}
		return c.records(value), nil
	}
	kind := cmp.Or(answer.Header.Get("Content-Type"), http.DetectContentType([]byte(answer.Body)))
	decoded, err := charset.NewReader(strings.NewReader(answer.Body), kind)
	if err != nil {
		return nil, lo.Ternary(answer.Body == "", nil, err)
	}
	text, _ := io.ReadAll(decoded) // it is in memory
	pieces := strings.Split(string(text), "\n")
	if c.Selector != "" {
		if pieces, err = selected(text, c.Selector); err != nil {
			return nil, err
		}
	} else if strings.Contains(kind, "html") {
		pieces = strings.Split(doctext.HTMLText(string(text), nil), "\n")
	}
	pieces = lo.Compact(lo.Map(pieces, func(piece string, _ int) string { return tmpl.OneLine(strings.TrimLeft(piece, "# \n"), maxSummary) }))
	*body = plan.Encode(strings.Join(pieces, "\n"))
	return lo.Map(pieces, func(piece string, _ int) item {
		return item{"", plan.Encode(piece), markup.Inline(strings.TrimPrefix(piece, "- "))}
	}), nil
}

// selected fails on a page with no match, which has more likely been redesigned than emptied.
func selected(page []byte, selector string) ([]string, error) {
	root, err := html.Parse(bytes.NewReader(page))
	if err != nil {
		return nil, apperr.Invalid("", "%v", err)
	}
	matches := cascadia.MustCompile(selector).MatchAll(root)
	if len(matches) == 0 || len(matches) > maxSeen {
		return nil, apperr.Invalid("", "the selector %s has %d matches", selector, len(matches))
	}
	return lo.Map(matches, func(node *html.Node, _ int) string {
		var source strings.Builder
		_ = html.Render(&source, node) // a parsed node renders
		return doctext.HTMLText(source.String(), nil)
	}), nil
}

func (c *check) fetchFeed(ctx context.Context) (*flow.Answer, error) {
	step, trusted, secrets := c.Source.step(), c.Trusted, variable.Secrets{}
	for hops := 0; ; hops++ {
		answer, err := c.fetch(ctx, step, trusted, func(request *http.Request) {
			for name, value := range lo.OmitByValues(map[string]string{"User-Agent": "Belfry", "If-None-Match": c.state.Cursor[0], "If-Modified-Since": c.state.Cursor[1]}, []string{""}) {
				request.Header.Set(name, value)
			}
		})
		if answer != nil {
			maps.Copy(secrets, answer.Secrets)
			answer.Secrets, answer.Body = secrets, secrets.Hide(answer.Body)
		}
		if err == nil || answer == nil || answer.Status/100 != 3 || hops == maxRedirects {
			return answer, err
		}
		moved, bad := answer.URL.Parse(answer.Header.Get("Location"))
		if bad != nil {
			return nil, err
		}
		step.Action.HTTP.URL, trusted = tmpl.Literal(moved.String()), trusted && moved.Host == answer.URL.Host
	}
}

func (c *check) readFeed(ctx context.Context) (reading, error) {
	answer, err := c.fetchFeed(ctx)
	if err != nil || answer.Status == http.StatusNotModified {
		return reading{cursor: c.state.Cursor, unchanged: true}, err
	}
	feed, err := gofeed.NewParser().ParseString(answer.Body)
	if err != nil {
		return reading{}, apperr.Invalid("", "it is no feed: %v", err)
	}
	return reading{cursor: [2]string{answer.Header.Get("ETag"), answer.Header.Get("Last-Modified")}, items: lo.Map(feed.Items, func(e *gofeed.Item, _ int) item {
		summary := tmpl.OneLine(doctext.HTMLText(cmp.Or(e.Description, e.Content), nil), maxSummary)
		title, link := cmp.Or(tmpl.OneLine(e.Title, 300), tmpl.Shorten(summary, 80), e.Link, "…"), e.Link
		if whole, err := answer.URL.Parse(link); err == nil && link != "" {
			link = answer.Secrets.Hide(whole.String())
		}
		line := markup.Inline(title)
		if safe := markup.Link("", link).URL; safe != "" {
			line = "[" + line + "](" + safe + ")"
		}
		return item{cmp.Or(e.GUID, e.Link+title), plan.Encode(struct {
			Title   string `json:"title"`
			Link    string `json:"link"`
			Summary string `json:"summary"`
		}{title, link, summary}), line}
	})}, nil
}
