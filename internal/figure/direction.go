package figure

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"belfry/internal/i18n"
)

// readChange finds the direction in "+5%", "up 5%", "rose by 5", "a fall of 5%", "5 more orders" and "5% 증가".
func (st *statement) readChange() cue {
	before := st.word(st.wordBefore())
	switch {
	case st.sign > 0:
		return rises
	case st.sign < 0:
		return lo.Ternary(st.percent || st.cues.has(changes), falls, 0)
	case before.is("by", "um"):
		return st.verb()
	case before.is("of", "von") && !before.cues.has(versus) && st.word(st.wordBefore()-1).cues.has(rises|falls):
		return oneWay(st.word(st.wordBefore() - 1).cues)
	case before.cues.has(rises|falls) && before.clause == st.word(st.at).clause && !isKorean(before):
		return oneWay(before.cues)
	case before.is("to", "auf", "at") && !st.word(st.at+1).is("mehr", "weniger", "more", "less"):
		return 0
	}
	next := st.at + 1
	// A Korean figure is followed by its counter and its particle.
	if joined := st.word(next); joined.start == st.end && isKorean(joined) {
		if hasSuffix(joined.text, "로", "에서", "까지", "보다") {
			return 0
		}
		next += lo.Ternary(joined.cues.has(direction), 0, 1)
	}
	// What is counted may stand between, as in "155 Bestellungen weniger".
	comparesLater := st.word(next+1).is("mehr", "weniger", "more", "fewer", "less") && st.word(next+1).clause == st.word(st.at).clause
	if comparesLater && !st.word(next).cues.has(direction) && !st.percent {
		next++
	}
	after := st.word(next)
	mayCompare := st.percent || after.cues.has(exceeds|trails) || isKorean(after)
	isApart := after.clause != st.word(st.at).clause && !after.is("behind", "ahead", "hinter") || st.word(next+1).is("from")
	if !mayCompare || isApart || !st.percent && after.is("über", "unter") && before.is("mit") {
		return 0
	}
	return oneWay(after.cues)
}

var (
	improves = regexp.MustCompile(`^(?:improv|recover|strengthen|verbesser|erholt|개선|호전|회복)`)
	worsens  = regexp.MustCompile(`^(?:worsen|deteriorat|weaken|verschlechter|악화)`)
	// welcome is what is better when there is more of it, and unwelcome what may be better when there is less.
	welcome   = regexp.MustCompile(gainName.String() + `|orders|bestellungen|주문`)
	unwelcome = regexp.MustCompile(`cost|expens|loss|refund|return|cancel|late|open|time|kosten|verlust|erstatt|retour|storn|offen|zeit|비용|손실|환불|반품|취소|시간`)
)

// changeInContext gives the direction of a word such as "improved". That is known only in a sentence about gains alone.
func (s *sentence) changeInContext(w word) cue {
	isBetter := improves.MatchString(w.text)
	if !isBetter && !worsens.MatchString(w.text) {
		return 0
	}
	if text := strings.ToLower(s.text); !welcome.MatchString(text) || unwelcome.MatchString(text) {
		return 0
	}
	return lo.Ternary(isBetter, rises, falls)
}

// splitVerbs are German verbs of change, by their first part.
var splitVerbs = map[string]cue{
	"legte": rises, "legten": rises, "zog": rises, "zogen": rises,
	"gab": falls, "gaben": falls, "brach": falls, "brachen": falls,
}

// lateVerbs are the German words of change that stand at the end of their sentence.
var lateVerbs = map[string]cue{
	"oben": rises, "gestiegen": rises, "gewachsen": rises, "zugelegt": rises,
	"unten": falls, "zurück": falls, "zurückgegangen": falls, "gesunken": falls, "gefallen": falls, "eingebrochen": falls,
}

// verb is the direction of the verb that goes with the figure: one after it before any comma,
// as in "ging um 5 % auf 80 zurück", or else the last before it that no "and" parts from it.
func (st *statement) verb() cue {
	for i := st.at + 1; i < len(st.words) && !st.isPartedAt(i, ",;:("); i++ {
		w := st.word(i)
		if lateVerbs[w.text] != 0 {
			return lateVerbs[w.text]
		}
		isNear := w.clause == st.word(st.at).clause && i <= st.at+2
		if isNear && w.cues.has(direction) && st.word(st.wordBefore()).is("um") {
			return oneWay(w.cues)
		}
	}
	// A comma parts it only from a clause with a verb of its own, and not from "…, also um 5 %".
	marks := ";:"
	if st.word(st.at-3).clause == st.word(st.at).clause {
		marks = ",;:"
	}
	for i := st.at - 1; i >= 0 && !st.isPartedAt(i+1, marks); i-- {
		w := st.word(i)
		cues := w.cues&(rises|falls) | splitVerbs[w.text]
		if isNear := i >= st.at-3; isNear {
			cues |= w.cues & direction
		}
		if cues != 0 {
			return oneWay(cues)
		}
	}
	return 0
}

