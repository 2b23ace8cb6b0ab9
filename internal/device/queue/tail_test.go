package queue

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheTailOfALogIsItsLastWholeLines(t *testing.T) {
	for log, want := range map[string]string{
		"":                                 "",
		"one\r\n\n  \x1b[31mtwo\x1b[0m\n":  "one\n  two",
		"0\n1\n2\n3\n4\n5\n6\n7\n8\n9\n10": "1\n2\n3\n4\n5\n6\n7\n8\n9\n10",
		"a\n" + strings.Repeat("x", 5000) + "\nb": "a\n…\nb",
	} {
		assert.Equal(t, want, tail(log))
	}
}
