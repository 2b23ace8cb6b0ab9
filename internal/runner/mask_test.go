package runner

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"belfry/internal/runner/wire"
)

// maskWhole is the slow and plain way to mask, on the whole text at once.
func maskWhole(text string, secrets []string) string {
	hidden := make([]bool, len(text))
	for _, secret := range secrets {
		for at := range len(text) {
			if strings.HasPrefix(text[at:], secret) {
				for i := range len(secret) {
					hidden[at+i] = true
				}
			}
		}
	}
	var out strings.Builder
	for i := range len(text) {
		if !hidden[i] {
			out.WriteByte(text[i])
		} else if i == 0 || !hidden[i-1] {
			out.WriteString(maskText)
		}
	}
	return out.String()
}

func TestMaskingDoesNotDependOnHowWritesDivideTheStream(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(7, 7))
	word := func(n int) string {
		letters := make([]byte, n)
		for i := range letters {
			letters[i] = "abc"[random.IntN(3)]
		}
		return string(letters)
	}
	for range 5000 {
		secrets, text := []string{word(1 + random.IntN(5)), word(1 + random.IntN(5))}, word(random.IntN(30))
		m := newMasker(secrets)
		var got []byte
		for rest := text; rest != ""; {
			n := 1 + random.IntN(len(rest))
			got, rest = append(got, m.feed([]byte(rest[:n]))...), rest[n:]
		}
		require.Equal(t, maskWhole(text, secrets), string(append(got, m.flush()...)), "%q in %q", secrets, text)
	}
}

func TestMaskingHoldsBackOnlyWhatCouldBeASecret(t *testing.T) {
	t.Parallel()
	m := newMasker([]string{"hunter2"})
	require.Equal(t, "progress 10% ", string(m.feed([]byte("progress 10% hun"))))
	require.Equal(t, "hungry", string(m.feed([]byte("gry"))))
}

func TestEachLineOfASecretIsMasked(t *testing.T) {
	t.Parallel()
	m := newMasker([]string{"{\n  \"key\": \"0123456789\"\n}\n"})
	require.Equal(t, "{ *** }", string(append(m.feed([]byte(`{ "key": "0123456789" }`)), m.flush()...)))
}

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
