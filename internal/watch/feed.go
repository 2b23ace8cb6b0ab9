package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/samber/lo"

	"belfry/internal/apperr"
	"belfry/internal/flow/plan"
	"belfry/internal/httpcall"
	"belfry/internal/i18n"
	"belfry/internal/markup"
	"belfry/internal/plainjson"
	"belfry/internal/watch/decide"
	"belfry/internal/watch/extract"
)

const (
	maxFeeds    = 50
	feedsAtOnce = 4
)

// entryKeys are the fields by which a feed's entries can be told apart.
var entryKeys = []string{"id", "guid", "link", "title"}

type feeds struct {
	URL      string   `json:"url"`
	MoreURLs []string `json:"moreUrls,omitempty"`
}

func (f *feeds) requests() []*httpcall.Request {
	return lo.Map(append([]string{f.URL}, f.MoreURLs...), func(address string, _ int) *httpcall.Request {
		return &httpcall.Request{Method: http.MethodGet, URL: address}
	})
}

// prepare drops empty and repeated addresses, and checks the others.
func (f *feeds) prepare() error {
	trimmed := lo.Map(f.MoreURLs, func(address string, _ int) string { return strings.TrimSpace(address) })
	f.MoreURLs = lo.Uniq(lo.Without(trimmed, "", strings.TrimSpace(f.URL)))
	if len(f.MoreURLs) >= maxFeeds {
		return apperr.Limit("moreUrls", "a watch follows at most %d feeds", maxFeeds)
	}
	for i, request := range f.requests() {
		_, err := plan.CheckRequest(request)
		if refusal := apperr.As(err); refusal != nil && i > 0 {
			return apperr.Invalid(fmt.Sprint("moreUrls.", i-1), "%s", refusal.Message)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// readFeeds goes on without a feed that cannot be read, unless all are such, or a condition needs them all.
func (c *check) readFeeds(ctx context.Context) (reading, error) {
	requests := c.Source.Feed.requests()
	names := c.Source.partNames()
	parts := make([]decide.Reading, len(requests))
	failures := make([]error, len(requests))
	var all sync.WaitGroup
	places := make(chan struct{}, feedsAtOnce)
	for i, request := range requests {
		places <- struct{}{}
		all.Go(func() {
			parts[i], failures[i] = c.readFeed(ctx, request, names[i])
			<-places
		})
	}
	all.Wait()

	var troubles []i18n.Text
	for i, err := range failures {
		if err == nil {
			continue
		}
		if c.Condition != "" || !slices.Contains(failures, nil) || errors.Is(err, ctx.Err()) {
			return reading{}, err
		}
		trouble := i18n.Say("Feed %d (%s) cannot be read: %s", i+1, requests[i].Host(), i18n.Of(err))
		parts[i] = decide.Reading{Part: names[i], Shape: decide.Unread, Trouble: trouble}
		troubles = append(troubles, trouble)
	}
	return reading{parts: parts, remark: i18n.Join(troubles, " ")}, nil
}

// readFeed asks only for a feed that has changed.
func (c *check) readFeed(ctx context.Context, request *httpcall.Request, partName string) (decide.Reading, error) {
	from := c.fetcherOf(request)
	cursor := c.state.Parts[partName].Cursor
	if cursor.ETag != "" {
		from.header.Set("If-None-Match", cursor.ETag)
	}
	if cursor.LastModified != "" {
		from.header.Set("If-Modified-Since", cursor.LastModified)
	}
	answer, err := from.fetch(ctx)
	if err != nil {
		return decide.Reading{}, err
	}
	if answer.Status == http.StatusNotModified {
		return decide.Reading{Part: partName, Shape: decide.Unread}, nil
	}
	entries, err := extract.Feed(ctx, answer.Body)
	if err != nil {
		return decide.Reading{}, err
	}
	var list extract.List
	for _, entry := range entries {
		if err := list.Add(c.entryItem(entry, answer)); err != nil {
			return decide.Reading{}, err
		}
	}
	// A feed may list an entry twice.
	items := lo.UniqBy(hideIn(list.Items, answer.Secrets), func(item extract.Item) string { return item.Digest + item.Key })
	cursor = decide.Cursor{ETag: answer.Header.Get("ETag"), LastModified: answer.Header.Get("Last-Modified")}
	return decide.Reading{Part: partName, Shape: decide.Window, Items: items, Cursor: cursor}, nil
}

// entryItem resolves an entry's link here and not in the parser's child process, since the feed's address may hold a secret.
func (c *check) entryItem(entry extract.Entry, answer *httpcall.Answer) extract.Item {
	link := entry.Link
	if whole, err := answer.URL.Parse(link); err == nil && link != "" {
		link = answer.Secrets.Hide(whole.String())
	}
	line := markup.Inline(entry.Title)
	if safe := markup.Link("", link).URL; safe != "" {
		line = "[" + line + "](" + safe + ")"
	}
	key := entry.Key
	switch strings.ToLower(c.ItemKey) {
	case "link":
		key = cmp.Or(entry.Link, key)
	case "title":
		key = entry.Title
	}
	return extract.NewItem(key, plainjson.Encode(struct {
		Title   string `json:"title"`
		Link    string `json:"link"`
		Summary string `json:"summary"`
	}{entry.Title, link, entry.Summary}), line)
}
