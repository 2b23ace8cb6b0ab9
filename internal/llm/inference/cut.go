package inference

import (
	"unicode"

	"belfry/internal/llm"
)

// minJudged is the least count of input tokens that is taken at its word. A smaller one is a cache's remainder, or made up.
const minJudged = 1024

// promptCut reports whether a server counted too few tokens to have read the whole request, and how many that has at least.
func promptCut(req llm.Request, usage llm.Usage) (least int, cut bool) {
	if usage.Input < minJudged {
		return 0, false
	}
	// The newest part is what follows the model's last turn. No cache holds it.
	newest, newestBytes := 0, 0
	least = leastInput(req)
	for _, m := range req.Messages {
		if m.Role == llm.RoleAssistant {
			newest, newestBytes = 0, 0
		} else {
			newest += leastTokens(m.Text)
		}
		newestBytes += messageSize(m)
	}
	counted := usage.Input + usage.Cached
	short := func(of int) bool { return counted*100 < of*85 }
	// A server that leaves its cache out of the count, and does not say so, counts about the newest part.
	onlyNewest := !short(newest) && counted <= newestBytes*2/3+256
	return least, short(least) && !onlyNewest
}

func leastInput(req llm.Request) int {
	tokens := leastTokens(req.System)
	for _, m := range req.Messages {
		tokens += leastTokens(m.Text)
	}
	return tokens
}

// leastTokens is a count that no tokenizer in use goes below: a token spans no two words, and only a few digits or syllables.
func leastTokens(text string) (tokens int) {
	span, run := 0, 0
	for _, r := range text {
		next := 0
		switch {
		case unicode.IsDigit(r):
			next = 4
		case r >= 0x2e80 && unicode.IsLetter(r):
			next = 5
		case unicode.IsLetter(r) || unicode.IsMark(r) || r == '\'':
			next = 16
		}
		if next != span {
			span, run = next, 0
		}
		if span > 0 && run%span == 0 {
			tokens++
		}
		run++
	}
	return tokens
}
