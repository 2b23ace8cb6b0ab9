package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"belfry/ent/message"
	entprovider "belfry/ent/provider"
	"belfry/ent/step"
	"belfry/internal/conversation"
	"belfry/internal/db"
	"belfry/internal/figure"
	"belfry/internal/i18n"
	"belfry/internal/llm"
	"belfry/internal/llm/inference"
	"belfry/internal/llm/structured"
	"belfry/internal/target"
	"belfry/internal/tmpl"
)

// loop is the exchange between the model and its tools. Every attempt runs it from the start and
// only appends, so that the journal's answers lead it along the same path to where the last one stopped.
type loop struct {
	*job
	request llm.Request
	output  inference.Output
	turn    int

	// opening is the text of paused turns, which the next turn continues.
	opening string
	// formatting says that the next turn is to give the answer's JSON, and repairing that it is the last chance.
	formatting, repairing bool
	sentBack, mended      bool
	// stuck is the failure of the latest round of tool calls, when none of them worked.
	stuck error
	// undone holds, by tool, the latest action that failed and that no later turn made good.
	undone map[string]failedAction
	// calls tells the completeness check what was done.
	calls []string
	// asked counts the calls of each tool with the same arguments.
	asked map[string]int
}

func (j *job) loop(ctx context.Context, b brief) (inference.Answer, error) {
	output, err := inference.NewOutput(b.Schema)
	if err != nil {
		return inference.Answer{}, err
	}
	l := &loop{job: j, output: output, asked: map[string]int{}, undone: map[string]failedAction{}, request: llm.Request{
		System: b.System, Messages: b.Messages, Tools: b.Tools, Schema: b.Schema, Effort: b.Effort,
	}}
	for l.turn = 1; l.turn <= j.Agent.MaxSteps; l.turn++ {
		if answer, done, err := l.step(ctx); done || err != nil {
			return answer, err
		}
	}
	return inference.Answer{}, target.Fail(TooManySteps, "The agent did not finish within its limit of %d steps.", j.Agent.MaxSteps)
}

func (l *loop) key(name string) string { return fmt.Sprintf("%s/%d/%s", l.Key, l.turn, name) }

// step is one turn of the model, with what follows from it.
func (l *loop) step(ctx context.Context) (answer inference.Answer, done bool, err error) {
	res, err := l.think(ctx)
	if err != nil {
		return answer, false, err
	}
	l.request.Messages = append(l.request.Messages, res.Message)
	text := l.opening + res.Message.Text
	l.opening = ""
	switch {
	case res.Stop == llm.StopPaused:
		l.opening = text
		return answer, false, nil
	case len(res.Message.Calls) > 0:
		answer.NothingToReport, err = l.callTools(ctx, res.Message.Calls)
		return answer, answer.NothingToReport, err
	}

	answer, fault := l.output.Read(text)
	if fault != nil {
		// A compatible server is given no schema beside tools, so prose is not yet the model's fault.
		l.repairing = l.formatting || !l.schemaWithheld() || !errors.Is(fault, structured.ErrNotJSON)
		l.formatting = true
		return answer, false, l.sendBack(ctx, "Repair", text, inference.Repair(fault))
	}
	l.formatting, l.repairing = false, false
	if untraced := l.trace(ctx, text); len(untraced) > 0 && l.Attempt.Mends() && !l.mended && l.turn < l.Agent.MaxSteps {
		l.mended = true
		return answer, false, l.sendBack(ctx, "Figures", text, target.Mend(untraced))
	}
	if !l.checks() {
		return answer, true, nil
	}
	missing, err := l.missing(ctx, text)
	if err != nil || missing == "" {
		return answer, true, cmp.Or(err, l.firstUndone())
	}
	l.sentBack = true
	return answer, false, l.sendBack(ctx, "Sent back", text, "The answer is not complete: "+missing+"\nFinish the task, then give the whole answer again.")
}

// trace returns the untraced figures of the answer and of the charts. What a model reads from a picture cannot be traced.
func (l *loop) trace(ctx context.Context, answer string) []string {
	if slices.ContainsFunc(l.request.Messages, func(m llm.Message) bool { return len(m.Images) > 0 }) {
		return nil
	}
	points := lo.Filter(l.Attempt.Ledger.Figures(), func(f *figure.Figure, _ int) bool { return f.InChart != nil && !f.Unchecked })
	return append(l.Attempt.Trace(ctx, l.Key, answer), figure.Missing(points)...)
}

func (l *loop) schemaWithheld() bool {
	return l.model.Provider.Kind == entprovider.KindOPENAI_COMPATIBLE && len(l.request.Tools) > 0
}

func (l *loop) checks() bool { return !l.bare && l.Attempt.Schedule.CompletenessCheck }

func (l *loop) think(ctx context.Context) (llm.Response, error) {
	draft := l.log.Draft(l.key("model"))
	defer draft.Close()
	call := inference.Call{Key: l.key("model"), Model: l.model, Request: l.request, OnText: draft.Write, Accept: l.accept}
	if l.formatting && l.schemaWithheld() {
		call.Request.Tools = nil
	}
	call.Then = func(ctx context.Context, tx *db.Tx, res llm.Response) error {
		if len(res.Message.Calls) == 0 || strings.TrimSpace(res.Message.Text) == "" {
			return nil
		}
		return l.log.Append(ctx, tx, conversation.Entry{Role: message.RoleASSISTANT, Text: res.Message.Text})
	}
	return l.Inference.Complete(ctx, l.Attempt, call)
}

// accept fails the model's step over a turn that ends the job badly. What the model wrote stays readable.
func (l *loop) accept(ctx context.Context, m llm.Message) (fault error) {
	switch failure := cmp.Or(l.firstUndone(), l.stuck); {
	case endsQuietly(m.Calls):
		// Silence must not hide a broken source.
		fault = failure
	case len(m.Calls) > 0:
	case failure != nil && !l.checks():
		fault = failure
	case l.repairing:
		fault = l.output.Accept(ctx, m)
	}
	if fault == nil || l.log == nil || m.Text == "" {
		return fault
	}
	if err := l.Attempt.Write(ctx, func(ctx context.Context, tx *db.Tx) error {
		return l.log.Append(ctx, tx, conversation.Entry{Role: message.RoleASSISTANT, Text: m.Text})
	}); err != nil {
		return err
	}
	return fault
}

// sendBack asks for another answer, and shows in the conversation which one would not do and why.
func (l *loop) sendBack(ctx context.Context, name, answer, why string) error {
	entry := target.Entry{Key: l.key("back"), Kind: "prompt", Name: name}
	why, err := target.StepThen(ctx, l.Attempt, entry, func(context.Context) (string, error) { return why, nil },
		func(ctx context.Context, tx *db.Tx, why string) error {
			if err := l.log.Append(ctx, tx, conversation.Entry{Role: message.RoleASSISTANT, Text: answer}); err != nil {
				return err
			}
			return l.log.Append(ctx, tx, conversation.Entry{Role: message.RoleUSER, Text: why})
		})
	l.request.Messages = append(l.request.Messages, llm.Message{Role: llm.RoleUser, Text: why})
	return err
}

// noteError shows a failure on a step that is finished all the same, and is not to be repeated.
func noteError(ctx context.Context, tx *db.Tx, runID, key, text string) error {
	if err := tx.Flush(ctx); err != nil {
		return err
	}
	return tx.Step.Update().Where(step.RunID(runID), step.Key(key)).SetError(i18n.Plain(tmpl.Shorten(text, maxReason))).Exec(ctx)
}
