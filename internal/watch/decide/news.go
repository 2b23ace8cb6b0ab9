package decide

import (
	"encoding/json"
	"slices"

	"belfry/internal/i18n"
	"belfry/internal/plainjson"
	"belfry/internal/tmpl"
	"belfry/internal/watch/extract"
)

const (
	// MaxNews is the most news in one message, and MaxNewsSize the most bytes. The rest is told at the next check.
	MaxNews     = 100
	MaxNewsSize = 1 << 20
	// With this much untold news, a watch takes in no more until some has been told.
	maxUntold     = extract.MaxItems
	maxUntoldSize = 8 << 20
)

// Kind is what a piece of news is about.
type Kind string

const (
	// New, Changed and Gone are about an item. Only the lines of a page are told when they are gone.
	New     Kind = "new"
	Changed Kind = "changed"
	Gone    Kind = "gone"

	Alarm    Kind = "alarm"
	Reminder Kind = "reminder"
	Recovery Kind = "recovery"
	// FollowUp is an alarm that has been sent already, and that the watch's model, agent or flow has yet to work on.
	FollowUp Kind = "followUp"

	// Trouble says that something may go unnoticed, as when one of several feeds cannot be read.
	Trouble Kind = "trouble"
)

// News is one thing that a watch has to say.
type News struct {
	// Number counts the news of one watch.
	Number int  `json:"number"`
	Kind   Kind `json:"kind"`
	// Value is the item, and Line its Markdown. An item with no Line is a row of a table.
	Value json.RawMessage `json:"value,omitempty"`
	Line  string          `json:"line,omitempty"`
	// Sentence words an alarm, its end or a trouble. Detail is Markdown that goes below it.
	Sentence i18n.Text `json:"sentence,omitempty"`
	Detail   string    `json:"detail,omitempty"`
	// Values is an object with the values that a condition has read.
	Values json.RawMessage `json:"values,omitempty"`
}

func (n News) size() int { return len(n.Value) + len(n.Detail) }

// About makes news of an item. An item that is too large for any message is cut to its start.
func About(kind Kind, item extract.Item) News {
	if len(item.Value) > MaxNewsSize {
		item.Value = plainjson.Encode(tmpl.Shorten(string(item.Value), extract.MaxSummary))
	}
	return News{Kind: kind, Value: item.Value, Line: item.Line}
}

func (s *State) queue(news ...News) {
	for _, n := range news {
		s.LastNumber++
		n.Number = s.LastNumber
		s.Untold = append(s.Untold, n)
	}
}

func (s State) queueIsFull() bool {
	size := 0
	for _, n := range s.Untold {
		size += n.size()
	}
	return len(s.Untold) >= maxUntold || size >= maxUntoldSize
}

// Message is the news that one run tells.
type Message struct {
	News []News `json:"news"`
	// Left counts the news that did not fit.
	Left int `json:"left,omitempty"`
}

// Message returns the oldest untold news, as much as one message holds.
func (s State) Message() Message { return Fitting(s.Untold) }

// Fitting returns the start of a list, as much as one message holds.
func Fitting(news []News) Message {
	count, size := 0, 0
	for _, n := range news {
		size += n.size()
		if count == MaxNews || count > 0 && size > MaxNewsSize {
			break
		}
		count++
	}
	return Message{News: news[:count:count], Left: len(news) - count}
}

// Of returns the message's news of some kinds.
func (m Message) Of(kinds ...Kind) []News {
	var found []News
	for _, n := range m.News {
		if slices.Contains(kinds, n.Kind) {
			found = append(found, n)
		}
	}
	return found
}

func (m Message) lastNumber() int {
	if len(m.News) == 0 {
		return 0
	}
	return m.News[len(m.News)-1].Number
}

// Told returns the state without the news of a message. It is harmless to repeat.
func (s State) Told(m Message) State {
	s.Untold = slices.DeleteFunc(slices.Clone(s.Untold), func(n News) bool { return n.Number <= m.lastNumber() })
	return s
}

// Owes reports whether any news of a message is still untold.
func (s State) Owes(m Message) bool {
	return len(s.Untold) > 0 && s.Untold[0].Number <= m.lastNumber()
}
