package figure

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/samber/lo"

	"belfry/internal/figure/citation"
	"belfry/internal/i18n"
)

// Trace finds the figures of an answer, which is Markdown or JSON, and traces each. With no evidence there are none.
// cited are the results that its citations call q1, q2 and so on.
// A figure is Unchecked when the evidence is too large, the time is up or ctx has ended.
func (l *Ledger) Trace(ctx context.Context, answer string, cited ...*Source) (figures []*Figure) {
	// Reading the evidence is the costly part, and many answers have no figure.
	if !hasFigure(answer) {
		return nil
	}
	l.tracing(ctx, cited, func(t *tracer) { figures = t.answer(citation.Settle(answer, t.roleOf)) })
	return figures
}

func hasFigure(answer string) bool {
	for c := range claimsOf(answer) {
		if len(c.numbers)+len(c.citations) > 0 {
			return true
		}
	}
	return false
}

// tracer searches a ledger's evidence until its context ends.
type tracer struct {
	ctx context.Context
	// evidence is nil when it could not be read whole.
	evidence *evidence
	// cited has the tables that citations can name.
	cited map[string]*table
	today time.Time
	// isFiscal says that the task speaks of a fiscal year.
	isFiscal bool
	// given are the numbers of the task, and asked those of the queries.
	given, asked map[float64]bool
	// targets are the first large numbers of the task.
	targets []term
	// stated are the values that the last sentence gave as figures.
	stated []term
}

// tracing calls use, unless there is no evidence. An earlier report alone is none.
func (l *Ledger) tracing(ctx context.Context, cited []*Source, use func(*tracer)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if lo.EveryBy(l.sources, func(s *Source) bool { return s.Report && !s.Current }) {
		return
	}
	queries := lo.Map(l.sources, func(s *Source, _ int) string { return s.Query })
	l.withEvidence(ctx, func(e *evidence) {
		limited, cancel := context.WithTimeout(ctx, traceLimit)
		defer cancel()
		t := &tracer{ctx: limited, evidence: e, today: l.today, asked: constants(strings.Join(queries, " ")), cited: e.named(cited)}
		t.readTask(strings.Join(l.told, "\n"))
		use(t)
	})
}

// named returns the tables of some results by their names.
func (e *evidence) named(results []*Source) map[string]*table {
	byName := map[string]*table{}
	for i, source := range lo.Ternary(e == nil, nil, results) {
		names, tables := namesOf(lo.Filter(e.tables, func(t *table, _ int) bool { return t.source == source }), i+1)
		for j, name := range names {
			byName[name] = tables[j]
		}
	}
	return byName
}

func (t *tracer) readTask(told string) {
	t.isFiscal = fiscal.MatchString(told)
	t.given = map[float64]bool{}
	for _, n := range figuresIn(told) {
		t.given[n.size()] = true
		if n.size() > 100 && len(t.targets) < 4 {
			task := newProse(&Source{}, []string{strconv.FormatFloat(n.size(), 'f', 1, 64)})
			target := termOf(task.rows[0].cells[0])
			target.isStated = true
			t.targets = append(t.targets, target)
		}
	}
}

// hasDay reports whether a row or a whole table is about a day.
func (e *evidence) hasDay(day period) bool {
	return slices.ContainsFunc(e.tables, func(t *table) bool {
		return t.when == day || slices.ContainsFunc(t.rows, func(r *row) bool { return r.day > 0 && day.meets(r.when) })
	})
}

// isLoose reports whether a mention may mean something else than its date. "Yesterday" never does: without its row, the data is late.
func (t *tracer) isLoose(s *sentence, m mention) bool {
	if m.slashed && m.period.from.year == 0 {
		// 4/5 may be a score, unless it stands where a date would, or the data has such a day.
		first, _ := s.wordsAt(m.span)
		isInData := slices.ContainsFunc(s.readingsOf(m), t.evidence.hasDay)
		return !isInData && first > 0 && !s.word(first-1).is("on", "am")
	}
	// A morning's report may say "today" of the day that has just ended.
	yesterday := dateOf(t.today.AddDate(0, 0, -1))
	isToday := m.relative && m.period.from == dateOf(t.today)
	return isToday && !t.evidence.hasDay(m.period) && t.evidence.hasDay(period{yesterday, yesterday})
}

