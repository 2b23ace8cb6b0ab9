package secret

import (
	"bytes"
	"slices"
	"strings"
)

// maxHeld is the most bytes of one line that a Stream holds back. It is more than is kept of any script's output.
const maxHeld = 8 << 20

// Stream masks a text that arrives in pieces, wherever those divide it.
type Stream struct {
	masker Masker
	// byWord says that no secret has a blank, so that a line can be passed on word by word.
	byWord bool
	held   []byte
	masked bool
}

// Stream starts a stream.
func (m Masker) Stream() *Stream {
	hasBlank := func(form string) bool { return strings.Contains(form, " ") }
	return &Stream{masker: m, byWord: !slices.ContainsFunc(m.forms, hasBlank)}
}

// Feed takes the next piece, and returns the masked text that no later piece can change.
func (s *Stream) Feed(piece []byte) []byte {
	earlier := len(s.held)
	s.held = append(s.held, piece...)
	if len(s.masker.forms) == 0 || len(s.held) > maxHeld {
		return s.Flush()
	}
	certain := 0
	if lineEnd := bytes.LastIndexAny(piece, "\r\n"); lineEnd >= 0 {
		certain = earlier + lineEnd + 1
	}
	// A line that may be JSON is masked whole, which keeps it valid.
	start := bytes.TrimLeft(s.held[certain:], " \t")
	mayBeJSON := len(start) == 0 || bytes.ContainsAny(start[:1], `{["`)
	if wordEnd := bytes.LastIndexByte(piece, ' '); wordEnd >= 0 && s.byWord && !mayBeJSON {
		certain = max(certain, earlier+wordEnd+1)
	}
	return s.pass(certain)
}

// Flush returns the rest, at the end of the stream.
func (s *Stream) Flush() []byte { return s.pass(len(s.held)) }

// Masked reports whether the stream has had a secret so far.
func (s *Stream) Masked() bool { return s.masked }

func (s *Stream) pass(size int) []byte {
	if size == 0 {
		return nil
	}
	text := string(s.held[:size])
	masked := s.masker.Hide(text)
	s.masked = s.masked || masked != text
	s.held = slices.Delete(s.held, 0, size)
	return []byte(masked)
}
