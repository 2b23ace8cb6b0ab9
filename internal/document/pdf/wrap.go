package pdf

import (
	"image/color"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"belfry/internal/font"
	"belfry/internal/markup"
)

// pen is how a text is written.
type pen struct {
	size   float64
	style  font.Style
	color  color.RGBA
	struck bool
	url    string
}

func (p pen) width(text string) float64 { return p.size * font.Width(text, p.style) }

// run is a text in one pen.
type run struct {
	text string
	pen
}

func plain(text string, p pen) []run { return []run{{text, p}} }

// styled gives each span the base pen with its own style added.
func styled(spans []markup.Span, base pen) []run {
	runs := make([]run, len(spans))
	for i, span := range spans {
		p := base
		if span.Bold {
			p.style |= font.Bold
		}
		if span.Italic {
			p.style |= font.Italic
		}
		if span.Code {
			p.style |= font.Mono
			p.size *= 0.9
		}
		if span.URL != "" {
			p.color = accent
		}
		p.struck, p.url = span.Strike, span.URL
		runs[i] = run{span.Text, p}
	}
	return runs
}

// line is runs side by side. It also serves as a word, which may change its style in the middle.
type line struct {
	runs  []run
	width float64
}

func (l *line) add(r run) {
	if r.text == "" {
		return
	}
	l.width += r.width(r.text)
	if last := len(l.runs) - 1; last >= 0 && l.runs[last].pen == r.pen {
		l.runs[last].text += r.text
		return
	}
	l.runs = append(l.runs, r)
}

func (l *line) join(other line) {
	for _, r := range other.runs {
		l.add(r)
	}
}

func (l *line) draw(s *sheet, x, baseline float64) {
	runs := l.runs
	if len(runs) > 1 && font.IsRightToLeft(runs[0].text) {
		runs = slices.Clone(runs)
		slices.Reverse(runs)
	}
	for _, r := range runs {
		x += s.text(r.text, r.pen, x, baseline)
	}
}

// word is what a line may not break within, with the blanks before it.
type word struct {
	blanks, letters line
	// endsLine says that a line break follows it.
	endsLine bool
}

// words splits runs where a line may break.
func words(runs []run) []word {
	all := []word{{}}
	var before rune
	for _, r := range runs {
		text := strings.ReplaceAll(r.text, "\t", "    ")
		for text != "" {
			length := pieceLength(text)
			piece := run{text[:length], r.pen}
			first, _ := utf8.DecodeRuneInString(text)
			text = text[length:]
			current := &all[len(all)-1]
			// A blank between digits may group a number's thousands, and one before % belongs to its number.
			isWithinNumber := piece.text == " " && unicode.IsDigit(before) && continuesNumber(text)
			hasLetters := len(current.letters.runs) > 0
			switch {
			case first == '\n':
				current.endsLine = true
				all = append(all, word{})
			case first == ' ' && !isWithinNumber:
				if hasLetters {
					all = append(all, word{})
				}
				all[len(all)-1].blanks.add(piece)
			case hasLetters && standsAlone(first):
				all = append(all, word{})
				all[len(all)-1].letters.add(piece)
			default:
				current.letters.add(piece)
			}
			before, _ = utf8.DecodeLastRuneInString(piece.text)
		}
	}
	return all
}

// pieceLength is the length of the blanks, the line break or the letters with which a text begins.
func pieceLength(text string) int {
	first, size := utf8.DecodeRuneInString(text)
	ends := func(r rune) bool { return r == ' ' || r == '\n' || standsAlone(r) }
	switch first {
	case '\n':
		return size
	case ' ':
		ends = func(r rune) bool { return r != ' ' }
	}
	if end := strings.IndexFunc(text[size:], ends); end >= 0 {
		return size + end
	}
	return len(text)
}

// standsAlone reports whether a line may break before a letter, as in Chinese and Japanese, which have no blanks.
func standsAlone(r rune) bool {
	return r >= 0x3040 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
}

// continuesNumber reports whether a text begins with a group of three digits, or with a percent or currency sign of its own.
func continuesNumber(text string) bool {
	afterDigits := strings.TrimLeft(text, "0123456789")
	if len(text)-len(afterDigits) == 3 {
		return true
	}
	first, size := utf8.DecodeRuneInString(text)
	next, _ := utf8.DecodeRuneInString(text[size:])
	return (first == '%' || unicode.Is(unicode.Sc, first)) && !unicode.IsDigit(next)
}

// slack lets a text fit the very width that was measured for it, although sums of floats differ by their order.
const slack = 0.01

// wrap breaks runs into lines of a width.
func wrap(runs []run, width float64) []line { return wrapWords(words(runs), width) }

func wrapWords(all []word, width float64) []line {
	var lines []line
	var current line
	for _, w := range all {
		switch {
		case len(w.letters.runs) == 0:
		case current.width+w.blanks.width+w.letters.width <= width+slack:
			current.join(w.blanks)
			current.join(w.letters)
		default:
			if len(current.runs) > 0 {
				lines = append(lines, current)
			}
			parts := chop(w.letters, width)
			lines = append(lines, parts[:len(parts)-1]...)
			current = parts[len(parts)-1]
		}
		if w.endsLine {
			lines = append(lines, current)
			current = line{}
		}
	}
	if len(current.runs) > 0 {
		lines = append(lines, current)
	}
	return lines
}

// chop cuts a word that is longer than a line. It cuts a number only if that alone is longer.
func chop(long line, width float64) []line {
	parts := []line{{}}
	if long.width <= width+slack {
		parts[0].join(long)
		return parts
	}
	place := func(piece run) {
		if last := parts[len(parts)-1]; last.width > 0 && last.width+piece.width(piece.text) > width+slack {
			parts = append(parts, line{})
		}
		parts[len(parts)-1].add(piece)
	}
	for _, r := range long.runs {
		for _, piece := range unbroken.FindAllString(r.text, -1) {
			if r.width(piece) <= width+slack {
				place(run{piece, r.pen})
				continue
			}
			for _, letter := range piece {
				place(run{string(letter), r.pen})
			}
		}
	}
	return parts
}

// unbroken matches a number, or a character with its accents.
var unbroken = regexp.MustCompile(`[-+−]?\p{Sc}?\d+(?:[.,' \x{a0}\x{202f}]\d+)*(?:[ \x{a0}\x{202f}]?[%\p{Sc}])?|.\pM*`)
