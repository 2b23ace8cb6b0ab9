package runner

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"belfry/internal/runner/wire"
)

func streamText(limit int, secrets []string, writes ...string) (string, []string) {
	var to transcript
	s := newStream(&to, false, limit, secrets)
	for _, w := range writes {
		_, _ = s.Write([]byte(w))
		to.since(0)
	}
	notes := s.close()
	var text strings.Builder
	for _, piece := range to.since(0) {
		if !utf8.ValidString(piece.Text) || len(piece.Text) > wire.MaxPart {
			return "a piece is too long, or splits a character", nil
		}
		text.WriteString(piece.Text)
	}
	return text.String(), notes
}

func TestStreamYieldsWholeCharacters(t *testing.T) {
	t.Parallel()
	text, notes := streamText(100, nil, "a\xed\x95", "\x9c\x00\xff", "\xed")
	require.Equal(t, "a한\uFFFD\uFFFD\uFFFD", text)
	require.Empty(t, notes)

	long := strings.Repeat("한", wire.MaxPart)
	text, _ = streamText(wire.MaxStdout, nil, long)
	require.Equal(t, long, text)
}

func TestStreamIsCutAtItsLimit(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, text, want string
		cut              bool
	}{
		{"at the limit", "12345678", "12345678", false},
		{"one past it", "123456789", "12345678", true},
		{"inside a character", "1234567한", "1234567", true},
		{"inside a secret", "123456hunter2", "123456**", true},
	} {
		text, notes := streamText(8, []string{"hunter2"}, c.text)
		require.Equal(t, c.want, text, c.name)
		require.Equal(t, c.cut, len(notes) == 1, c.name)
	}
}

func TestAnOutputThatIsCutKeepsItsEnd(t *testing.T) {
	t.Parallel()
	for _, line := range []string{"copied 파일 to the archive\n", "42% ####\r"} {
		var to transcript
		stdout := newStream(&to, false, wire.MaxStdout, []string{"hunter2"})
		stderr := newStream(&to, true, wire.MaxStderr, nil)
		_, _ = stderr.Write([]byte(strings.Repeat(line, 2*wire.MaxStderr/len(line))))
		_, _ = stdout.Write([]byte("FATAL: hunter2 was refused\n"))
		require.Empty(t, stdout.close())
		require.Len(t, stderr.close(), 1)
		to.addEnd()
		var text strings.Builder
		for _, piece := range to.since(0) {
			if piece.Stderr {
				text.WriteString(piece.Text)
			}
		}
		require.LessOrEqual(t, text.Len(), wire.MaxStderr)
		require.Contains(t, text.String(), endMark+line)
		require.True(t, strings.HasSuffix(text.String(), line+"FATAL: "+wire.Mask+" was refused\n"))
	}
}
