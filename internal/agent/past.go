package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"

	"github.com/tidwall/gjson"

	"belfry/ent"
	"belfry/ent/step"
	"belfry/internal/figure"
	"belfry/internal/llm"
	"belfry/internal/llm/inference"
	"belfry/internal/run"
	"belfry/internal/source/datasource"
)

// pastRun is what a rehearsal needs of a completed run.
type pastRun struct {
	calls []Used
	// cut holds the results of which the model got only the start.
	cut     map[string]bool
	figures []*figure.Figure
	// answerCost is that of the one call that wrote the answer.
	answerCost float64
	// previous is the run that gave its {{last_result}}, and may be nil.
	previous *ent.Run
}

// turnKey matches the journal's key for a turn of the model, and not that of a check or a summary.
var turnKey = regexp.MustCompile(`^agent/\d+/model(/fallback)?$`)

func readPast(ctx context.Context, c *ent.Client, r *ent.Run) (past *pastRun, err error) {
	past = &pastRun{cut: map[string]bool{}, answerCost: r.Cost}
	past.calls, err = CallsOf(ctx, c, r.ID)
	if err != nil {
		return nil, err
	}
	past.figures, err = run.Figures(r)
	if err != nil {
		return nil, err
	}
	previous, err := run.Last(ctx, c, r)
	if err != nil {
		return nil, err
	}
	if previous != nil && (!previous.Private || r.Private) {
		past.previous = previous
	}
	return past, past.readJournal(ctx, c, r)
}

func (p *pastRun) readJournal(ctx context.Context, c *ent.Client, r *ent.Run) error {
	steps, err := c.Step.Query().Where(step.RunID(r.ID), step.StatusEQ(step.StatusCOMPLETED)).Order(step.ByStartedAt(), step.ByID()).All(ctx)
	if err != nil {
		return err
	}
	for _, s := range steps {
		var turn llm.Response
		var out outcome
		switch {
		case s.Kind == "tool" && json.Unmarshal(s.Output, &out) == nil && out.Cut:
			p.cut[out.Text] = true
		case turnKey.MatchString(s.Key) && json.Unmarshal(s.Output, &turn) == nil && len(turn.Message.Calls) == 0:
			p.answerCost = costOf(turn, r)
		}
	}
	return nil
}

// costOf is what a turn cost. The journals of release 0.2 have only its tokens, by which it gets a share of its run's cost.
func costOf(turn llm.Response, r *ent.Run) float64 {
	if turn.Cost > 0 {
		return turn.Cost
	}
	share := float64(turn.Usage.Input+turn.Usage.Output) / float64(r.InputTokens+r.OutputTokens)
	return r.Cost * min(share, 1)
}

// replay enters the run's calls into a ledger. It returns them as text for a prompt, and the results that can be cited.
func (p *pastRun) replay(ctx context.Context, ledger *figure.Ledger) (text string, shown []*figure.Source) {
	var sections []string
	for i, call := range p.calls {
		name := fmt.Sprint("Call ", i+1)
		sections = append(sections, fmt.Sprintf("## %s: %s %s", name, call.Name, call.Arguments), call.Result)
		source := figure.Source{Key: name, Name: name, Query: call.Arguments, Text: call.Result}
		switch call.Name {
		case "create_chart":
			continue
		case "calculate":
			ledger.Calculated(ctx, name, gjson.Get(call.Arguments, "expression").Str, call.Result)
			continue
		case "query_database":
			source = datasource.Evidence(name, name, gjson.Get(call.Arguments, "sql").Str, call.Result)
		}
		source.Cut = source.Cut || p.cut[call.Result]
		ledger.Saw(source)
		shown = append(shown, ledger.Source(name))
	}
	return inference.Paragraphs(sections...), shown
}
