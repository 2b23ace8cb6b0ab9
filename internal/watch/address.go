package watch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"belfry/internal/apperr"
	"belfry/internal/flow/plan"
	"belfry/internal/httpcall"
	"belfry/internal/i18n"
	"belfry/internal/plainjson"
	"belfry/internal/watch/decide"
	"belfry/internal/watch/extract"
)

const (
	defaultPageLimit = 20
	maxPageLimit     = 1000
	// singleKey is the key of an answer that is no list, and has no id.
	singleKey = "answer"
)

// page is one answer of an address, with what it holds.
type page struct {
	extract.Content
	answer *httpcall.Answer
}

// readAddress gives the items of an address, with the status and the body of its first page.
func (c *check) readAddress(ctx context.Context) (reading, error) {
	from := c.fetcherOf(c.Source.HTTP)
	first, err := c.readPage(ctx, from, c.state.Parts[onlyPart].Cursor.JSON)
	failedByStatus := err != nil && first.answer != nil
	if failedByStatus && c.conditionReads("status") {
		return reading{fields: fieldsOf(first.answer, plan.Parse(first.answer.Body))}, nil
	}
	if err != nil {
		return reading{}, err
	}
	r := reading{fields: fieldsOf(first.answer, first.Body)}
	if !first.IsJSON {
		shape := lo.Ternary(c.Selector == "", decide.Lines, decide.Matches)
		r.parts = []decide.Reading{{Part: onlyPart, Shape: shape, Items: first.Items}}
		return r, nil
	}
	if c.Condition != "" && !c.conditionReads("items", "count") {
		r.parts = []decide.Reading{{Part: onlyPart, Shape: decide.Window, Items: first.Items}}
		return r, nil
	}

	list, err := c.readList(ctx, from, first)
	if err != nil {
		return reading{}, err
	}
	if !list.Whole && c.Condition != "" {
		return reading{}, apperr.Limit("", "the condition needs the whole list, which goes on after %d pages; raise the page limit, or narrow the address", list.Count)
	}
	if c.Condition != "" {
		r.parts = []decide.Reading{{Part: onlyPart, Shape: decide.WholeList, Items: list.Items, Cursor: decide.Cursor{JSON: true}}}
		return r, nil
	}
	read := c.state.ReadingOf(onlyPart, list, time.Now())
	r.parts = []decide.Reading{read}
	if len(read.Older) > 0 {
		r.remark = read.AboutOlder()
	} else if !list.Whole {
		r.remark = i18n.Say("Only the first %d pages were read.", list.Count)
	}
	return r, nil
}

func fieldsOf(answer *httpcall.Answer, body json.RawMessage) map[string]json.RawMessage {
	return map[string]json.RawMessage{"status": plainjson.Encode(answer.Status), "body": json.RawMessage(answer.Secrets.Hide(string(body)))}
}

// readPage gives the answer too with an error, if its status was the cause.
func (c *check) readPage(ctx context.Context, from *fetcher, mustBeJSON bool) (page, error) {
	answer, err := from.fetch(ctx)
	if err != nil {
		return page{answer: answer}, err
	}
	content, err := extract.Answer{
		Body: answer.Body, ContentType: answer.Header.Get("Content-Type"),
		ItemsPath: c.ItemsPath, ItemKey: c.keyName(), Selector: c.Selector, MustBeJSON: mustBeJSON,
	}.Read(ctx)
	if err != nil {
		return page{}, err
	}
	content.Items = hideIn(content.Items, answer.Secrets)
	// A value with no id is the same item at each check. If changes are not told, only its content can make it news.
	if content.Single && !c.NewOnly {
		content.Items[0].Key = cmp.Or(content.Items[0].Key, singleKey)
	}
	return page{Content: content, answer: answer}, nil
}

// readList reads the pages that follow the first. It stops at an empty page, at one that only repeats earlier ones, and at the limits.
// A list that is too long, and has its newest items first, is read only until a page has nothing new.
func (c *check) readList(ctx context.Context, from *fetcher, current page) (decide.Pages, error) {
	known := c.state.Parts[onlyPart]
	list := decide.Pages{Limit: cmp.Or(c.PageLimit, defaultPageLimit)}
	var gathered extract.List
	onEarlierPages := map[string]bool{}
	for {
		// An item moves on to the next page when another is added in front of it.
		unread := slices.DeleteFunc(slices.Clone(current.Items), func(item extract.Item) bool { return onEarlierPages[item.Digest] })
		err := gathered.Add(unread...)
		list.Items = gathered.Items
		if errors.Is(err, extract.ErrTooMany) && list.Count > 0 {
			return list, nil
		}
		if err != nil {
			return list, err
		}
		list.Count++
		for _, item := range unread {
			onEarlierPages[item.Digest] = true
		}

		next, err := nextPage(current.answer)
		if err != nil {
			return list, err
		}
		list.Whole = next == nil || len(unread) == 0
		if list.Whole {
			list.Hollow = len(current.Items) == 0 || current.Single
			return list, nil
		}
		list.Short = list.Count < list.Limit && known.EndsTheNews(unread, list.Limit, time.Now())
		if list.Short || list.Count == list.Limit {
			return list, nil
		}
		from.at = next
		current, err = c.readPage(ctx, from, true)
		if err != nil {
			return list, err
		}
	}
}

// nextPage is nil after the last page.
func nextPage(answer *httpcall.Answer) (*url.URL, error) {
	link := nextLink(strings.Join(answer.Header.Values("Link"), ","))
	if link == "" {
		return nil, nil
	}
	// The request's headers and secrets are for one origin.
	next, err := answer.URL.Parse(link)
	if err != nil || !staysWithin(answer.URL, next) {
		return nil, apperr.Invalid("", "its next page is at another host")
	}
	return next, nil
}

var (
	// linkEntry is an address with its parameters. Either may hold commas.
	linkEntry = regexp.MustCompile(`<([^>]*)>((?:"[^"]*"|[^<"])*)`)
	isNext    = regexp.MustCompile(`(?i);\s*rel\s*=\s*(?:"(?:[^"]*\s)?next(?:\s[^"]*)?"|next\s*(?:[;,]|$))`)
	// hasNoResults is how Sentry marks the next link of its last page.
	hasNoResults = regexp.MustCompile(`;\s*results="false"`)
)

// nextLink finds the address of the next page in a Link header.
func nextLink(header string) string {
	for _, entry := range linkEntry.FindAllStringSubmatch(header, -1) {
		address, parameters := entry[1], entry[2]
		if isNext.MatchString(parameters) && !hasNoResults.MatchString(parameters) {
			return strings.TrimSpace(address)
		}
	}
	return ""
}
