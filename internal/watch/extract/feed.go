package extract

import (
	"cmp"
	"context"
	"html"
	"regexp"
	"strings"

	"github.com/mmcdole/gofeed"
	"github.com/mmcdole/gofeed/rss"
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

var (
	entryStart     = regexp.MustCompile(`<(?:item|entry)[\s/>]`)
	xmlDeclaration = regexp.MustCompile(`^\s*<\?xml\s[^>]*>`)
	// htmlTag is what marks a title as HTML. A start tag alone does not, since a title may well speak of List<T>.
	htmlTag = regexp.MustCompile(`</[a-zA-Z]+\d?>|<(?:br|img)\b[^<>]*>`)
)

// tooLong spares a feed with far too many entries the wait for the limit on memory.
func (f feed) tooLong() bool {
	if document := gjson.Parse(f.Body); document.IsObject() {
		return document.Get("items.#").Int() > MaxItems
	}
	return len(entryStart.FindAllStringIndex(f.Body, MaxItems+1)) > MaxItems
}

func (f feed) do(context.Context) (out outcome, err error) {
	if f.tooLong() {
		return out, ErrTooMany
	}
	parser := gofeed.NewParser()
	parser.KeepOriginalFeed = true
	// The body is text already, so the encoding that it declares no longer applies.
	parsed, err := parser.ParseString(xmlDeclaration.ReplaceAllString(f.Body, ""))
	if err != nil {
		return out, apperr.Invalid("", "it is no feed: %v", tmpl.Shorten(err.Error(), MaxSummary))
	}
	if len(parsed.Items) > MaxItems {
		return out, ErrTooMany
	}
	size := 0
	for i, item := range parsed.Items {
		entry := Entry{Link: cmp.Or(item.Link, permalink(parsed, i))}
		entry.Summary = tmpl.OneLine(doctext.HTMLText(cmp.Or(item.Description, item.Content), nil), MaxSummary)
		orElse := cmp.Or(tmpl.Shorten(entry.Summary, 80), entry.Link, "…")
		entry.Title = cmp.Or(tmpl.OneLine(titleText(parsed, item.Title), maxTitle), orElse)
		entry.Key = cmp.Or(item.GUID, item.Link+cmp.Or(tmpl.OneLine(item.Title, maxTitle), orElse))
		// A base address is repeated in every link, so the entries can be far larger than their feed.
		size += len(entry.Key) + len(entry.Title) + len(entry.Link) + len(entry.Summary)
		if size > maxSize {
			return outcome{}, errTooLarge
		}
		out.Entries = append(out.Entries, entry)
	}
	return out, nil
}

const maxTitle = 300

// titleText takes the tags and entities out of a title. RSS does not say whether one is HTML, and that of a JSON feed never is.
func titleText(of *gofeed.Feed, title string) string {
	switch {
	case of.FeedType == "json":
		return title
	case htmlTag.MatchString(title):
		return strings.TrimLeft(doctext.HTMLText(title, nil), "# \n")
	}
	return html.UnescapeString(title)
}

// permalink is the GUID of an RSS entry if that is its address, and else empty.
func permalink(of *gofeed.Feed, index int) string {
	original, isRSS := of.OriginalFeed().(*rss.Feed)
	if !isRSS || original.Items[index].GUID == nil {
		return ""
	}
	guid := original.Items[index].GUID
	isAddress := strings.HasPrefix(guid.Value, "https://") || strings.HasPrefix(guid.Value, "http://")
	if !isAddress || strings.EqualFold(guid.IsPermalink, "false") {
		return ""
	}
	return guid.Value
}
