package decide

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/samber/lo"

	"belfry/internal/i18n"
	"belfry/internal/watch/extract"
)

// fullReadEvery is how often a list that seems to have its newest items first is read up to its limit all the same.
const fullReadEvery = time.Hour

// LongList is what is known of a list that goes on after its page limit.
type LongList struct {
	// Limit is the page limit, and ReadAt when the list was last read up to it.
	Limit  int       `json:"limit"`
	ReadAt time.Time `json:"readAt"`
	// NewestFirst says that the list has shown this order.
	NewestFirst bool `json:"newestFirst,omitempty"`
	// Horizon is the key of the last item that a first check reached. If the newest come first, those behind it are older than the watch.
	Horizon string `json:"horizon,omitempty"`
}

// Pages is what was read of a list that comes in pages.
type Pages struct {
	Items []extract.Item
	// Count pages were read, of at most Limit.
	Count, Limit int
	// Whole says that the list was read to its end, and Short that it was left at a page with nothing new.
	Whole, Short bool
}

// EndsTheNews reports whether the pages after one need not be read.
func (p Part) EndsTheNews(page []extract.Item, limit int, now time.Time) bool {
	long := p.Cursor.Long
	if !long.NewestFirst || long.Limit != limit || now.Sub(long.ReadAt) >= fullReadEvery {
		return false
	}
	known := lo.Keyify(p.Seen)
	return lo.EveryBy(page, func(item extract.Item) bool { return lo.HasKey(known, seenOf(item)) })
}

// ReadingOf makes the reading of a part from its pages. It has a trouble if news may lie beyond the limit.
func (s State) ReadingOf(partName string, pages Pages, now time.Time) Reading {
	part := s.Parts[partName]
	before := part.Cursor.Long
	keys := lo.Keyify(lo.Map(part.Seen, func(seen Seen, _ int) string { return seen.Key }))
	isKnown := func(item extract.Item) bool { return lo.HasKey(keys, seenOf(item).Key) }
	read := Reading{Part: partName, Shape: WholeList, Items: pages.Items, Cursor: Cursor{JSON: true}}
	horizon := slices.IndexFunc(pages.Items, func(item extract.Item) bool { return seenOf(item).Key == before.Horizon })
	if before.NewestFirst && horizon >= 0 {
		known, older := lo.FilterReject(pages.Items[horizon+1:], func(item extract.Item, _ int) bool { return isKnown(item) })
		read.Items = slices.Concat(pages.Items[:horizon+1], known)
		read.Older = older
	}
	if pages.Whole {
		return read
	}

	read.Shape = Window
	long := before
	long.Limit = pages.Limit
	if !s.Knows(partName) || len(read.Older) > 0 {
		long.Horizon = seenOf(lo.LastOrEmpty(pages.Items)).Key
	}
	firstKnown := slices.IndexFunc(read.Items, isKnown)
	switch {
	case !s.Knows(partName):
		long.NewestFirst = countsDown(read.Items)
	case firstKnown < 0:
		long.NewestFirst = true
		read.Trouble = i18n.Say("All %d pages that were read are new, so later ones may have news too. Raise the page limit, or check more often.", pages.Count)
	case countsDown(read.Items):
		long.NewestFirst = true
	case before.Limit == pages.Limit && !lo.EveryBy(read.Items[firstKnown:], isKnown):
		long.NewestFirst = false
	case firstKnown > 0 && seenOf(read.Items[firstKnown]).Key == part.Seen[0].Key:
		long.NewestFirst = true
	}
	if s.Knows(partName) && !long.NewestFirst {
		read.Trouble = i18n.Say("The list goes on after %d pages, and its new items may be at its end. Raise the page limit, or have the address give the newest first.", pages.Count)
	}
	// The time matters only to a list that may be left early, and storing it costs a write.
	if long.NewestFirst && !pages.Short {
		long.ReadAt = now
	}
	read.Cursor.Long = long
	return read
}

// countsDown reports whether the keys are falling numbers, as the ids of a list with its newest items first are.
func countsDown(items []extract.Item) bool {
	var previous int64
	for i, item := range items {
		id, err := strconv.ParseInt(strings.Trim(item.Key, `"`), 10, 64)
		if err != nil || i > 0 && id >= previous {
			return false
		}
		previous = id
	}
	return len(items) > 1
}
