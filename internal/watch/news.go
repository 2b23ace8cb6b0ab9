package watch

import (
	"encoding/json"
	"strings"

	"github.com/samber/lo"

	"belfry/internal/flow/plan"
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

// take returns an item as it is told, if there is room for it. An item too large for any message is cut to its start.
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
	left := room{items: n, bytes: maxNewsSize}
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
