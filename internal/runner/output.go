package runner

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"belfry/internal/runner/wire"
	"belfry/internal/secret"
)

// transcript is a script's output as numbered pieces. Writes gather in one open piece for each
// stream, so the number of pieces follows time and size, not the number of writes.
type transcript struct {
	mu     sync.Mutex
	pieces []wire.Output
	open   []openPiece
	// end has the last bytes of both streams, in their order, whether they were cut or not.
	end []byte
}

const (
	// maxEnd is the part of standard error's limit that is kept for the end of the output.
	maxEnd  = 16 << 10
	endMark = "\n[… The output ended so:]\n"
)

func (t *transcript) noteEnd(text []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.end = append(t.end, text...)
	t.end = t.end[max(0, len(t.end)-maxEnd):]
}

// addEnd closes an output that was cut with its last lines, since those tell why a script failed.
// They go to standard error, because standard output is the result.
func (t *transcript) addEnd() {
	t.since(0)
	wholeLines := t.end[bytes.IndexAny(t.end, "\r\n")+1:]
	t.add(true, append([]byte(endMark), bytes.ToValidUTF8(wholeLines, nil)...))
}

type openPiece struct {
	stderr bool
	text   []byte
}

func (t *transcript) add(stderr bool, text []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	i := slices.IndexFunc(t.open, func(p openPiece) bool { return p.stderr == stderr })
	if i < 0 {
		i = len(t.open)
		t.open = append(t.open, openPiece{stderr: stderr})
	}
	t.open[i].text = append(t.open[i].text, text...)
}

// since closes the open pieces, and returns all from the given number on.
func (t *transcript) since(seq int) []wire.Output {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, p := range t.open {
		for len(p.text) > 0 {
			head := wholeRunes(p.text, wire.MaxPart)
			t.pieces = append(t.pieces, wire.Output{Seq: len(t.pieces), Stderr: p.stderr, Text: string(head)})
			p.text = p.text[len(head):]
		}
	}
	t.open = nil
	return t.pieces[min(seq, len(t.pieces)):]
}

// wholeRunes returns the longest start of text, up to limit bytes, that splits no character.
func wholeRunes(text []byte, limit int) []byte {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit]
}

// stream takes the bytes of one pipe through masking, repair as UTF-8 and the limit, in that order:
// a secret that straddles the limit must not show its first half.
type stream struct {
	masker *secret.Stream
	text   io.WriteCloser
	to     *transcript
	stderr bool
	limit  int
	kept   int
	cut    bool
}

func newStream(to *transcript, stderr bool, limit int, secrets []string) *stream {
	s := &stream{masker: secret.NewMasker(secrets...).Writing(wire.Mask).Stream(), to: to, stderr: stderr, limit: limit}
	if stderr {
		s.limit -= maxEnd + len(endMark)
	}
	// Map hands invalid bytes over as RuneError. NUL joins them because PostgreSQL cannot store it.
	s.text = transform.NewWriter(writerFunc(s.keep), runes.Map(func(r rune) rune {
		if r == 0 {
			return utf8.RuneError
		}
		return r
	}))
	return s
}

// Write goes on taking bytes past the limit, so that the script is never blocked.
func (s *stream) Write(p []byte) (int, error) {
	_, _ = s.text.Write(s.masker.Feed(p)) // keep does not fail
	return len(p), nil
}

func (s *stream) keep(text []byte) {
	s.to.noteEnd(text)
	if s.cut {
		return
	}
	head := wholeRunes(text, s.limit-s.kept)
	s.to.add(s.stderr, head)
	s.kept += len(head)
	s.cut = len(head) < len(text)
}

// close writes what was held back, and returns a note if the stream was cut.
func (s *stream) close() []string {
	_, _ = s.text.Write(s.masker.Flush())
	_ = s.text.Close()
	switch {
	case !s.cut:
		return nil
	case s.stderr:
		return []string{fmt.Sprintf("Standard error was cut at its limit of %d MiB.", wire.MaxStderr>>20)}
	}
	return []string{fmt.Sprintf("Standard output was cut at its limit of %d MiB.", s.limit>>20)}
}

type writerFunc func([]byte)

func (f writerFunc) Write(p []byte) (int, error) {
	f(p)
	return len(p), nil
}
