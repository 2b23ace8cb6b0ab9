package extract

import (
	"cmp"
	"context"
	"regexp"

	"github.com/mmcdole/gofeed"
	"github.com/tidwall/gjson"

	"belfry/internal/apperr"
	"belfry/internal/source/doctext"
	"belfry/internal/tmpl"
)

// Entry is one entry of a feed. Its Link may be relative.
type Entry struct{ Key, Title, Link, Summary string }

// Feed reads the entries of RSS, Atom or JSON Feed.
func Feed(ctx context.Context, body string) ([]Entry, error) {
	out, err := run(ctx, feed{body})
	return out.Entries, err
}

type feed struct{ Body string }

func (feed) slight() bool { return false }

var entryStart = regexp.MustCompile(`<(?:item|entry)[\s/>]`)

// tooLong spares a feed with far too many entries the wait for the limit on memory.
func (f feed) tooLong() bool {
	if document := gjson.Parse(f.Body); document.IsObject() {
		return document.Get("items.#").Int() > MaxItems
	}
	return len(entryStart.FindAllStringIndex(f.Body, MaxItems+1)) > MaxItems
}

func (f feed) do(context.Context) (out outcome, err error) {
	if f.tooLong() {
		return out, errTooMany
	}
	parsed, err := gofeed.NewParser().ParseString(f.Body)
	if err != nil {
		return out, apperr.Invalid("", "it is no feed: %v", tmpl.Shorten(err.Error(), MaxSummary))
	}
	if len(parsed.Items) > MaxItems {
		return out, errTooMany
	}
	size := 0
	for _, item := range parsed.Items {
		summary := tmpl.OneLine(doctext.HTMLText(cmp.Or(item.Description, item.Content), nil), MaxSummary)
		title := cmp.Or(tmpl.OneLine(item.Title, 300), tmpl.Shorten(summary, 80), item.Link, "…")
		// A base address is repeated in every link, so the entries can be far larger than their feed.
		size += len(item.GUID) + len(title) + len(item.Link) + len(summary)
		if size > maxSize {
			return outcome{}, errTooLarge
		}
		out.Entries = append(out.Entries, Entry{Key: cmp.Or(item.GUID, item.Link+title), Title: title, Link: item.Link, Summary: summary})
	}
	return out, nil
}
