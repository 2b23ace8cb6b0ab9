package agent

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/samber/lo"

	"belfry/internal/figure"
	"belfry/internal/figure/citation"
	"belfry/internal/llm"
	"belfry/internal/llm/inference"
	"belfry/internal/llm/tool"
	"belfry/internal/target"
)

// shown is a text of the model as anyone else may see it, which is without its citations.
func (l *loop) shown(written string) string {
	if !l.cites {
		return written
	}
	return citation.Strip(written)
}

// shownAnswer is shown for a text whose figures are traced. It has its gaps where the trace finds them.
func (l *loop) shownAnswer(ctx context.Context, written string) string {
	if !l.cites {
		return written
	}
	// A citation may use the numbers of the task.
	l.Attempt.NoteTask()
	return l.Attempt.Ledger.Strip(ctx, written, l.results...)
}

// note enters a call's result in the ledger, as a source of figures. It returns what tells the model how to cite the result, if anything.
func (l *loop) note(ctx context.Context, key string, call llm.ToolCall, out outcome) string {
	ledger := &l.Attempt.Ledger
	if note := l.tools[call.Name].Note; note != nil {
		note(ctx, tool.Call{Key: key, Arguments: json.RawMessage(call.Arguments), Cut: out.Cut}, out.Text)
	} else {
		ledger.Saw(figure.Source{Key: key, Name: call.Name, Query: call.Arguments, Text: out.Text, Cut: out.Cut})
	}
	source := ledger.Source(key)
	if source == nil || !l.cites {
		return ""
	}
	return l.results.Add(ctx, source)
}

// trace returns the figures of the answer and its charts that are in doubt. It returns none if the model
// was shown a picture, since a figure may have been read from that.
func (l *loop) trace(ctx context.Context, written string) []*figure.Figure {
	if slices.ContainsFunc(l.request.Messages, func(m llm.Message) bool { return len(m.Images) > 0 }) {
		return nil
	}
	points := lo.Filter(l.Attempt.Ledger.Figures(), func(f *figure.Figure, _ int) bool {
		return f.InChart != nil && f.InDoubt() && !f.Unchecked
	})
	return append(l.Attempt.Trace(ctx, l.Key, written, l.results), points...)
}

// mend takes the turns in which the model corrects its figures. If they fail, take too long or lose the report, the first answer stands with its marks.
func (l *loop) mend(ctx context.Context, first inference.Answer) (inference.Answer, error) {
	l.mended, l.mending = true, true
	defer func() { l.mending = false }()
	figures := l.Attempt.Ledger.Kept(l.Key)
	limited, cancel := target.TimeToMend(ctx)
	defer cancel()

	var mended inference.Answer
	var done bool
	var err error
	for !done && err == nil && l.turn < l.Agent.MaxSteps {
		l.turn++
		mended, done, err = l.step(limited)
	}
	tookTooLong := limited.Err() != nil && ctx.Err() == nil
	if err != nil && (!tookTooLong && !l.Attempt.EndsRun(err) || l.firstUndone() != nil) {
		return first, err
	}
	draft := target.Draft{Text: first.Text, Figures: figures}
	second := target.Draft{Text: mended.Text, Figures: l.Attempt.Ledger.Kept(l.Key)}.WithoutPreamble(draft)
	if done && err == nil && !tookTooLong && !mended.NothingToReport && !second.Loses(draft) {
		mended.Text = second.Text
		l.Attempt.Ledger.Keep(l.Key, second.Figures)
		return mended, nil
	}
	l.Attempt.Ledger.Keep(l.Key, figures)
	l.stuck = nil
	return first, nil
}

// shownAtStart are the results that the prompt holds: a watch's news. An agent with databases gets no name for that,
// so that its first query is q1, as create_chart counts it.
func (j *job) shownAtStart() figure.Results {
	if len(j.Agent.DatabaseIds) > 0 || !j.Attempt.ChecksFigures() {
		return nil
	}
	return j.Attempt.Handed()
}
