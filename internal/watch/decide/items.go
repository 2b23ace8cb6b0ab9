package decide

import (
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/samber/lo"
	"github.com/tidwall/gjson"

	"belfry/internal/i18n"
	"belfry/internal/watch/extract"
)

// Shape says how the items of a reading relate to those of the one before.
type Shape int

const (
	// WholeList has every item that there is, as a query does. An item that is absent is gone, and is news again if it returns.
	WholeList Shape = iota
	// Window has some of the items, as a feed has the latest. An item that is absent stays known.
	Window
	// Arrivals has only items that have come since the last check, as a mailbox gives them.
	Arrivals
	// Lines are the lines of a page, and Matches what a selector finds in one. Both are compared in their order.
	Lines
	Matches
	// Unread has no items, because the part is unchanged or could not be read.
	Unread
)

// Reading is what one part of a source gave.
type Reading struct {
	Part  string
	Shape Shape
	Items []extract.Item
	// Older are items that were there before the first check, further on than that one read. They are only noted.
	Older  []extract.Item
	Cursor Cursor
	// Trouble says why something may have been missed. It is told once.
	Trouble i18n.Text
	// Notice is a trouble of this reading alone, and is always told.
	Notice i18n.Text
	// Hollow is that of a list's pages.
	Hollow bool
}

// takeReadings remembers the items, and queues those that are news. It forgets the parts that the source no longer has.
func (s *State) takeReadings(rules Rules, readings []Reading) {
	told := map[string]bool{}
	for _, read := range readings {
		s.takeReading(rules, read, told)
	}
	s.Parts = lo.PickByKeys(s.Parts, lo.Map(readings, func(read Reading, _ int) string { return read.Part }))
}

// takeReading adds to told the entries that it queues, by their identity across feeds.
func (s *State) takeReading(rules Rules, read Reading, told map[string]bool) {
	part := s.Parts[read.Part]
	part.Unknown = !s.Knows(read.Part)
	if read.Trouble != "" && !part.Troubled {
		s.queue(News{Kind: Trouble, Sentence: read.Trouble})
	}
	if read.Notice != "" {
		s.queue(News{Kind: Trouble, Sentence: read.Notice})
	}
	doubted := part.doubtsEnd(rules, read)
	if doubted {
		read.Shape, read.Cursor = Window, part.Cursor
	} else {
		part.Troubled = read.Trouble != ""
	}

	switch {
	case read.Shape == Unread:
	case read.isBlank():
		s.takeBlank(&part)
	default:
		news, next := compare(rules, part, read)
		if !part.Unknown || rules.TellExisting {
			s.queue(s.withoutThoseOfOtherParts(read, news, told)...)
		}
		part = next
		if doubted {
			part.Blanks = 1
		}
	}
	s.Parts[read.Part] = part
}

// found is an item that is news.
type found struct {
	news News
	item extract.Item
}

// compare returns the news of a reading, and what is known of the part afterwards.
func compare(rules Rules, part Part, read Reading) ([]found, Part) {
	next := Part{Cursor: read.Cursor, Troubled: part.Troubled}
	keepsAbsent := rules.NewOnly || read.Shape == Window || read.Shape == Arrivals
	news, absent := compareList(rules, part, read)
	next.Seen = remembered(slices.Concat(read.Items, read.Older), lo.Ternary(keepsAbsent, absent, nil))

	if read.isPage() {
		next.Page = textsOf(read.Items)
	}
	switch {
	case read.Shape == Arrivals:
		news = lo.Map(read.Items, func(item extract.Item, _ int) found { return found{About(New, item), item} })
	case read.isPage() && !rules.NewOnly && !part.Coarse:
		news = comparePage(part.Page, next.Page, read.Shape)
	}
	return news, next
}

func seenOf(item extract.Item) Seen {
	if item.Key == "" {
		return Seen{Key: item.Digest, Content: item.Digest}
	}
	return Seen{Key: extract.Digest(item.Key), Content: item.Digest}
}

