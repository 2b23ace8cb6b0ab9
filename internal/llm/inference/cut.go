package inference

import (
	"unicode"

	"belfry/internal/llm"
)

// minJudged is the smallest count of input tokens that is trusted. A smaller count may leave out a cache, or be made up.
const minJudged = 1024

// promptCut reports whether a server counted too few input tokens to have read the whole request.
// It also returns the least number of tokens that the request has.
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
	// A word is a series of characters of one kind. It needs a token for each perToken of them.
	perToken := 0
	inWord := 0
	for _, r := range text {
		if next := mostPerToken(r); next != perToken {
			perToken = next
			inWord = 0
		}
		if perToken > 0 && inWord%perToken == 0 {
			tokens++
		}
		inWord++
	}
	return tokens
}

// mostPerToken returns how many characters of r's kind one token holds at most, or 0 for a kind that is not counted.
func mostPerToken(r rune) int {
	const firstEastAsian = 0x2e80
	switch {
	case unicode.IsDigit(r):
		return 4
	case r >= firstEastAsian && unicode.IsLetter(r):
		return 5
	case unicode.IsLetter(r) || unicode.IsMark(r) || r == '\'':
		return 16
	}
	return 0
}
