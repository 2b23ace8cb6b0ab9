// Package live tells subscribers, on every instance, that something changed.
//
// A change is a hint to look again, not a record: the database holds the truth. Publishing
// writes to a ring that subscribers read at their own pace, so a slow one holds up nobody.
package live

import (
	"context"
	"errors"
	"sync"
)

// The engine's topics. Other subjects name their own.
const (
	// TopicRun has a run's id, with its schedule's as the parent.
	TopicRun = "run"
	// TopicSchedule has a schedule's id.
	TopicSchedule = "schedule"
	// TopicStep has the id of a run whose journal changed, as both id and parent.
	TopicStep = "step"
	// TopicConversation has the id of a conversation that got a message or a title, as both id and parent.
	TopicConversation = "conversation"
	// TopicCancel has the id of a run whose attempt must stop.
	TopicCancel = "cancel"
)

// ringSize is how many changes of one topic a subscriber may fall behind.
const ringSize = 1 << 16

// ErrLost tells a subscriber that it missed changes and should read the present state. It may go on.
var ErrLost = errors.New("some changes were missed")

// Change names a thing that changed.
type Change struct {
	Topic  string `json:"t"`
	ID     string `json:"i,omitempty"`
	Parent string `json:"p,omitempty"`
	// Data is optional. Changes without it are merged when a subscriber has several of one id waiting.
	Data string `json:"d,omitempty"`
}

// Bus carries changes. Its zero value serves one instance.
type Bus struct {
	topics sync.Map
	// outbox is set once, by Relay.
	outbox *outbox
}

type topic struct {
	mu          sync.RWMutex
	subscribers int
	ring        []Change
	// next is the sequence number of the next change; losses counts breaks in the relay.
	next, losses int
	signal       chan struct{}
}

func (b *Bus) topic(name string) *topic {
	t, ok := b.topics.Load(name)
	if !ok {
		t, _ = b.topics.LoadOrStore(name, &topic{signal: make(chan struct{})})
	}
	return t.(*topic)
}

// Publish never blocks. Inside a transaction use db.Tx.Publish, which waits for the commit.
func (b *Bus) Publish(changes ...Change) {
	b.deliver(changes)
	if b.outbox != nil {
		b.outbox.add(changes)
	}
}

func (b *Bus) deliver(changes []Change) {
	for len(changes) > 0 {
		n := 1
		for n < len(changes) && changes[n].Topic == changes[0].Topic {
			n++
		}
		b.topic(changes[0].Topic).append(changes[:n])
		changes = changes[n:]
	}
}

func (t *topic) append(changes []Change) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.subscribers == 0 {
		return
	}
	for _, c := range changes {
		if len(t.ring) < ringSize {
			t.ring = append(t.ring, c)
		} else {
			t.ring[t.next%ringSize] = c
		}
		t.next++
	}
	t.wake()
}

func (t *topic) wake() {
	close(t.signal)
	t.signal = make(chan struct{})
}

// lose tells every subscriber that changes may have passed unseen.
func (b *Bus) lose() {
	for _, value := range b.topics.Range {
		t := value.(*topic)
		t.mu.Lock()
		t.losses++
		t.wake()
		t.mu.Unlock()
	}
}

// Subscription follows one topic. It is for one goroutine.
type Subscription struct {
	topic        *topic
	parent       string
	next, losses int
}

// Subscribe follows a topic from now until ctx ends. A parent that is not empty narrows it.
func (b *Bus) Subscribe(ctx context.Context, name, parent string) *Subscription {
	t := b.topic(name)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.subscribers++
	context.AfterFunc(ctx, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.subscribers--
	})
	return &Subscription{topic: t, parent: parent, next: t.next, losses: t.losses}
}

// Position grows with each change of the topic that Next has passed, and is comparable between subscriptions.
func (s *Subscription) Position() int { return s.next }

// Next waits for changes and returns all that are waiting, oldest first. Its error is ctx's, or ErrLost.
func (s *Subscription) Next(ctx context.Context) ([]Change, error) {
	for ctx.Err() == nil {
		changes, signal, err := s.take()
		if err != nil || len(changes) > 0 {
			return merge(changes), err
		}
		select {
		case <-signal:
		case <-ctx.Done():
		}
	}
	return nil, ctx.Err()
}

func (s *Subscription) take() ([]Change, <-chan struct{}, error) {
	t := s.topic
	t.mu.RLock()
	defer t.mu.RUnlock()
	if t.next-s.next > ringSize || t.losses != s.losses {
		s.next, s.losses = t.next, t.losses
		return nil, nil, ErrLost
	}
	var changes []Change
	for ; s.next < t.next; s.next++ {
		if c := t.ring[s.next%ringSize]; s.parent == "" || c.Parent == s.parent {
			changes = append(changes, c)
		}
	}
	return changes, t.signal, nil
}

func merge(changes []Change) []Change {
	if len(changes) < 2 {
		return changes
	}
	seen := make(map[Change]bool, len(changes))
	merged := changes[:0]
	for _, c := range changes {
		if c.Data != "" || !seen[c] {
			seen[c] = true
			merged = append(merged, c)
		}
	}
	return merged
}

// Skip waits until the topic has changed, and passes over the changes without reading them.
func (s *Subscription) Skip(ctx context.Context) error {
	t := s.topic
	for ctx.Err() == nil {
		t.mu.RLock()
		next, losses := t.next, t.losses
		signal := t.signal
		t.mu.RUnlock()
		if next != s.next || losses != s.losses {
			s.next, s.losses = next, losses
			return nil
		}
		select {
		case <-signal:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}
