package runner

import (
	"bytes"
	"strings"
)

const (
	maskText = "***"
	// minLine keeps the braces of a JSON key file, say, from being masked wherever they occur.
	minLine = 8
)

// masker replaces secrets in a stream, however writes divide them and however they overlap.
type masker struct {
	secrets [][]byte
	// pending is the end of the stream that could be the start of a secret.
	pending []byte
	// hidden counts the leading bytes of pending that are part of a secret already seen.
	hidden int
	// inSecret is set when the last byte passed on was hidden: secrets that touch share one mask.
	inSecret bool
}

// newMasker also masks the lines of a secret one by one, since programs indent and re-wrap them.
func newMasker(secrets []string) *masker {
	m := &masker{}
	for _, secret := range secrets {
		if secret = strings.TrimSpace(secret); secret == "" {
			continue
		}
		m.secrets = append(m.secrets, []byte(secret))
		for line := range strings.Lines(secret) {
			if line = strings.TrimSpace(line); len(line) >= minLine && line != secret {
				m.secrets = append(m.secrets, []byte(line))
			}
		}
	}
	return m
}

// feed returns the part of the stream that is now certain, masked.
func (m *masker) feed(p []byte) []byte {
	m.pending = append(m.pending, p...)
	certain := len(m.pending)
	for _, secret := range m.secrets {
		for at := max(0, len(m.pending)-len(secret)+1); at < certain; at++ {
			if bytes.HasPrefix(secret, m.pending[at:]) {
				certain = at
			}
		}
	}
	return m.pass(certain)
}

// flush returns the rest, at the end of the stream.
func (m *masker) flush() []byte {
	return m.pass(len(m.pending))
}

func (m *masker) pass(n int) []byte {
	// ends[i] is the end of the longest secret that starts at i.
	ends := make([]int, n)
	for _, secret := range m.secrets {
		for at := 0; at < n; at++ {
			skip := bytes.Index(m.pending[at:], secret)
			if at += skip; skip < 0 || at >= n {
				break
			}
			ends[at] = max(ends[at], at+len(secret))
		}
	}
	out := make([]byte, 0, n)
	for i, end := range ends {
		m.hidden = max(m.hidden, end)
		if i >= m.hidden {
			out = append(out, m.pending[i])
		} else if !m.inSecret {
			out = append(out, maskText...)
		}
		m.inSecret = i < m.hidden
	}
	m.hidden = max(0, m.hidden-n)
	m.pending = append(m.pending[:0], m.pending[n:]...)
	return out
}
