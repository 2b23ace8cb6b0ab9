package watch

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/samber/lo"

	"belfry/internal/i18n"
	"belfry/internal/plainjson"
	"belfry/internal/watch/extract"
)

// This file decides whether a watch speaks. It reads and stores nothing. There are three kinds of watch:
//
//   - One with a condition speaks when the condition starts to hold, at each reminder, and when it stops holding. See onCondition.
//   - One without a condition speaks when items are new or changed, except at its first check. See onItems.
//   - A heartbeat is a condition, which holds when the job's ping is missing or reports a failure. See judgePings.

// decider decides one check.
type decider struct {
	previous state
	now      time.Time
	// checks is how many checks in a row a condition must hold before the alarm. 0 counts as 1.
	checks int
	// remindEvery is how often an alarm is repeated while it lasts. 0 means never.
	remindEvery time.Duration
	language    string
}

// finding is what a check comes to. If it has news, it is stored in the journal, so that a retry works on the same news.
type finding struct {
	// Text is the message, in Markdown. It is empty when the watch stays quiet.
	Text string `json:"text"`
	// News is what the watch's model, agent or flow works on. A quiet check and a recovery have none.
	News json.RawMessage `json:"news,omitempty"`
	Next state           `json:"next"`
}

// quiet says nothing, and changes nothing.
func (d decider) quiet() finding { return finding{Next: d.previous} }

// onCondition decides for a condition. problem is what an alarm says, and recovery what its end says.
func (d decider) onCondition(holds bool, problem, recovery i18n.Text) finding {
	found := d.quiet()
	if !holds {
		found.Next.Alarm = false
		found.Next.Streak = 0
		if d.previous.Alarm {
			found.Text = i18n.Say("**Recovered:** %s", recovery).In(d.language)
		}
		return found
	}
	if d.previous.Alarm {
		reminderDue := d.remindEvery > 0 && d.now.Sub(d.previous.ToldAt) >= d.remindEvery
		if reminderDue {
			return d.alarm(i18n.Say("**Still in alarm:** %s", problem))
		}
		return found
	}
	if d.previous.Streak+1 < d.checks {
		found.Next.Streak++
		return found
	}
	return d.alarm(i18n.Say("**Alarm:** %s", problem))
}

func (d decider) alarm(message i18n.Text) finding {
	next := d.previous
	next.Alarm = true
	next.ToldAt = d.now
	text := message.In(d.language)
	return finding{Text: text, News: plainjson.Encode(text), Next: next}
}

// onItems tells the items that are new or changed. With onlyNote, as at a first check, it remembers them and tells none.
func (d decider) onItems(read reading, onlyNote bool) finding {
	found := d.quiet()
	found.Next.Cursor = read.cursor
	contentOf := map[string]string{}
	for _, seen := range d.previous.Seen {
		contentOf[seen.Key] = seen.Content
	}
	itemsWithKey := lo.CountValuesBy(read.items, func(item extract.Item) string { return item.Key })
	distinct := lo.UniqBy(read.items, func(item extract.Item) seenItem { return seenItem{Key: item.Key, Content: item.Digest} })

	var fresh, changed []extract.Item
	var present []seenItem
	left := room{items: maxNews, bytes: maxNewsSize}
	for _, item := range distinct {
		key := extract.Digest(item.Key)
		// An item is known by its content if it has no key, or if it shares its key and is not the one remembered under it.
		if item.Key == "" || itemsWithKey[item.Key] > 1 && contentOf[key] != item.Digest {
			key = item.Digest
		}
		before, keyIsKnown := contentOf[key]
		_, knownByContent := contentOf[item.Digest]
		isNews := !onlyNote && before != item.Digest && !knownByContent
		if isNews {
			told, fits := left.take(item)
			if !fits {
				// It is not remembered, and the cursor stays, so it is news at the next check.
				found.Next.Cursor = d.previous.Cursor
				continue
			}
			if keyIsKnown {
				changed = append(changed, told)
			} else {
				fresh = append(fresh, told)
			}
		}
		present = append(present, seenItem{Key: key, Content: item.Digest})
	}

	found.Next.Seen = d.toRemember(present, read.unchanged)
	found.Text = d.describeItems(fresh, changed)
	if found.Text != "" {
		found.News = valuesOf(append(fresh, changed...))
	}
	return found
}

// toRemember returns the present items, and then the earlier ones that have a key. An item with no key is forgotten once it is gone,
// so a page that goes back to an earlier state is news. A source that only said "unchanged" has lost none.
func (d decider) toRemember(present []seenItem, unchanged bool) []seenItem {
	all := present
	for _, seen := range d.previous.Seen {
		hasKey := seen.Key != seen.Content
		if hasKey || unchanged {
			all = append(all, seen)
		}
	}
	all = lo.UniqBy(all, func(seen seenItem) string { return seen.Key })
	return all[:min(len(all), extract.MaxItems)]
}

func (d decider) describeItems(fresh, changed []extract.Item) string {
	text := ""
	if len(fresh) > 0 {
		text = i18n.Say("**New: %d**", len(fresh)).In(d.language) + "\n\n" + list(fresh)
	}
	if len(changed) > 0 {
		heading := i18n.Say("**Changed: %d**", len(changed)).In(d.language)
		text = strings.TrimSpace(text + "\n\n" + heading + "\n\n" + list(changed))
	}
	return text
}

// pings are the latest times at which a job reported its success, its start and a failure. One that never came is zero.
type pings struct {
	succeeded time.Time
	started   time.Time
	failed    time.Time
}

// pingWindow is the time in which a tick expects its ping.
type pingWindow struct {
	opens  time.Time
	closes time.Time
	// expected is false for a run that is no tick, such as Run now.
	expected bool
}

// pingVerdict is what the pings mean for one run of a heartbeat.
type pingVerdict int

const (
	// jobSucceeded ends an alarm.
	jobSucceeded pingVerdict = iota
	// These three make the heartbeat's condition hold. The last two count only if Belfry was up to hear a ping.
	jobFailed
	jobSilent
	jobUnfinished
	// pingAwaited parks the run until the window closes.
	pingAwaited
	// pingNotExpected leaves the watch quiet.
	pingNotExpected
)

// judgePings looks only at the pings that no earlier tick has used.
func (d decider) judgePings(p pings, window pingWindow) pingVerdict {
	switch {
	case p.failed.After(d.previous.Counted) && p.failed.After(p.succeeded):
		return jobFailed
	case p.succeeded.After(d.previous.Counted) && p.succeeded.After(window.opens):
		return jobSucceeded
	case !window.expected:
		return pingNotExpected
	case d.now.Before(window.closes):
		return pingAwaited
	case p.started.After(window.opens) && p.started.After(p.succeeded):
		return jobUnfinished
	}
	return jobSilent
}