func (t *tracer) answer(text string) (figures []*Figure) {
	for c := range claimsOf(text) {
		room := max(0, MaxFigures-len(figures))
		rest := lo.Drop(c.numbers, room)
		c.numbers = lo.Slice(c.numbers, 0, room)
		figures = append(figures, t.claim(c)...)
		figures = append(figures, lo.Slice(gapsOf(c), 0, room)...)
		if len(rest) > 0 {
			return append(figures, &Figure{Text: c.text[rest[0].start:rest[0].end] + " …", Status: Untraced})
		}
	}
	return figures
}

// gapsOf makes an untraced figure of each citation that stands in place of its figure.
func gapsOf(c claim) []*Figure {
	return lo.FilterMap(c.citations, func(cited citation.Citation, _ int) (*Figure, bool) {
		lead := c.lead(number{span: span{start: cited.At - len(citation.Gap)}})
		note := i18n.Say("A citation stands here in place of its figure.")
		return &Figure{Text: citation.Gap, Status: Untraced, Lead: lead, Note: &note}, cited.IsGap
	})
}

// outcome is what became of one figure.
type outcome struct {
	*statement
	// finding is nil for a figure that has no source.
	finding *finding
	// refuted is its citation, if that gave another number.
	refuted *proof
	// isOverCut says that its citation gave it, but from only some of the rows.
	isOverCut bool
}

// isSettled reports whether the figure was found where its sentence says.
func (o outcome) isSettled() bool { return o.finding != nil && o.finding.objection == "" }

// claim traces the figures of one sentence: first by citation or in the cells, and then by arithmetic, which may use those.
func (t *tracer) claim(c claim) []*Figure {
	before := t.stated
	if strings.TrimSpace(c.text) != "" {
		t.stated = nil
	}
	if len(c.numbers) == 0 {
		return nil
	}
	namings, s := t.read(c)
	if s == nil {
		return unchecked(c)
	}
	proofs := t.proofsOf(s)
	var outcomes []outcome
	for _, n := range s.numbers {
		if t.ctx.Err() != nil {
			return unchecked(c)
		}
		if st := s.statement(n); proofs[n.span] != nil || !n.onlyCited && t.isClaim(st, namings) {
			outcomes = append(outcomes, t.find(st, proofs[n.span], namings))
		}
	}
	for i, o := range outcomes {
		if t.ctx.Err() != nil {
			return unchecked(c)
		}
		isCited := o.refuted != nil || o.finding != nil && o.finding.cited
		if o.isSettled() || isCited || o.isSmall() {
			continue
		}
		stated := slices.Concat(t.stated, lo.Ternary(c.before == "", nil, before), lo.Ternary(s.cues.has(goal), t.targets, nil))
		if derived := o.derive(namings, stated); derived != nil && (o.finding == nil || derived.objection == "") {
			outcomes[i].finding = derived
			t.note(o.statement, derived)
		}
	}
	for i := 1; i < len(outcomes); i++ {
		if first, second := outcomes[i-1], outcomes[i]; first.isSettled() && second.isSettled() {
			second.finding.objection = otherStep(first, second)
		}
	}
	for i, o := range outcomes {
		if o.isSettled() {
			o.finding.objection = otherEarlier(outcomes[:i], o, namings)
		}
	}
	markDateOnce(outcomes)
	return lo.FilterMap(outcomes, func(o outcome, _ int) (*Figure, bool) {
		return describe(o), o.isSettled() || !o.isSmall() || proofs[o.span] != nil
	})
}

// markDateOnce has a sentence that begins with the wrong date marked at its first figure, and not at each.
func markDateOnce(outcomes []outcome) {
	ofOtherDate := lo.Filter(outcomes, func(o outcome, _ int) bool { return o.finding != nil && o.finding.hasOtherDate && !o.isSmall() })
	for _, o := range lo.Drop(ofOtherDate, 1) {
		o.finding.objection = ""
	}
}

