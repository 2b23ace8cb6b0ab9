package extract

import (
	"cmp"
	"context"
	"encoding/json"
	"iter"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/andybalholm/cascadia"
	"github.com/samber/lo"
	"github.com/tidwall/gjson"
	"golang.org/x/net/html"

	"belfry/internal/apperr"
	"belfry/internal/flow/plan"
	"belfry/internal/markup"
	"belfry/internal/plainjson"
	"belfry/internal/source/doctext"
	"belfry/internal/tmpl"
)

// Answer is what an address gave, with the watch's settings for reading it.
type Answer struct {
	Body, ContentType            string
	ItemsPath, ItemKey, Selector string
	// MustBeJSON refuses a page, such as one for signing in, from an address that has given JSON before.
	MustBeJSON bool
}

// Content is what an answer holds.
type Content struct {
	Items []Item
	// Body is the JSON, or else a string with the readable text of the page.
	Body   json.RawMessage
	IsJSON bool
	// Single says that the JSON gave one item, and no list.
	Single bool
}

// Read finds the items of an answer.
func (a Answer) Read(ctx context.Context) (Content, error) {
	out, err := run(ctx, a)
	return out.Content, err
}

// plainPath only descends. Any other path may repeat its input without end.
var plainPath = regexp.MustCompile(`^[\pL\d_.-]*$`)

func (a Answer) slight() bool {
	return len(a.Body) <= maxSlight && a.Selector == "" && plainPath.MatchString(a.ItemsPath)
}

func (a Answer) do(context.Context) (out outcome, err error) {
	body := plan.Parse(a.Body)
	value := gjson.ParseBytes(body)
	isJSON := value.Type == gjson.JSON
	brokenJSON := !isJSON && strings.Contains(a.ContentType, "json") && !isScalar(a.Body)
	if brokenJSON || a.MustBeJSON && !isJSON {
		return out, apperr.Invalid("", "its answer is not the JSON that was expected")
	}
	if !isJSON && a.ItemsPath == "" {
		out.Content, err = a.readPage()
		if strings.Contains(a.ContentType, "json") && gjson.Parse(a.Body).Type == gjson.Number {
			out.Content.Body = json.RawMessage(strings.TrimSpace(a.Body))
		}
		return out, err
	}
	if a.ItemsPath != "" {
		value = value.Get(a.ItemsPath)
	}
	if value.Type == gjson.Null {
		return out, apperr.Invalid("", "its answer has no %s", a.ItemsPath)
	}
	items, err := Records(value, a.ItemKey)
	if err != nil {
		return out, err
	}
	return outcome{Content: Content{Items: items, Body: body, IsJSON: isJSON, Single: !value.IsArray() && len(items) == 1}}, nil
}

// isScalar reports whether text is JSON, and neither an object nor a list.
func isScalar(text string) bool { return gjson.Parse(text).Type != gjson.JSON && gjson.Valid(text) }

func (a Answer) readPage() (Content, error) {
	pieces, err := a.pieces()
	if err != nil {
		return Content{}, err
	}
	var list List
	var lines []string
	for piece := range pieces {
		line := tmpl.OneLine(piece, len(piece))
		if line == "" && a.Selector == "" {
			continue
		}
		if err := list.Add(NewItem("", plainjson.Encode(line), markup.Literal(tmpl.Shorten(line, MaxSummary)))); err != nil {
			return Content{}, err
		}
		lines = append(lines, line)
	}
	return Content{Items: list.Items, Body: plainjson.Encode(strings.Join(lo.Compact(lines), "\n"))}, nil
}

// pieces are the matches of the selector, or else the lines of readable text.
func (a Answer) pieces() (iter.Seq[string], error) {
	switch {
	case strings.TrimSpace(a.Body) == "":
		return strings.Lines(""), nil
	case a.Selector != "":
		return selected(a.Body, a.Selector)
	case strings.Contains(cmp.Or(a.ContentType, http.DetectContentType([]byte(a.Body))), "html"):
		return strings.Lines(doctext.BareText(a.Body)), nil
	}
	return strings.Lines(a.Body), nil
}

// maxInnerText is how many bytes are read of a match inside another, which has its whole text. Else each level would repeat the page.
const maxInnerText = MaxSummary

// selected fails on a page with no match, which has more likely been redesigned than emptied.
// A match may be empty. If all are, and the page has no text either, it gives none.
func selected(page, selector string) (iter.Seq[string], error) {
	root, err := html.Parse(strings.NewReader(page))
	if err != nil {
		return nil, apperr.Invalid("", "%v", err)
	}
	matcher, err := cascadia.Compile(selector)
	if err != nil {
		return nil, apperr.Invalid("selector", "is not a CSS selector")
	}
	matches := matcher.MatchAll(root)
	if len(matches) == 0 || len(matches) > MaxItems {
		return nil, apperr.Invalid("", "the selector %s has %d matches", selector, len(matches))
	}
	hasValue := func(node *html.Node) bool { return valueOf(node, maxInnerText) != "" }
	if !hasValue(root) && !slices.ContainsFunc(matches, hasValue) {
		return strings.Lines(""), nil
	}
	return func(yield func(string) bool) {
		isMatch := lo.Keyify(matches)
		for _, node := range matches {
			limit := maxSize
			for outer := range node.Ancestors() {
				if lo.HasKey(isMatch, outer) {
					limit = maxInnerText
					break
				}
			}
			if !yield(valueOf(node, limit)) {
				return
			}
		}
	}, nil
}

// valueAttributes stand in for the text of an element that has none, such as a meta tag or an image. The first that it has counts.
var valueAttributes = []string{"content", "value", "alt", "src", "href"}

func valueOf(node *html.Node, limit int) string {
	if text := strings.TrimSpace(doctext.NodeText(node, limit)); text != "" {
		return text
	}
	for _, name := range valueAttributes {
		attribute, _ := lo.Find(node.Attr, func(a html.Attribute) bool { return a.Key == name })
		if value := strings.TrimSpace(attribute.Val); value != "" {
			return value
		}
	}
	return ""
}
