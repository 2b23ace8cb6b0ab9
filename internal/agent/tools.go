package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"belfry/ent/message"
	"belfry/ent/run"
	"belfry/ent/schedule"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/approval"
	"belfry/internal/conversation"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/llm"
	"belfry/internal/llm/inference"
	"belfry/internal/llm/structured"
	"belfry/internal/llm/tool"
	"belfry/internal/private"
	"belfry/internal/target"
	"belfry/internal/tmpl"
)

// Limits on texts, in characters.
const (
	maxToolResult = 100_000
	maxReason     = 1000
)

// maxTools is the most tools in one request that servers in OpenAI's style take.
const maxTools = 128

// maxCallsPerTurn bounds the work of one step.
const maxCallsPerTurn = 50

var nothingToReport = llm.Tool{
	Name: "nothing_to_report",
	Description: "Ends the run without an answer, so that nobody is notified. " +
		"Call it alone, and only if the task asks for news or problems and there are none.",
	Schema: json.RawMessage(`{"type":"object","properties":{}}`),
}

// endsQuietly reports whether a turn ends the job with nothing to report.
func endsQuietly(calls []llm.ToolCall) bool {
	return len(calls) > 0 && !slices.ContainsFunc(calls, func(c llm.ToolCall) bool { return c.Name != nothingToReport.Name })
}

// outcome is a tool call's entry in the journal.
type outcome struct {
	Text   string `json:"text"`
	Failed bool   `json:"failed,omitempty"`
	// Cut says that the text is only the start of the result.
	Cut bool `json:"cut,omitempty"`
}

// callTools runs one turn's calls in order, and reports whether the agent has ended with nothing to report.
func (l *loop) callTools(ctx context.Context, calls []llm.ToolCall) (quiet bool, err error) {
	mayBeQuiet := slices.ContainsFunc(l.request.Tools, func(t llm.Tool) bool { return t.Name == nothingToReport.Name })
	if mayBeQuiet && endsQuietly(calls) {
		return true, nil
	}
	if len(calls) > maxCallsPerTurn {
		return false, target.Fail(TooManySteps, "The model asked for %d tool calls at once; the limit is %d.", len(calls), maxCallsPerTurn)
	}
	for i, call := range calls {
		key := l.key(fmt.Sprint("tool", i+1))
		call.Arguments = l.shown(call.Arguments)
		out, err := l.callTool(ctx, key, call)
		if err != nil {
			return false, err
		}
		result := llm.Message{Role: llm.RoleTool, CallID: call.ID, Text: out.Text, Failed: out.Failed}
		if !out.Failed {
			if outline := l.note(ctx, key, call, out); outline != "" {
				result.Text = inference.Paragraphs(result.Text, outline)
			}
		}
		l.request.Messages = append(l.request.Messages, result)
		l.calls = append(l.calls, fmt.Sprintf("%s(%s) → %s", call.Name, tmpl.Shorten(call.Arguments, 300), tmpl.Shorten(out.Text, 500)))
		l.trackFailure(call.Name, out)
	}
	return false, nil
}

// trackFailure updates, after a call of the named tool, which failures the agent has yet to recover from.
func (l *loop) trackFailure(name string, out outcome) {
	failure := target.Fail(ToolFailed, "The agent ended without recovering from a failed call of %s. %s",
		tmpl.Shorten(name, 64), tmpl.Shorten(out.Text, maxReason))
	if !out.Failed {
		l.workedInTurn = l.turn
	}
	if l.workedInTurn == l.turn {
		l.stuck = nil
	} else {
		l.stuck = failure
	}
	if out.Failed && l.tools[name].Acts {
		l.undone[name] = failedAction{l.turn, failure}
	} else if l.undone[name].turn < l.turn {
		delete(l.undone, name)
	}
}

// failedAction is a failed call that should have changed something. It is made up for only by a call of the
// same tool in a later turn, when the model has seen the failure.
type failedAction struct {
	turn int
	err  error
}

// firstUndone returns the failure of an action that was not made up for. It picks by name, so that every attempt picks the same.
func (l *loop) firstUndone() error {
	if len(l.undone) == 0 {
		return nil
	}
	return l.undone[slices.Min(slices.Collect(maps.Keys(l.undone)))].err
}

