package fulltext

import (
	"strings"
	"unicode/utf8"
)

// PassageSize is the most bytes in a passage: some 200 English words, or 450 Korean syllables.
const PassageSize = 1400

// seams are where a passage may end, best first, each with how many of its bytes stay behind.
var seams = []struct {
	text string
	keep int
}{{"\n#", 0}, {"\n\n", 0}, {". ", 1}, {"。", len("。")}, {"\n", 0}, {" ", 0}}

// Split cuts text into passages, at a heading, a paragraph or a sentence where it can.
func Split(text string) (passages []string) {
	for text = strings.TrimSpace(text); text != ""; {
		end := cut(text)
		passages = append(passages, strings.TrimSpace(text[:end]))
		text = strings.TrimSpace(text[end:])
	}
	return passages
}

func cut(text string) int {
	if len(text) <= PassageSize {
		return len(text)
	}
	for _, seam := range seams {
		if i := strings.LastIndex(text[:PassageSize], seam.text); i > PassageSize/3 {
			return i + seam.keep
		}
	}
	end := PassageSize
	for end > PassageSize-utf8.UTFMax && !utf8.RuneStart(text[end]) {
		end--
	}
	return end
}