// isPartedAt reports whether one of some marks stands before a word, or whether that begins a clause about something else.
func (s *sentence) isPartedAt(i int, marks string) bool {
	w, last := s.word(i), s.word(i-1)
	return strings.ContainsAny(s.text[last.end:w.start], marks) || w.clause != last.clause && s.clauses[w.clause].opener.has(joins)
}

// oneWay keeps the cues of direction, unless they point both ways.
func oneWay(cues cue) cue { return lo.Ternary(cues.sense() == 0, 0, cues&direction) }

// course is the direction in "rose to 80" and in "80으로 증가". It is zero for a figure that is not the end of a rise or a fall.
func (st *statement) course() cue {
	next := st.word(st.at + 1)
	switch {
	case st.change != 0 || st.cues.has(denies):
		return 0
	case isKorean(next) && next.start == st.end && hasSuffix(next.text, "로"):
		// The size of the change may stand before the verb.
		verb := st.at + lo.Ternary(st.word(st.at+2).isFigure, 3, 2)
		isRank := hasSuffix(st.word(verb-1).text, "위에")
		return lo.Ternary(isRank, 0, oneWay(st.word(verb).cues&(rises|falls)))
	case st.word(st.wordBefore()).is("to", "auf"):
		return st.verb() & (rises | falls)
	}
	return 0
}

// otherWay objects if the sentence calls a rise a fall, or a fall a rise.
func (st *statement) otherWay(rise int) i18n.Text { return contradiction(st.change.sense(), rise) }

func contradiction(said, rise int) i18n.Text {
	switch {
	case said*rise >= 0:
		return ""
	case rise > 0:
		return i18n.Say("The data shows a rise, not a fall.")
	}
	return i18n.Say("The data shows a fall, not a rise.")
}

// otherCourse objects to "rose to 80" if every earlier value is above 80, and so with a fall.
func (p *placing) otherCourse(c *cell) i18n.Text {
	said := p.course().sense()
	if said == 0 || c.value < 0 {
		return ""
	}
	earlier := lo.Filter(p.in.comparable(c), func(other *cell, _ int) bool { return other.isBefore(c) })
	if len(earlier) == 0 || slices.ContainsFunc(earlier, func(other *cell) bool { return cmp.Compare(c.value, other.value) != -said }) {
		return ""
	}
	return contradiction(said, -said)
}

// otherStep objects to "rose from 90 to 80" and to "80, up from 90". The sentence contradicts itself, whatever the data says.
// The objection is to the second of the two figures.
func otherStep(first, second outcome) i18n.Text {
	if first.percent != second.percent || first.money != second.money || first.finding.value < 0 || second.finding.value < 0 {
		return ""
	}
	rise := cmp.Compare(second.sizeAs(second.finding.value), first.sizeAs(first.finding.value))
	before := second.wordBefore()
	startsStep := first.word(first.wordBefore()).is("from", "von") || hasSuffix(first.word(first.at+1).text, "에서")
	switch {
	case startsStep && second.at-first.at <= 6:
		said := second.course().sense()
		return lo.CoalesceOrEmpty(contradiction(said, rise), contradiction(said, riseOverTime(first.finding, second.finding)))
	case second.word(before).is("from") && first.change == 0 && second.at-first.at <= 6:
		said := lo.CoalesceOrEmpty(second.word(before-1).cues&(rises|falls), first.course())
		return lo.CoalesceOrEmpty(contradiction(said.sense(), -rise), contradiction(said.sense(), riseOverTime(first.finding, second.finding)))
	}
	return ""
}

// riseOverTime is the direction from the earlier of two cells to the later. It is zero unless they are values of the same thing.
func riseOverTime(a, b *finding) int {
	if len(a.cells) != 1 || len(b.cells) != 1 || !slices.Equal(a.cells[0].row.labels, b.cells[0].row.labels) {
		return 0
	}
	first, second := a.cells[0], b.cells[0]
	switch {
	case first.isBefore(second):
		return cmp.Compare(second.value, first.value)
	case second.isBefore(first):
		return cmp.Compare(first.value, second.value)
	}
	return 0
}

// comparable returns the cells of a cell's row, and those of its column that have the same labels.
func (t *table) comparable(c *cell) []*cell {
	cells := lo.Compact(c.row.cells)
	for _, r := range t.rows {
		if other := r.at(c.column); other != nil && slices.Equal(r.labels, c.row.labels) {
			cells = append(cells, other)
		}
	}
	return cells
}

// isBefore reports whether a cell has an earlier value of what another has.
func (c *cell) isBefore(other *cell) bool {
	if c.row == other.row {
		return c.column.precedes(other.column)
	}
	if c.row.day > 0 && other.row.day > 0 {
		return c.column.name == other.column.name && c.row.day < other.row.day
	}
	when, later := c.when(), other.when()
	return c.column.table != other.column.table && bothKnown(when.to.year, later.from.year) && when.to.compare(later.from) < 0
}
