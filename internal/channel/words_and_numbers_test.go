package channel_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"belfry/internal/markup"
)

// report writes Markdown as models do, around words and numbers.
func report() *rapid.Generator[string] {
	atom := rapid.OneOf(rapid.StringMatching(`[0-9]{1,4}`), rapid.SampledFrom([]string{"März", "매출", "sales", "3*4*5", "1~3", "12.5%", "a_b", "007"}))
	shapes := []string{"@", "@ @", "**@**가 @", "#. @\n#. @\n#. @", "#) @\n#) @", "#. #. #. @", "- @\n  #. @\n  #. @", "## @", "> @", "`@` @", "```\n@\n```", "[@]: @", "@\n#. @",
		"|@|@|\n|-|-|\n|`@ | @`|@|", "|@|@|\n|-|-|\n|@|@|@|"}
	return rapid.Custom(func(t *rapid.T) string {
		var blocks []string
		for _, shape := range rapid.SliceOfN(rapid.SampledFrom(shapes), 1, 6).Draw(t, "shapes") {
			blocks = append(blocks, regexp.MustCompile(`@|#[.)]`).ReplaceAllStringFunc(shape, func(hole string) string {
				if hole == "@" {
					return atom.Draw(t, "atom")
				}
				return rapid.StringMatching(`[0-9]{1,2}`).Draw(t, "number") + hole[1:]
			}))
		}
		return strings.Join(blocks, "\n\n")
	})
}

var wordOrNumber = regexp.MustCompile(`\pL+|\d+`)

// inOrder reports whether seen has all the words and numbers of source, in their order. A table as records repeats its header.
func inOrder(source, seen string) bool {
	got := wordOrNumber.FindAllString(seen, -1)
	for _, want := range wordOrNumber.FindAllString(source, -1) {
		at := slices.Index(got, want)
		if at < 0 {
			return false
		}
		got = got[at+1:]
	}
	return true
}

var htmlPiece = regexp.MustCompile(`<[^>]+>|[^<]+`)

// readHTML numbers lists as a mail program does.
func readHTML(html string) (seen string) {
	var counters []int
	for _, piece := range htmlPiece.FindAllString(html, -1) {
		switch last := len(counters) - 1; {
		case strings.HasPrefix(piece, "<ol"), piece == "<ul>":
			start := -1000
			_, _ = fmt.Sscanf(piece, `<ol start="%d"`, &start)
			counters = append(counters, start)
		case piece == "</ol>", piece == "</ul>":
			counters = counters[:last]
		case piece == "<li>" && counters[last] >= 0:
			seen += fmt.Sprint(" ", counters[last], ". ")
			counters[last]++
		case piece[0] == '<':
			seen += " "
		default:
			seen += piece
		}
	}
	return seen
}

func TestWordsAndNumbersComeOutInOrder(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		source := report().Draw(t, "source")
		blocks, _ := markup.Parse(source)
		seen := readHTML(markup.HTML(blocks, nil))
		require.Equal(t, wordOrNumber.FindAllString(source, -1), wordOrNumber.FindAllString(seen, -1), seen)
	})
}

func TestEveryChatKeepsWordsAndNumbers(t *testing.T) {
	eachChat(t, func(t *testing.T, _ string, c chat) {
		for seed := range 60 {
			source := report().Filter(func(s string) bool { return !strings.Contains(s, "|-|") && !strings.Contains(s, "**") }).Example(seed)
			_, text := c.deliver(t, message(source))
			assert.True(t, inOrder(source, text), "%q became %q", source, text)
		}
		_, text := c.deliver(t, message("| Job | Command | State |\n|---|---|---|\n| A | `ps | wc` | FAILED |"))
		assert.True(t, inOrder("A ps wc FAILED", text), text)
	})
}

func TestMarkdownAsPeopleMeanIt(t *testing.T) {
	t.Parallel()
	for source, want := range map[string]string{
		"3. März: Miete\n10. März: Steuer":        "<p>10. März: Steuer</p>",
		"매출은 **12.5%**가 늘었고 **영업(국내)**은 줄었다.":     "<b>12.5%</b>가 늘었고 <b>영업(국내)</b>은",
		"|a|\n|-|\n|1<br>2|":                      "1<br>2",
		"\x1b[1;31mred\x1b[0m":                    "<p>red</p>",
		markup.Literal("+ a\n- b\n__x__\\_\n```"): "<pre>+ a\n- b\n__x__\\_\n```</pre>",
		markup.Literal("- __init__ *a* a_b"):      "<p>- __init__ *a* a_b</p>",
	} {
		blocks, _ := markup.Parse(source)
		assert.Contains(t, markup.HTML(blocks, nil), want)
	}
}