// read takes a claim apart, and finds what it names in each table. A number within a name is no figure. The sentence is nil if there is no time.
func (t *tracer) read(c claim) (namings []*naming, s *sentence) {
	if t.evidence == nil || t.ctx.Err() != nil {
		return nil, nil
	}
	s = newSentence(c, t.today)
	s.mayBeFiscal = t.isFiscal || fiscal.MatchString(c.heading+c.text)
	for i, m := range s.dates {
		s.dates[i].isLoose = t.isLoose(s, m)
	}
	for _, table := range t.evidence.tables {
		if t.ctx.Err() != nil {
			return nil, nil
		}
		namings = append(namings, table.naming(s))
	}
	addRivals(namings)
	c.numbers = lo.Reject(c.numbers, func(figure number, _ int) bool {
		return slices.ContainsFunc(namings, func(n *naming) bool { return n.hasInName(s, figure) })
	})
	if len(c.numbers) < len(s.numbers) {
		return t.read(c)
	}
	return namings, s
}

func unchecked(c claim) []*Figure {
	return lo.FilterMap(c.numbers, func(n number, _ int) (*Figure, bool) {
		return &Figure{Text: c.text[n.start:n.end], Status: Untraced, Unchecked: true}, !n.bare || n.size() >= 10
	})
}

// proofsOf gives each citation to a figure before it: the nearest that it gives, or else the nearest.
func (t *tracer) proofsOf(s *sentence) map[span]*proof {
	proofs := map[span]*proof{}
	from := 0
	for _, cited := range s.citations {
		since := lo.Filter(s.numbers, func(n number, _ int) bool { return n.start >= from && n.start < cited.At })
		from = cited.At
		p := t.prove(cited.Expression)
		if p == nil || len(since) == 0 || cited.IsGap {
			continue
		}
		nearest := since[len(since)-1]
		if n, _, isGiven := lo.FindLastIndexOf(since, p.gives); isGiven && strings.Trim(s.text[min(nearest.end, cited.At):cited.At], "*_ ") != "" {
			nearest = n
		}
		proofs[nearest.span] = p
	}
	return proofs
}

// isClaim reports whether a number says something of the data. One of the task does not, nor do advice, targets and bounds.
func (t *tracer) isClaim(st *statement, namings []*naming) bool {
	bound := st.bound()
	for _, r := range st.readings {
		if value := r.value * st.scale; t.given[value] || bound != 0 && t.asked[value] {
			return false
		}
	}
	if st.isWish() {
		return false
	}
	// "Over 60%" is a claim after all if nothing comes up to it.
	isBound := bound.has(bounds) || bound.has(passes) && (st.cues.has(denies) || st.change != 0 || st.isPassed(namings))
	return !isBound || !st.isRound() && (st.digits() > 3 || st.readings[0].slack < .5)
}

// find traces a figure by its citation, which may be nil, or to a cell.
func (t *tracer) find(st *statement, p *proof, namings []*naming) outcome {
	o := outcome{statement: st}
	if p != nil && (p.gives(st.number) || p.passes(st)) {
		if p.isOverCut || p.isOverLimit(st) {
			// A cell with the same digits would be chance.
			o.refuted, o.isOverCut = p, true
			return o
		}
		o.finding = t.findingOf(p, st, namings)
		t.note(st, o.finding)
		return o
	}
	if p != nil && p.isOverCut {
		p = nil
	}
	o.refuted = p
	o.finding = st.findCell(namings)
	// Few digits in another place are more likely chance than a slip.
	isChance := o.finding != nil && o.finding.objection != "" && st.digits() < 3 && !st.isExactly(o.finding.value)
	if isChance || p != nil && !o.isSettled() {
		o.finding = nil
	}
	if o.finding != nil {
		t.note(st, o.finding)
	}
	return o
}

// note keeps the value of a figure for the arithmetic of this sentence and the next. A percentage that was worked out is of no use to that.
func (t *tracer) note(st *statement, f *finding) {
	if f.objection != "" || len(f.cells) == 0 || f.derived && st.percent || f.cells[0].unit == identifier || len(t.stated) == maxNamed {
		return
	}
	stated := termOf(f.cells[0])
	stated.isStated = true
	stated.isBaseline = st.isBaseline()
	if f.derived {
		stated.value, stated.cells, stated.subject = f.value, f.cells, f.formula
	}
	t.stated = append(t.stated, stated)
}
