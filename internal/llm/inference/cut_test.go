package inference

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"belfry/internal/llm"
)

func TestACutPromptIsToldFromACachedOne(t *testing.T) {
	user := func(words int) llm.Message {
		return llm.Message{Role: llm.RoleUser, Text: strings.Repeat("sales ", words)}
	}
	turn := llm.Message{Role: llm.RoleAssistant, Text: "On."}
	for name, c := range map[string]struct {
		messages []llm.Message
		usage    llm.Usage
		cut      bool
	}{
		"whole":                    {[]llm.Message{user(15_000)}, llm.Usage{Input: 15_010}, false},
		"cut":                      {[]llm.Message{user(15_000)}, llm.Usage{Input: 4096}, true},
		"cut Korean":               {[]llm.Message{{Text: strings.Repeat("매출이 늘었다 ", 4500)}}, llm.Usage{Input: 4096}, true},
		"older messages dropped":   {[]llm.Message{user(9000), turn, user(3000), turn, user(500)}, llm.Usage{Input: 3600}, true},
		"a small count":            {[]llm.Message{user(15_000)}, llm.Usage{Input: 12}, false},
		"a cache that is told":     {[]llm.Message{user(15_000)}, llm.Usage{Input: 8000, Cached: 7000}, false},
		"a cache that is not told": {[]llm.Message{user(15_000), turn, user(1500)}, llm.Usage{Input: 1520}, false},
	} {
		_, cut := promptCut(llm.Request{Messages: c.messages}, c.usage)
		assert.Equal(t, c.cut, cut, name)
	}
}
