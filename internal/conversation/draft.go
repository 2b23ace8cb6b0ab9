package conversation

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"belfry/internal/api"
	"belfry/internal/conversation/transcript"
)

const (
	draftEvery = 80 * time.Millisecond
	// maxPiece keeps a change within PostgreSQL's 8,000 bytes for a notification, also when every byte is escaped.
	maxPiece = 1000
)

// Draft shows an answer to the conversation's subscribers while it is written. Nothing of it is stored.
type Draft struct {
	log *Log
	key string

	mu      sync.Mutex
	pending string
	index   int
	timer   *time.Timer
}

// Draft starts the answer of the step with that key.
func (l *Log) Draft(stepKey string) *Draft {
	if l == nil {
		return &Draft{}
	}
	return &Draft{log: l, key: fmt.Sprintf("%s/%d/%s", l.Attempt.Run.ID, l.Attempt.Run.Epoch, stepKey)}
}

// Write adds text. Pieces that come close together are sent as one.
func (d *Draft) Write(text string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.log == nil {
		return
	}
	d.pending += text
	if d.timer == nil {
		d.timer = time.AfterFunc(draftEvery, d.flush)
	}
}

// Close drops what was not sent yet: the stored message takes the draft's place.
func (d *Draft) Close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.pending = ""
	if d.timer != nil {
		d.timer.Stop()
	}
}

func (d *Draft) flush() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.timer = nil
	for d.pending != "" {
		// A piece must not end in the middle of a character.
		n := min(len(d.pending), maxPiece)
		for n > 1 && n < len(d.pending) && !utf8.RuneStart(d.pending[n]) {
			n--
		}
		change := transcript.Changed(d.log.ConversationID)
		change.Data = fmt.Sprintf("%s %d %s", d.key, d.index, d.pending[:n])
		d.log.Attempt.DB.Bus.Publish(change)
		d.pending = d.pending[n:]
		d.index++
	}
}

func parseDraft(data string) *api.MessageDraft {
	key, rest, _ := strings.Cut(data, " ")
	number, text, _ := strings.Cut(rest, " ")
	index, err := strconv.Atoi(number)
	if err != nil {
		return nil
	}
	return &api.MessageDraft{Key: key, Index: index, Text: text}
}