// callTool makes a call as a step of the journal. An ordinary error of the tool becomes a result for the model to read.
func (l *loop) callTool(ctx context.Context, key string, call llm.ToolCall) (outcome, error) {
	work := func(ctx context.Context) (outcome, error) {
		text, err := l.use(ctx, key, call)
		switch {
		case err == nil:
			kept := tmpl.Shorten(text, maxToolResult)
			return outcome{Text: cmp.Or(kept, "Done."), Cut: kept != text}, nil
		case ctx.Err() != nil || endsAttempt(err):
			return outcome{}, err
		}
		return outcome{Text: "Error: " + tmpl.Shorten(err.Error(), maxToolResult), Failed: true}, nil
	}
	// A restart recognizes a call by its tool and arguments, in whichever turn the model makes it.
	asked := call.Name + " " + call.Arguments
	if apperr.Nesting("", call.Arguments) == nil {
		asked = call.Name + " " + gjson.Get(call.Arguments, `@pretty:{"sortKeys":true}`).Raw
	}
	l.asked[asked]++
	entry := target.Entry{
		Key: key, Kind: "tool", Name: tmpl.Shorten(call.Name, 64), Acts: l.tools[call.Name].Acts,
		Input: []any{l.Key, asked, l.asked[asked]},
	}
	if l.tools[call.Name].Redo {
		entry.Input = nil
	}
	return target.StepThen(ctx, l.Attempt, entry, work, func(ctx context.Context, tx *db.Tx, out outcome) error {
		if out.Failed {
			if err := noteError(ctx, tx, l.Attempt.Run.ID, key, out.Text); err != nil {
				return err
			}
		}
		return l.log.Append(ctx, tx, conversation.Entry{
			Role: message.RoleTOOL, Text: out.Text, Failed: out.Failed,
			Call: &api.MessageToolCall{Name: call.Name, Arguments: call.Arguments},
		})
	})
}

// use checks a call, gets the approval that it needs, and makes it.
func (l *loop) use(ctx context.Context, key string, call llm.ToolCall) (string, error) {
	t, ok := l.tools[call.Name]
	if !ok && call.Name == nothingToReport.Name {
		return "", errors.New("this tool cannot be called now; go on, or give your answer")
	}
	if !ok {
		return "", fmt.Errorf("there is no tool named %q", call.Name)
	}
	// An outside server's schema may not compile. That server then checks the arguments itself.
	schema, _ := structured.Compile("schema", t.Schema)
	arguments, err := schema.Parse(cmp.Or(strings.TrimSpace(call.Arguments), "{}"))
	if err != nil {
		return "", fmt.Errorf("the arguments do not fit the tool: %w", err)
	}
	if !t.Acts && t.Sends {
		// Once a run has read private data, sending anything to another host counts as an action.
		t.Acts, err = private.IsPrivate(ctx, l.Attempt)
		if err != nil {
			return "", &fatal{err}
		}
	}
	if t.Acts && l.Attempt.Schedule.Autonomy == schedule.AutonomyREAD_ONLY {
		return "", errors.New("the run has read a private source and may only read, so it can send nothing to another host")
	}
	if t.Acts && l.Attempt.Run.Origin == run.OriginTEST {
		return "This is a test run, so the call was not made. Go on as if it had worked.", nil
	}
	if t.Acts && l.Attempt.Schedule.Autonomy == schedule.AutonomyASK {
		_, err := l.Approvals.Ask(ctx, l.Attempt, key, approval.Request{
			Title: i18n.Say("%s wants to call %s", l.Agent.Name, t.Name),
			Tool:  t.Name, Detail: string(arguments), Timeout: l.Agent.ApprovalTimeout,
		})
		if err != nil {
			return "", &fatal{err}
		}
	}
	return t.Call(ctx, tool.Call{Key: key, Arguments: arguments})
}

// fatal is an error of Belfry's own, which is not for the model to recover from.
type fatal struct{ error }

func (f *fatal) Unwrap() error { return f.error }

func endsAttempt(err error) bool {
	_, own := errors.AsType[*fatal](err)
	_, failure := errors.AsType[*target.Failure](err)
	return own || failure || parks(err)
}

// parks reports whether err means that the run goes on elsewhere: after a wait, or with whoever took over its lease.
func parks(err error) bool {
	_, waiting := errors.AsType[*target.Waiting](err)
	return waiting || errors.Is(err, target.ErrLeaseLost)
}
