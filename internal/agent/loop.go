package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"belfry/ent/message"
	entprovider "belfry/ent/provider"
	"belfry/ent/step"
	"belfry/internal/conversation"
	"belfry/internal/db"
	"belfry/internal/figure"
	"belfry/internal/figure/citation"
	"belfry/internal/i18n"
	"belfry/internal/llm"
	"belfry/internal/llm/inference"
	"belfry/internal/llm/structured"
	"belfry/internal/target"
	"belfry/internal/tmpl"
)

// loop is the exchange between the model and its tools. Every attempt runs it from the start. The journal
// replays the answers of earlier attempts, which leads the loop to the place where the last one stopped.
type loop struct {
	*job
	request llm.Request
	output  inference.Output
	turn    int

	// opening is the text of paused turns, which the next turn continues.
	opening string
	// formatting says that the next turn is to give the answer's JSON.
	formatting bool
	// repairing says that the run fails if the next answer does not fit the schema.
	repairing bool
	// An answer is sent back once for being incomplete, and once for figures that are in doubt.
	sentBack, mended bool
	// mending says that the turns are those in which the figures are mended.
	mending bool
	// cites says that the model was told to cite, and results are those that it can.
	cites   bool
	results figure.Results
	// stuck is the failure of the latest turn's tool calls, when none of them worked.
	stuck error
	// workedInTurn is the latest turn in which a tool call worked.
	workedInTurn int
	// undone holds, by tool, the latest action that failed and was not successfully retried in a later turn.
	undone map[string]failedAction
	// calls describes each tool call, for the completeness check.
	calls []string
	// asked counts the calls of each tool with the same arguments.
	asked map[string]int
}

func (j *job) loop(ctx context.Context, b brief) (inference.Answer, error) {
	output, err := inference.NewOutput(b.Schema)
	if err != nil {
		return inference.Answer{}, err
	}
	l := &loop{
		job:     j,
		output:  output,
		request: llm.Request{System: b.System, Messages: b.Messages, Tools: b.Tools, Schema: b.Schema, Effort: b.Effort},
		asked:   map[string]int{},
		undone:  map[string]failedAction{},
		cites:   b.Cites,
		results: j.shownAtStart(),
	}
	for _, earlier := range b.Earlier {
		j.Attempt.Ledger.Saw(earlier)
	}
	for l.turn = 1; l.turn <= l.Agent.MaxSteps; l.turn++ {
		if answer, done, err := l.step(ctx); done || err != nil {
			return answer, err
		}
	}
	return inference.Answer{}, target.Fail(TooManySteps, "The agent did not finish within its limit of %d steps.", l.Agent.MaxSteps)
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

	return l.review(ctx, text)
}

// review checks an answer's form, its figures and its completeness, and sends it back at the first fault.
func (l *loop) review(ctx context.Context, written string) (answer inference.Answer, done bool, err error) {
	text := l.shownAnswer(ctx, written)
	answer, fault := l.output.Read(text)
	if fault != nil {
		// If the schema was withheld from the request, an answer in prose is expected, and does not use up the one repair.
		expectedProse := !l.formatting && l.schemaWithheld() && errors.Is(fault, structured.ErrNotJSON)
		l.repairing = !expectedProse
		l.formatting = true
		return answer, false, l.sendBack(ctx, "Repair", text, inference.Repair(fault))
	}
	l.formatting = false
	l.repairing = false
	doubted := l.trace(ctx, written)
	if l.mending {
		return answer, true, nil
	}
	mayMend := l.Attempt.Mends() && !l.mended && l.turn < l.Agent.MaxSteps
	if len(doubted) > 0 && mayMend {
		if err := l.sendBack(ctx, "Figures", text, target.Mend(doubted)); err != nil {
			return answer, false, err
		}
		answer, err = l.mend(ctx, answer)
		if err != nil {
			return answer, false, err
		}
	}
	if !l.checks() {
		return answer, true, nil
	}
	missing, err := l.missing(ctx, answer.Text)
	if err != nil {
		return answer, true, err
	}
	if missing == "" {
		return answer, true, l.firstUndone()
	}
	l.sentBack = true
	why := "The answer is not complete: " + missing + "\nFinish the task, then give the whole answer again."
	return answer, false, l.sendBack(ctx, "Sent back", answer.Text, why)
}

// schemaWithheld reports whether requests go without the output schema. An OpenAI-compatible server
// is not given a schema together with tools.
func (l *loop) schemaWithheld() bool {
	return l.model.Provider.Kind == entprovider.KindOPENAI_COMPATIBLE && len(l.request.Tools) > 0
}

// checks reports whether answers get the completeness check.
func (l *loop) checks() bool { return !l.bare && l.Attempt.Schedule.CompletenessCheck }

// think gets the model's next turn.
func (l *loop) think(ctx context.Context) (llm.Response, error) {
	draft := l.log.Draft(l.key("model"))
	defer draft.Close()
	call := inference.Call{Key: l.key("model"), Model: l.model, Request: l.request, OnText: draft.Write, Accept: l.accept}
	if l.cites {
		call.OnText = citation.Hide(draft.Write)
	}
	if l.formatting && l.schemaWithheld() {
		call.Request.Tools = nil
	}
	call.Then = func(ctx context.Context, tx *db.Tx, res llm.Response) error {
		if len(res.Message.Calls) == 0 || strings.TrimSpace(res.Message.Text) == "" {
			return nil
		}
		return l.log.Append(ctx, tx, conversation.Entry{Role: message.RoleASSISTANT, Text: l.shown(res.Message.Text)})
	}
	return l.Inference.Complete(ctx, l.Attempt, call)
}

// faultOf returns why a turn of the model fails the run, or nil.
func (l *loop) faultOf(ctx context.Context, m llm.Message) error {
	toolFailure := l.firstUndone()
	if toolFailure == nil {
		toolFailure = l.stuck
	}
	switch {
	case endsQuietly(m.Calls):
		// "Nothing to report" must not hide a broken source.
		return toolFailure
	case len(m.Calls) > 0:
		return nil
	case toolFailure != nil && !l.checks():
		return toolFailure
	case l.repairing:
		return l.output.Accept(ctx, m)
	}
	return nil
}

// accept fails the model's step if its turn has a fault. The model's text is still added to the conversation.
func (l *loop) accept(ctx context.Context, m llm.Message) error {
	m.Text = l.shown(m.Text)
	fault := l.faultOf(ctx, m)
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

// sendBack asks the model for another answer. The conversation shows the rejected answer and the reason.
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

// noteError records an error on a step that still counts as finished, so that a retry does not repeat it.
func noteError(ctx context.Context, tx *db.Tx, runID, key, text string) error {
	if err := tx.Flush(ctx); err != nil {
		return err
	}
	message := i18n.Plain(tmpl.Shorten(text, maxReason))
	return tx.Step.Update().Where(step.RunID(runID), step.Key(key)).SetError(message).Exec(ctx)
}
