package sentences

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"belfry/internal/i18n"
)

func TestOldEnglishBecomesTheSentenceThatIsSaidToday(t *testing.T) {
	m := newMatcher()
	refused := i18n.Say("%s: %s", "OpenAI", i18n.Say("the provider answered %d: %s", 401, "Incorrect API key: sk-***"))
	const refusedInEnglish = "OpenAI: the provider answered 401: Incorrect API key: sk-***"
	converts := func(old string, want i18n.Text) { assert.Equal(t, string(want), m.convert(old), old) }

	converts("The schedule was deleted.", i18n.Say("The schedule was deleted."))
	converts("Step ask: The agent A is switched off.", i18n.Say("Step %s: %s", "ask", i18n.Say("The agent %s is switched off.", "A")))
	converts("Step get: example.com answered 503", i18n.Say("Step %s: %s", "get", i18n.Say("%s answered %s", "example.com", "503")))
	converts("Deleted the agent “schedule”", i18n.Say("Deleted the %s “%s”", i18n.Word("agent"), "schedule"))
	converts("Paused “The schedule was deleted.”", i18n.Say("Paused “%s”", "The schedule was deleted."))
	converts("enroll device: One", i18n.Say("Enrolled the device “%s”", "One"))
	converts(refusedInEnglish, refused)
	converts("All 3 attempts are used up. The last one: "+refusedInEnglish,
		i18n.Say("All %d attempts are used up. The last one: %s", 3, refused))
}

func TestOtherTextStaysPlain(t *testing.T) {
	m := newMatcher()
	for _, text := range []string{"", "deadlock detected", "sh: convert: command not found", "schedule", "The agent", `{"key":"everyone"}`} {
		assert.Equal(t, string(i18n.Plain(text)), m.convert(text))
	}
}

// A converted row is lost when its key leaves the catalog, or takes other values there.
func TestTheCatalogStillWordsEveryOldSentence(t *testing.T) {
	m := newMatcher()
	for _, f := range m.formats {
		stored := sentence{Key: f.key}
		for range f.verbs {
			stored.Values = append(stored.Values, "x")
		}
		format, _ := i18n.Text(encode(stored)).Template()
		assert.NotEmpty(t, format, f.key)
		assert.Equal(t, len(f.verbs), strings.Count(format, "%"), f.key)
	}
	for _, key := range m.nouns {
		format, _ := i18n.Text(encode(sentence{Key: key})).Template()
		assert.NotEmpty(t, format, key)
	}
}
