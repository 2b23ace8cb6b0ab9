package decide

import (
	"cmp"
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
	// HasOlder says that the list was never read to its end, and so has items that are older than the watch and unknown.
	HasOlder bool `json:"hasOlder,omitempty"`
	// BehindGap is the key of the first seen item behind news that the limit has cut off.
	BehindGap string `json:"behindGap,omitempty"`
}

// Pages is what was read of a list that comes in pages.
type Pages struct {
	Items []extract.Item
	// Count pages were read, of at most Limit.
	Count, Limit int
	// Whole says that the list was read to its end, and Short that it was left at a page with nothing new.
	Whole, Short bool
	// Hollow says that the last answer had no list, or an empty one.
	Hollow bool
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
	read := Reading{Part: partName, Shape: WholeList, Items: pages.Items, Cursor: Cursor{JSON: true}, Hollow: pages.Hollow}
	long := before
	if part.reachesOverGap(pages.Items) {
		long.BehindGap = ""
	}
	_, lastKnown, anyKnown := lo.FindLastIndexOf(pages.Items, isKnown)
	growsAtEnd := !long.NewestFirst && idsRun(pages.Items, rising)
	if long.HasOlder && anyKnown && long.BehindGap == "" && !growsAtEnd {
		read.Items, read.Older = pages.Items[:lastKnown+1], pages.Items[lastKnown+1:]
	}
	warned := part.Troubled && !before.NewestFirst
	if warned && len(read.Older) > 0 && (pages.Whole || pages.Limit != before.Limit) {
		read.Notice = read.AboutOlder()
	}
	if pages.Whole {
		return read
	}

	read.Shape = Window
	long.Limit = pages.Limit
	firstKnown := slices.IndexFunc(read.Items, isKnown)
	switch {
	case !s.Knows(partName):
		long.HasOlder = true
		long.NewestFirst = idsRun(read.Items, falling)
	case firstKnown < 0:
		long.BehindGap = cmp.Or(long.BehindGap, lo.FirstOrEmpty(part.Seen).Key)
		long.NewestFirst = true
		read.Trouble = i18n.Say("All %d pages that were read are new, so later ones may have news too. Raise the page limit, or check more often.", pages.Count)
	case idsRun(pages.Items, falling):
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

// AboutOlder says how many items were only noted.
func (r Reading) AboutOlder() i18n.Text {
	return i18n.Say("Items that came into reach at the end of the list were taken in without being told, since they may be old: %d.", len(r.Older))
}

// severalItems is how many items are unlikely to leave a list all at once.
const severalItems = 3

// doubtsEnd reports whether a list has more likely ended by accident than lost its items. A second time in a row it has lost them,
// unless it was longer than its limit and has none left.
func (p Part) doubtsEnd(rules Rules, read Reading) bool {
	isLong := p.Cursor.Long.Limit > 0
	if !read.Hollow || rules.NewOnly && !isLong {
		return false
	}
	_, absent := compareList(rules, p, read)
	return len(absent) >= severalItems && (p.Blanks == 0 || isLong && len(read.Items) == 0)
}

// reachesOverGap reports whether any of the items was seen before the limit cut news off. Any will do, since some may be gone.
func (p Part) reachesOverGap(items []extract.Item) bool {
	behind := lo.DropWhile(p.Seen, func(seen Seen) bool { return seen.Key != p.Cursor.Long.BehindGap })
	keys := lo.Keyify(lo.Map(behind, func(seen Seen, _ int) string { return seen.Key }))
	return len(behind) == 0 || slices.ContainsFunc(items, func(item extract.Item) bool { return lo.HasKey(keys, seenOf(item).Key) })
}

// Ids fall in a list with its newest items first, and rise in one that grows at its end.
const (
	falling = -1
	rising  = 1
)

// idsRun reports whether the keys are numbers that all go in one direction.
func idsRun(items []extract.Item, direction int) bool {
	var previous int64
	for i, item := range items {
		id, err := strconv.ParseInt(strings.Trim(item.Key, `"`), 10, 64)
		if err != nil || i > 0 && cmp.Compare(id, previous) != direction {
			return false
		}
		previous = id
	}
	return len(items) > 1
}
