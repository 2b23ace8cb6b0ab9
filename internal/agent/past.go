package agent

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/tidwall/gjson"

	"belfry/ent"
	"belfry/ent/step"
	"belfry/internal/figure"
	"belfry/internal/llm/inference"
	"belfry/internal/run"
	"belfry/internal/source/datasource"
	"belfry/internal/target"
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

func readPast(ctx context.Context, c *ent.Client, r *ent.Run) (past *pastRun, err error) {
	past = &pastRun{cut: map[string]bool{}, answerCost: target.MetaOf(r).AnswerCost}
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
	steps, err := c.Step.Query().Where(step.RunID(r.ID), step.StatusEQ(step.StatusCOMPLETED), step.KindIn("tool", "model")).All(ctx)
	if err != nil {
		return err
	}
	modelCalls := 0
	for _, s := range steps {
		var out outcome
		switch {
		case s.Kind == "model":
			modelCalls++
		case json.Unmarshal(s.Output, &out) == nil && out.Cut:
			p.cut[out.Text] = true
		}
	}
	// A run from release 0.2 has only the cost of all its calls.
	if p.answerCost == 0 {
		p.answerCost = r.Cost / float64(max(modelCalls, 1))
	}
	return nil
}

// replay enters the run's calls into an attempt's ledger. It returns them as text for a prompt, and the results that can be cited.
func (p *pastRun) replay(ctx context.Context, a *target.Attempt) (text string, shown []*figure.Source) {
	ledger := &a.Ledger
	var sections []string
	for i, call := range p.calls {
		name := fmt.Sprint("Call ", i+1)
		sections = append(sections, fmt.Sprintf("## %s: %s %s", name, call.Name, call.Arguments), call.Result)
		source := figure.Source{Key: name, Name: name, Query: call.Arguments, Text: call.Result}
		if datasource.IsLookup(call.Name) {
			continue
		}
		switch call.Name {
		case "create_chart":
			continue
		case "calculate":
			ledger.Calculated(ctx, name, gjson.Get(call.Arguments, "expression").Str, call.Result)
			continue
		case "query_database":
			source = datasource.Evidence(name, name, gjson.Get(call.Arguments, "sql").Str, call.Result, a.Vars().ForModel())
		}
		source.Cut = source.Cut || p.cut[call.Result]
		ledger.Saw(source)
		shown = append(shown, ledger.Source(name))
	}
	return inference.Paragraphs(sections...), shown
}
