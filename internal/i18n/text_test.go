package i18n

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const switchedOff = "The agent %s is switched off."

func TestASentenceIsStoredAsItsKeyAndValues(t *testing.T) {
	text := Say("Step %s: %s", "ask", Say("has %d bytes; the limit is %d", 70000, 65536))
	const stored = `{"key":"step_failed","values":["ask",{"key":"has_bytes_limit_is","values":[70000,65536]}]}`
	assert.Equal(t, stored, string(text))
	assert.Equal(t, "Step ask: has 70000 bytes; the limit is 65536", Text(stored).String())
}

func TestWording(t *testing.T) {
	for _, c := range []struct {
		name       string
		text       Text
		lang, want string
	}{
		{"a sentence within another", Say("Step %s: %s", "ask", Say(switchedOff, "Sales")), "de", "Schritt ask: Der Agent Sales ist ausgeschaltet."},
		{"an unknown language", Say(switchedOff, "Sales"), "fr", "The agent Sales is switched off."},
		{"a name that reads like a sentence", Say(switchedOff, "must not be empty"), "de", "Der Agent must not be empty ist ausgeschaltet."},
		{"a noun", Say("Deleted the %s “%s”", Word("schedule"), "schedule"), "de", "Zeitplan „schedule“ gelöscht"},
		{"a format with no words", Say("%s: %s", "name", Say("must not be empty")), "ko", "name: 비워 둘 수 없습니다"},
		{"a list", Join([]Text{Say("everyone"), Plain("Ada")}, ", "), "de", Say("everyone").In("de") + ", Ada"},
		{"plain text", Plain("must not be empty"), "de", "must not be empty"},
		{"plain text that looks stored", Plain(`{"key":"everyone"}`), "de", `{"key":"everyone"}`},
		{"a value that looks stored", Say("%s", `{"key":"everyone"}`), "de", `{"key":"everyone"}`},
		{"verbs in a value", Say(switchedOff, "100%d {1} ${x}"), "en", "The agent 100%d {1} ${x} is switched off."},
		{"what cannot be stored", Say(switchedOff, "a\x00\xff"), "en", "The agent a\uFFFD\uFFFD is switched off."},
		{"the singular", Say("%d charts are not shown here.", 1), "de", "1 Diagramm wird hier nicht gezeigt."},
		{"the plural", Say("%d charts are not shown here.", 2), "en", "2 charts are not shown here."},
		{"no thousands separator", Say("Number %d in the queue", 20270), "de", "Platz 20270 in der Warteschlange"},
		{"values out of turn", Say("%[2]s, %[1]d", 1, "b"), "en", "b, 1"},
		{"a key of a newer Belfry", Text(`{"key":"from_the_future","values":["a",2]}`), "de", "from_the_future a 2"},
	} {
		assert.Equal(t, c.want, c.text.In(c.lang), c.name)
	}
}

func TestEmptyTextIsTheZeroValue(t *testing.T) {
	for _, text := range []Text{Plain(""), Of(nil), Join(nil, ", "), Say("%s", Text("")), Text("").Map(strings.TrimSpace)} {
		assert.Zero(t, text)
	}
}

func TestMapReachesEveryValueAndNoWord(t *testing.T) {
	mask := strings.NewReplacer("agent", "***", "4711", "***").Replace
	text := Say("Step %s: %s", "agent", Join([]Text{Say(switchedOff, "my agent"), Say("Number %d in the queue", 4711)}, " "))
	masked := text.Map(mask)
	assert.Equal(t, "Step ***: The agent my *** is switched off. Number *** in the queue", masked.String())
	assert.NotContains(t, string(masked), "4711")
	assert.Equal(t, text, text.Map(func(same string) string { return same }))
	assert.Equal(t, Plain("an ***"), Plain("an agent").Map(mask))
}

func TestErrorsKeepTheirSentences(t *testing.T) {
	cause := Errorf("the connection to the provider failed: %v", io.EOF)
	assert.EqualError(t, cause, "the connection to the provider failed: EOF")
	assert.Equal(t, "ask: die Verbindung zum Anbieter ist fehlgeschlagen: EOF (twice)", Of(fmt.Errorf("ask: %w (twice)", cause)).In("de"))
	assert.ErrorIs(t, Errorf("%s: %w", "ask", io.EOF), io.EOF)
	assert.NotErrorIs(t, cause, io.EOF)
	assert.Equal(t, "connect: no answer came in time", Of(fmt.Errorf("connect: %w", context.DeadlineExceeded)).String())
	assert.Equal(t, "must not be empty", Of(errors.New("must not be empty")).In("de"))
}

func TestTemplate(t *testing.T) {
	format, values := Say("Step %s: %s", "ask", Say("is %d; the limit is %d", 3000, 2)).Template()
	assert.Equal(t, "Step %s: %s", format)
	assert.Equal(t, []string{"ask", "is 3000; the limit is 2"}, values)
	format, _ = Plain("must not be empty").Template()
	assert.Empty(t, format)
}

func FuzzPlainTextComesBack(f *testing.F) {
	f.Add(`{"key":"everyone"}`)
	f.Add(`{"key":`)
	f.Fuzz(func(t *testing.T, text string) {
		assert.Equal(t, storable(text), Plain(text).In("de"))
		assert.Equal(t, "The agent "+storable(text)+" is switched off.", Say(switchedOff, text).String())
	})
}
