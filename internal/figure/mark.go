package figure

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/samber/lo"

	"belfry/internal/i18n"
)

// Sign follows a figure that is in doubt, and begins the line that says why.
const Sign = "†"

// maxListed is how many figures of one kind a warning names.
const maxListed = 8

// Mark puts the Sign after each figure that is in doubt. The text is the answer, a part of it, or a report that has it in it.
// A figure is known by the text before it. If that is not there, it goes by its turn among equal figures, or else marks them all.
func Mark(text string, figures []*Figure) string {
	var ends []int
	for _, f := range Doubted(figures) {
		if f.InChart != nil {
			continue
		}
		found := endsOf(text, f.Lead, f.Text)
		if len(found) == 0 || f.Lead == "" {
			found = endsOf(text, "", f.Text)
			twins := lo.Filter(figures, func(other *Figure, _ int) bool { return other.Text == f.Text && other.InChart == nil })
			if len(found) == len(twins) {
				found = []int{found[slices.Index(twins, f)]}
			}
		}
		ends = append(ends, found...)
	}
	slices.Sort(ends)
	var marked strings.Builder
	done := 0
	for _, end := range slices.Compact(ends) {
		// A model may have copied the mark from its last report.
		if strings.HasPrefix(strings.TrimLeft(text[end:], "*_"), Sign) {
			continue
		}
		marked.WriteString(text[done:end] + Sign)
		done = end
	}
	return marked.String() + text[done:]
}

// StandsIn reports whether a text has the figure, and not just a longer number that it is a part of.
func (f *Figure) StandsIn(text string) bool { return len(endsOf(text, "", f.Text)) > 0 }

// endsOf finds where a figure ends that follows some text, and is no part of a longer number, a date or an address.
func endsOf(text, lead, figure string) (ends []int) {
	for from := 0; figure != ""; {
		at := strings.Index(text[from:], lead+figure)
		if at < 0 {
			break
		}
		start := from + at + len(lead)
		from = start + len(figure)
		before := text[max(0, start-300):start]
		before = before[strings.LastIndexAny(before, " \n")+1:]
		last, _ := utf8.DecodeLastRuneInString(strings.TrimRight(before, ".,:-"))
		goesOn := startsWithDigit(strings.TrimLeft(firstLetters(text[from:], 2), ".,:"))
		if !goesOn && (lead != "" || !unicode.IsDigit(last) && !strings.Contains(before, "://")) {
			ends = append(ends, from)
		}
	}
	return ends
}

// Warning names the figures that are in doubt. It is empty if there are none.
func Warning(figures []*Figure) i18n.Text {
	list := func(keep func(*Figure) bool) string {
		texts := Missing(lo.Filter(figures, func(f *Figure, _ int) bool { return keep(f) }))
		if len(texts) > maxListed {
			texts = append(texts[:maxListed], "…")
		}
		return strings.Join(lo.Map(texts, func(text string, _ int) string { return firstLetters(text, 30) }), "; ")
	}
	var parts []i18n.Text
	if texts := list(func(f *Figure) bool { return f.Status == Untraced && !f.Unchecked }); texts != "" {
		parts = append(parts, i18n.Say("Not found in the data: %s", texts))
	}
	if texts := list(func(f *Figure) bool { return f.Status == Misplaced }); texts != "" {
		parts = append(parts, i18n.Say("The data does not match what is said of: %s", texts))
	}
	if texts := list(func(f *Figure) bool { return f.Unchecked }); texts != "" {
		parts = append(parts, i18n.Say("There is too much data to check these figures: %s", texts))
	}
	return i18n.Join(parts, " · ")
}

// Surviving leaves out the figures in doubt that a result does not have, as when a later step has corrected a draft.
// It goes by their values, since a result may write a number in another way.
func Surviving(figures []*Figure, result string) []*Figure {
	if len(Doubted(figures)) == 0 {
		return figures
	}
	present := map[float64]bool{}
	// A comma may be within a number, or between two as in JSON.
	for _, n := range slices.Concat(numbers(result), numbers(strings.ReplaceAll(result, ",", ", "))) {
		for _, r := range n.readings {
			present[r.value] = true
		}
	}
	return lo.Filter(figures, func(f *Figure, _ int) bool {
		isPresent := func(n number) bool {
			return slices.ContainsFunc(n.readings, func(r reading) bool { return present[r.value] })
		}
		return !f.InDoubt() || f.InChart != nil || lo.EveryBy(numbers(f.Text), isPresent) || f.StandsIn(result)
	})
}
