package decide

import (
	"time"

	"github.com/samber/lo"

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
	Part   string
	Shape  Shape
	Items  []extract.Item
	Cursor Cursor
	// Trouble says why something may have been missed. It is told once.
	Trouble i18n.Text
}

// takeReadings remembers the items, and queues those that are news. It forgets the parts that the source no longer has.
func (s *State) takeReadings(rules Rules, readings []Reading) {
	for _, read := range readings {
		s.takeReading(rules, read)
	}
	s.Parts = lo.PickByKeys(s.Parts, lo.Map(readings, func(read Reading, _ int) string { return read.Part }))
}

func (s *State) takeReading(rules Rules, read Reading) {
	part := s.Parts[read.Part]
	part.Unknown = !s.Knows(read.Part)
	if read.Trouble != "" && !part.Troubled {
		s.queue(News{Kind: Trouble, Sentence: read.Trouble})
	}
	part.Troubled = read.Trouble != ""

	isPage := read.Shape == Lines || read.Shape == Matches
	switch {
	case read.Shape == Unread:
	case isPage && len(read.Items) == 0:
		s.takeBlank(&part)
	default:
		news, next := compare(rules, part, read)
		if !part.Unknown || rules.TellExisting {
			s.queue(s.withoutThoseOfOtherParts(read, news)...)
		}
		part = next
	}
	s.Parts[read.Part] = part
}

// found is an item that is news.
type found struct {
	news News
	// content is the item's digest.
	content string
}

// compare returns the news of a reading, and what is known of the part afterwards.
func compare(rules Rules, part Part, read Reading) ([]found, Part) {
	next := Part{Cursor: read.Cursor, Troubled: part.Troubled}
	isPage := read.Shape == Lines || read.Shape == Matches
	keepsAbsent := rules.NewOnly || read.Shape == Window || read.Shape == Arrivals
	news, absent := compareList(rules, part, read)
	next.Seen = remembered(read.Items, lo.Ternary(keepsAbsent, absent, nil))

	if isPage {
		next.Page = textsOf(read.Items)
	}
	switch {
	case read.Shape == Arrivals:
		news = lo.Map(read.Items, func(item extract.Item, _ int) found { return found{About(New, item), item.Digest} })
	case isPage && !rules.NewOnly && !part.Coarse:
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
		case part.Coarse && (contentIsKnown || read.Shape == Window && kind == Changed):
		default:
			news = append(news, found{About(kind, item), item.Digest})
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

// withoutThoseOfOtherParts tells an entry once, although several feeds carry it.
func (s *State) withoutThoseOfOtherParts(read Reading, all []found) []News {
	elsewhere := map[string]bool{}
	for name, other := range s.Parts {
		if name == read.Part || len(all) == 0 {
			continue
		}
		for _, seen := range other.Seen {
			elsewhere[seen.Content] = true
		}
	}
	return lo.FilterMap(all, func(f found, _ int) (News, bool) { return f.news, !elsewhere[f.content] })
}

// noteArrivals remembers the mail that a condition has judged, so that the next check counts only what has come since.
func (s *State) noteArrivals(readings []Reading) {
	for _, read := range readings {
		if read.Shape == Arrivals {
			_, s.Parts[read.Part] = compare(Rules{}, s.Parts[read.Part], read)
		}
	}
}

// CountKnown counts the items that are known as they are.
func (p Part) CountKnown(items []extract.Item) int {
	known := lo.Keyify(p.Seen)
	return lo.CountBy(items, func(item extract.Item) bool { return lo.HasKey(known, seenOf(item)) })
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
