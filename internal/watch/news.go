package watch

import (
	"encoding/json"
	"strings"

	"github.com/samber/lo"

	"belfry/internal/flow/plan"
	"belfry/internal/i18n"
	"belfry/internal/plainjson"
	"belfry/internal/tmpl"
	"belfry/internal/watch/extract"
)

// maxNews is the most items in one message, and maxNewsSize the most bytes. The rest is news at the next check.
const (
	maxNews     = 100
	maxNewsSize = 1 << 20
)

// room is what a message can still take.
type room struct{ items, bytes int }

// take returns an item as it is told, if there is room for it. Of one that no message could hold, the start is told.
func (r *room) take(it extract.Item) (told extract.Item, fits bool) {
	if len(it.Value) > maxNewsSize {
		it.Value = plainjson.Encode(tmpl.Shorten(string(it.Value), extract.MaxSummary))
		it.Line = tmpl.Shorten(it.Line, extract.MaxSummary)
	}
	if r.items == 0 || len(it.Value) > r.bytes {
		return it, false
	}
	r.items--
	r.bytes -= len(it.Value)
	return it, true
}

// firstOf gives up to n items, as far as a message holds them.
func firstOf(items []extract.Item, n int) (first []extract.Item) {
	left := room{n, maxNewsSize}
	for _, it := range items {
		told, fits := left.take(it)
		if !fits {
			break
		}
		first = append(first, told)
	}
	return first
}

func valuesOf(items []extract.Item) json.RawMessage {
	return plainjson.Encode(lo.Map(items, func(it extract.Item, _ int) json.RawMessage { return it.Value }))
}

// list writes items as Markdown.
func list(items []extract.Item) string {
	if len(items) == 0 || items[0].Line == "" {
		return plan.Readable("sql", valuesOf(items))
	}
	return "- " + strings.Join(lo.Map(items, func(it extract.Item, _ int) string { return it.Line }), "\n- ")
}

// compare tells the items that are new or changed. A first check only takes note. An item with no key of its own is known
// by its content, and only while it is there, so that a page which goes back to an earlier state is news.
func (c *check) compare(read reading, first bool) finding {
	f := finding{Next: c.state}
	f.Next.Cursor = read.cursor
	seen := map[string]string{}
	for _, pair := range c.state.Seen {
		seen[pair[0]] = pair[1]
	}
	var fresh, changed []extract.Item
	var now [][2]string
	left := room{maxNews, maxNewsSize}
	sharing := lo.CountValuesBy(read.items, func(it extract.Item) string { return it.Key })
	for _, it := range lo.UniqBy(read.items, func(it extract.Item) [2]string { return [2]string{it.Key, it.Digest} }) {
		key := extract.Digest(it.Key)
		if it.Key == "" || sharing[it.Key] > 1 && seen[key] != it.Digest {
			key = it.Digest
		}
		before, known := seen[key]
		if !first && before != it.Digest && seen[it.Digest] == "" {
			told, fits := left.take(it)
			if !fits {
				// The source must give it again.
				f.Next.Cursor = c.state.Cursor
				continue
			}
			if known {
				changed = append(changed, told)
			} else {
				fresh = append(fresh, told)
			}
		}
		now = append(now, [2]string{key, it.Digest})
	}
	keyed := lo.Filter(c.state.Seen, func(pair [2]string, _ int) bool { return pair[0] != pair[1] || read.unchanged })
	f.Next.Seen = lo.Slice(lo.UniqBy(append(now, keyed...), func(pair [2]string) string { return pair[0] }), 0, extract.MaxItems)
	if len(fresh) > 0 {
		f.Text = c.say(i18n.Say("**New: %d**", len(fresh))) + "\n\n" + list(fresh)
	}
	if len(changed) > 0 {
		f.Text = strings.TrimSpace(f.Text + "\n\n" + c.say(i18n.Say("**Changed: %d**", len(changed))) + "\n\n" + list(changed))
	}
	if f.Text != "" {
		f.News = valuesOf(append(fresh, changed...))
	}
	return f
}
