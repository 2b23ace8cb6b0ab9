package figure

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"
)

// Trace finds the figures of an answer, which is Markdown or JSON, and traces each. With no evidence there are none.
// A figure is Unchecked when the evidence is too large, the time is up or ctx has ended.
func (l *Ledger) Trace(ctx context.Context, answer string) (figures []*Figure) {
	// Reading the evidence is the costly part, and many answers have no figure.
	if !hasFigure(answer) {
		return nil
	}
	l.tracing(ctx, func(t *tracer) { figures = t.answer(answer) })
	return figures
}

func hasFigure(answer string) bool {
	for c := range claimsOf(answer) {
		if len(c.numbers) > 0 {
			return true
		}
	}
	return false
}

// Calculated takes the result of a calculation as evidence, if each of its numbers is traced itself or is as plain as 7 or 100.
func (l *Ledger) Calculated(ctx context.Context, key, expression, result string) {
	grounded := true
	l.tracing(ctx, func(t *tracer) { grounded = t.grounds(expression, result) })
	if grounded {
		l.Saw(Source{Key: key, Name: calculation, Text: `{"result":` + result + `}`, Columns: []string{expression}})
	}
}

// calculation is the name of a source whose one column is an expression.
const calculation = "="

// tracer searches a ledger's evidence until its context ends.
type tracer struct {
	ctx context.Context
	// evidence is nil when it could not be read whole.
	evidence *evidence
	// given are the numbers of the task, and asked those of the queries.
	given, asked map[float64]bool
	// task are the first amounts that the task names, such as a target.
	task []*cell
}

// tracing calls use, unless there is no evidence.
func (l *Ledger) tracing(ctx context.Context, use func(*tracer)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.sources) == 0 {
		return
	}
	told := strings.Join(l.told, "\n")
	queries := lo.Map(l.sources, func(s *Source, _ int) string { return s.Query })
	l.withEvidence(ctx, func(e *evidence) {
		limited, cancel := context.WithTimeout(ctx, traceLimit)
		defer cancel()
		use(&tracer{ctx: limited, evidence: e, given: valuesIn(told), asked: constants(strings.Join(queries, " ")), task: taskCells(ctx, told)})
	})
}

func taskCells(ctx context.Context, told string) (cells []*cell) {
	task := &Source{Name: "task", Text: fmt.Sprintf("%.4000s", told)}
	for _, t := range tablesOf(task, &budget{ctx: ctx, left: smallEvidence}) {
		for _, r := range t.rows {
			cells = append(cells, lo.Filter(r.cells, func(c *cell, _ int) bool { return !c.other && c.value > 100 })...)
		}
	}
	return lo.Slice(cells, 0, 4)
}

func valuesIn(text string) map[float64]bool {
	values := map[float64]bool{}
	for _, n := range figuresIn(text) {
		values[n.readings[0].value*n.scale] = true
	}
	return values
}

// grounds reports whether a calculation rests on the evidence.
func (t *tracer) grounds(expression, result string) bool {
	for _, operand := range literal.FindAllString(expression, -1) {
		if !isPlainOperand(operand) && len(Missing(t.answer("total: $"+operand))) > 0 {
			return false
		}
	}
	if len(Missing(t.answer("$"+result))) == 0 {
		return true
	}
	operands := t.answer(strings.NewReplacer("-", " ", "/", " ").Replace(expression))
	return slices.ContainsFunc(operands, func(f *Figure) bool { return f.Status != Untraced })
}

func isPlainOperand(operand string) bool {
	value, _ := strconv.ParseFloat(operand, 64)
	return value == math.Trunc(value) && (value <= 31 || slices.Contains([]float64{52, 60, 100, 365, 1e3, 1e6}, value))
}

func (t *tracer) answer(text string) (figures []*Figure) {
	for c := range claimsOf(text) {
		c.numbers = slices.DeleteFunc(c.numbers, func(n number) bool { return t.repeatsTask(c, n) })
		room := MaxFigures - len(figures)
		rest := lo.Drop(c.numbers, room)
		c.numbers = lo.Slice(c.numbers, 0, room)
		figures = append(figures, t.claim(c)...)
		if len(rest) > 0 {
			return append(figures, &Figure{Text: c.text[rest[0].start:rest[0].end] + " …", Status: Untraced})
		}
	}
	return figures
}

// repeatsTask reports whether a number is one of the task's own, or a query's threshold that is named as such.
func (t *tracer) repeatsTask(c claim, n number) bool {
	return slices.ContainsFunc(n.readings, func(r reading) bool {
		value := r.value * n.scale
		return t.given[value] || t.asked[value] && threshold.MatchString(c.text[max(0, n.start-16):n.start])
	})
}

func (t *tracer) claim(c claim) (figures []*Figure) {
	if len(c.numbers) == 0 {
		return nil
	}
	sources, searched := t.sourcesOf(c)
	for i, n := range c.numbers {
		var source *candidate
		if searched {
			source = sources[i]
		}
		f := describe(c.text[n.start:n.end], source)
		f.Unchecked = !searched
		// People count small things, such as three regions, in ways that no arithmetic follows.
		if f.Status == Found || !n.bare || n.readings[0].value >= 10 {
			figures = append(figures, f)
		}
	}
	return figures
}

// sourcesOf gives the source of each of a claim's numbers, or nil. searched is false unless all the evidence was searched.
func (t *tracer) sourcesOf(c claim) (sources []*candidate, searched bool) {
	if t.evidence == nil || t.ctx.Err() != nil {
		return nil, false
	}
	said := c.said()
	var focuses []*focus
	for _, table := range t.evidence.tables {
		if t.ctx.Err() != nil {
			return nil, false
		}
		focuses = append(focuses, table.focus(said))
	}
	costs := operationCosts(c.context + " " + c.text)
	var neighbours []*cell
	for _, n := range c.numbers {
		s := &search{figure: n, opCosts: costs}
		for _, f := range focuses {
			if t.ctx.Err() != nil {
				return nil, false
			}
			s.inTable(f)
		}
		if len(focuses) > 1 {
			s.acrossTables(focuses)
		}
		source := s.verdict()
		if source != nil && source.op == found && len(neighbours) < maxWide {
			neighbours = append(neighbours, source.from[0])
		}
		sources = append(sources, source)
	}
	for i, n := range c.numbers {
		if sources[i] == nil && len(neighbours) > 0 {
			beside := &search{figure: n}
			beside.amongNeighbours(neighbours, t.task, costs)
			sources[i] = beside.verdict()
		}
	}
	return sources, true
}