// compareList pairs each item with one that was seen before: first with its equal, and else with another of its key.
// Items may share a key, or be equal. It returns the news, and the seen items that found no partner.
func compareList(rules Rules, part Part, read Reading) (news []found, absent []Seen) {
	unpaired := lo.CountValues(part.Seen)
	var differing []extract.Item
	for _, item := range read.Items {
		seen := seenOf(item)
		if unpaired[seen] > 0 {
			unpaired[seen]--
		} else {
			differing = append(differing, item)
		}
	}
	withKey := map[string][]Seen{}
	for _, seen := range part.Seen {
		if unpaired[seen] > 0 {
			withKey[seen.Key] = append(withKey[seen.Key], seen)
		}
	}
	knownKeys := lo.Keyify(lo.Map(part.Seen, func(seen Seen, _ int) string { return seen.Key }))
	for _, item := range differing {
		key := seenOf(item).Key
		_, keyIsKnown := knownKeys[key]
		_, contentIsKnown := knownKeys[item.Digest]
		kind := New
		if earlier := withKey[key]; len(earlier) > 0 {
			kind = Changed
			unpaired[earlier[0]]--
			withKey[key] = earlier[1:]
		}
		switch {
		case rules.NewOnly && keyIsKnown:
		case read.isPage() && item.Line == "":
		case part.Coarse && read.isPage() && knownCoarsely(item, knownKeys):
		case part.Coarse && (contentIsKnown || read.Shape == Window && kind == Changed):
		default:
			news = append(news, found{About(kind, item), item})
		}
		if rules.NewOnly {
			knownKeys[key] = struct{}{}
		}
	}
	for _, seen := range part.Seen {
		if unpaired[seen] > 0 {
			unpaired[seen]--
			absent = append(absent, seen)
		}
	}
	return news, absent
}

// remembered lists the present items and then the absent ones, as many as a watch remembers.
func remembered(present []extract.Item, absent []Seen) []Seen {
	all := append(lo.Map(present, func(item extract.Item, _ int) Seen { return seenOf(item) }), absent...)
	return all[:min(len(all), extract.MaxItems)]
}

// worldwideKey matches the ids that no other entry has anywhere. One such as 17 is unique only within its feed.
var worldwideKey = regexp.MustCompile(`^(?i:https?://|urn:|tag:|[0-9a-f-]{32,}$)`)

// withoutThoseOfOtherParts tells an entry once, although several feeds carry it.
func (s *State) withoutThoseOfOtherParts(read Reading, all []found, told map[string]bool) []News {
	contents, keys := map[string]bool{}, map[string]bool{}
	for name, other := range s.Parts {
		if name == read.Part || len(all) == 0 {
			continue
		}
		for _, seen := range other.Seen {
			contents[seen.Content] = true
			keys[seen.Key] = true
		}
	}
	var news []News
	toldBefore := maps.Clone(told)
	for _, f := range all {
		identity := f.item.Key
		isWorldwide := worldwideKey.MatchString(identity)
		if !isWorldwide {
			identity += " " + gjson.GetBytes(f.item.Value, "title").Str
		}
		knownElsewhere := isWorldwide && f.news.Kind == New && keys[seenOf(f.item).Key]
		if !contents[f.item.Digest] && !knownElsewhere && !toldBefore[identity] {
			news = append(news, f.news)
			told[identity] = true
		}
	}
	return news
}

// noteArrivals remembers the mail that a condition has judged, so that the next check counts only what has come since.
func (s *State) noteArrivals(readings []Reading) {
	for _, read := range readings {
		if read.Shape == Arrivals {
			_, s.Parts[read.Part] = compare(Rules{}, s.Parts[read.Part], read)
		}
	}
}

// Mail is a mail that a mailbox gave, with the times at which the server took it in and at which it says that it was sent.
type Mail struct {
	Item          extract.Item
	Arrived, Sent time.Time
}

// longestDelivery is how long a mail is taken to be on its way at most.
const longestDelivery = 24 * time.Hour

// NewMail leaves out the mails that are not new, although the server has given them a new number.
// That happens to one that is moved out of the folder and back, and to all of them when a mailbox is renumbered.
func (p Part) NewMail(mails []Mail, renumbered bool) []extract.Item {
	known := lo.Keyify(lo.Map(p.Seen, func(seen Seen, _ int) string { return seen.Key }))
	var fresh []extract.Item
	for _, mail := range mails {
		isKnown := lo.HasKey(known, seenOf(mail.Item).Key)
		// A mail with no key may truly be the same as an earlier one.
		movedBack := isKnown && mail.Item.Key != ""
		// A migration may reset the time of arrival, so the mail's own date counts too.
		sentLongAgo := !mail.Sent.IsZero() && mail.Sent.Before(p.Cursor.LastArrival.Add(-longestDelivery))
		old := isKnown || mail.Arrived.Before(p.Cursor.LastArrival) || sentLongAgo
		if !movedBack && (!renumbered || !old) {
			fresh = append(fresh, mail.Item)
		}
	}
	return fresh
}
