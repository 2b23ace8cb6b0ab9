package decide

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff/lcs"
	"github.com/samber/lo"
	"github.com/tidwall/gjson"

	"belfry/internal/i18n"
	"belfry/internal/markup"
	"belfry/internal/plainjson"
	"belfry/internal/tmpl"
	"belfry/internal/watch/extract"
)

const (
	// A changed line of up to shortLine characters, such as a price, is told with the place where it stands.
	shortLine = 30
	// Of a changed line over longLine characters, only the change is told, with around characters on each side.
	longLine = 300
	around   = 60
)

// takeBlank keeps a page that has come with no text, since that is more likely an accident than a change.
// If it happens twice in a row, the watch says so. A page that has never had any text counts as empty from then on.
func (s *State) takeBlank(part *Part) {
	if part.Blanks == 2 {
		return
	}
	part.Blanks++
	if part.Blanks < 2 {
		return
	}
	if len(part.Seen) > 0 {
		s.queue(News{Kind: Trouble, Sentence: i18n.Say("The page has had no text at two checks in a row.")})
	}
	part.Unknown = false
}

// Doubts reports whether a page has come with no text for the first time in a row. A condition does not judge that.
func (s State) Doubts(readings []Reading) bool {
	return lo.SomeBy(readings, func(read Reading) bool { return read.isBlank() && s.Parts[read.Part].Blanks == 0 })
}

// noteBlanks remembers, for a watch with a condition, whether its page had no text.
func (s *State) noteBlanks(readings []Reading) {
	for _, read := range readings {
		if read.isBlank() {
			s.Parts[read.Part] = Part{Blanks: 1}
		} else if s.Parts[read.Part].Blanks > 0 {
			delete(s.Parts, read.Part)
		}
	}
}

func (r Reading) isPage() bool { return r.Shape == Lines || r.Shape == Matches }

func (r Reading) isBlank() bool { return r.isPage() && len(r.Items) == 0 }

// knownCoarsely reports whether release 0.2 knew a line of a page. That release kept the marks of lists and cells, and dropped a leading #.
func knownCoarsely(item extract.Item, known map[string]struct{}) bool {
	text := gjson.ParseBytes(item.Value).Str
	return lo.SomeBy([]string{"- " + text, "| " + text, strings.TrimLeft(text, "# ")}, func(marked string) bool {
		return lo.HasKey(known, extract.NewItem("", plainjson.Encode(marked), "").Digest)
	})
}

func textsOf(items []extract.Item) []string {
	return lo.Map(items, func(item extract.Item, _ int) string { return gjson.ParseBytes(item.Value).Str })
}

// comparePage returns what is new, changed and gone, in the order of the page.
// The text of a match that was empty is new, and that of one which is empty now is gone.
func comparePage(before, after []string, shape Shape) []found {
	var all []found
	tell := func(kind Kind, text string) {
		if text == "" {
			return
		}
		line := markup.Literal(tmpl.Shorten(text, extract.MaxSummary))
		all = append(all, found{news: About(kind, extract.Item{Value: plainjson.Encode(text), Line: line})})
	}
	b, a := 0, 0
	for _, kept := range append(keptLines(before, after), pair{len(before), len(after)}) {
		for ; b < kept.before && a < kept.after; b, a = b+1, a+1 {
			switch {
			case before[b] == after[a]:
			case before[b] == "":
				tell(New, placeOf(after, a, shape)+after[a])
			case after[a] == "":
				tell(Gone, placeOf(before, b, shape)+before[b])
			default:
				tell(Changed, placeOf(after, a, shape)+change(before[b], after[a]))
			}
		}
		for ; b < kept.before; b++ {
			tell(Gone, before[b])
		}
		for ; a < kept.after; a++ {
			tell(New, after[a])
		}
		b++
		a++
	}
	return all
}

// pair is a line's index in the earlier page and in the later one.
type pair struct{ before, after int }

// keptLines returns the lines that both pages have in the same order.
// Their common start and end come first, so that a line which now equals its neighbours counts as changed, and not as moved.
func keptLines(before, after []string) []pair {
	start, end := commonEnds(before, after)
	var kept []pair
	for i := range start {
		kept = append(kept, pair{i, i})
	}
	for _, line := range searchKept(before[start:len(before)-end], after[start:len(after)-end]) {
		kept = append(kept, pair{start + line.before, start + line.after})
	}
	for i := end; i > 0; i-- {
		kept = append(kept, pair{len(before) - i, len(after) - i})
	}
	return kept
}

// commonEnds counts the items with which two lists both start, and those of the rest with which they both end.
func commonEnds[T comparable](a, b []T) (start, end int) {
	shorter := min(len(a), len(b))
	for start < shorter && a[start] == b[start] {
		start++
	}
	for start+end < shorter && a[len(a)-1-end] == b[len(b)-1-end] {
		end++
	}
	return start, end
}

// searchKept asks the diff library. That gives up after about a hundred differences, so it gets only the lines that occur in both pages.
func searchKept(before, after []string) []pair {
	beforeTexts, beforeAt := sharedLines(before, after)
	afterTexts, afterAt := sharedLines(after, before)
	end := lcs.Diff{Start: len(beforeTexts)}
	var kept []pair
	b, a := 0, 0
	for _, difference := range append(lcs.DiffLines(beforeTexts, afterTexts), end) {
		for ; b < difference.Start; b, a = b+1, a+1 {
			kept = append(kept, pair{beforeAt[b], afterAt[a]})
		}
		b = difference.End
		a = difference.ReplEnd
	}
	return kept
}

// sharedLines returns those lines of a page that the other has too, with their indexes.
func sharedLines(page, other []string) (texts []string, at []int) {
	inOther := lo.Keyify(other)
	for i, text := range page {
		if lo.HasKey(inOther, text) {
			texts = append(texts, text)
			at = append(at, i)
		}
	}
	return texts, at
}

// placeOf begins the news of a short line with the line above it, or with its number among the matches.
func placeOf(page []string, at int, shape Shape) string {
	switch {
	case utf8.RuneCountInString(page[at]) > shortLine || len(page) == 1:
		return ""
	case shape == Matches:
		return fmt.Sprintf("(%d) ", at+1)
	case at == 0:
		return ""
	}
	return tmpl.Shorten(page[at-1], around) + ": "
}

// change writes a line as it was and as it is.
func change(before, after string) string {
	was, is := []rune(before), []rune(after)
	if max(len(was), len(is)) <= longLine {
		return before + " → " + after
	}
	sameStart, sameEnd := commonEnds(was, is)
	excerpt := func(line []rune) string {
		from := max(0, sameStart-around)
		to := len(line) - max(0, sameEnd-around)
		text := lo.Ternary(from > 0, "…", "") + string(line[from:to]) + lo.Ternary(to < len(line), "…", "")
		return tmpl.Shorten(text, extract.MaxSummary/2-around)
	}
	return excerpt(was) + " → " + excerpt(is)
}
