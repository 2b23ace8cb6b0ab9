package agent

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"belfry/ent"
	entrun "belfry/ent/run"
	"belfry/ent/schedule"
	"belfry/internal/api"
	"belfry/internal/conversation"
	"belfry/internal/llm"
	"belfry/internal/llm/inference"
	"belfry/internal/llm/provider"
	"belfry/internal/llm/tool"
	"belfry/internal/target"
)

func newLoop(s *ent.Schedule, origin entrun.Origin) *loop {
	attempt := &target.Attempt{Schedule: s, Run: &ent.Run{Origin: origin, ScheduledAt: time.Date(2027, 1, 5, 9, 0, 0, 0, time.UTC)}}
	return &loop{
		job: &job{
			Job:   tool.Job{Attempt: attempt, Agent: &ent.Agent{}},
			model: &provider.Connection{Model: &ent.Model{}, Provider: &ent.Provider{}},
			tools: map[string]tool.Tool{"read": {Name: "read"}, "send": {Name: "send", Acts: true}},
		},
		undone: map[string]failedAction{},
	}
}

func codeOf(err error) string {
	if err == nil {
		return ""
	}
	if failure, ok := errors.AsType[*target.Failure](err); ok {
		return failure.Code
	}
	return err.Error()
}

func TestAnAnswerAfterFailedCalls(t *testing.T) {
	type call struct {
		tool   string
		failed bool
	}
	readFails, readWorks := call{"read", true}, call{"read", false}
	sendFails, sendWorks := call{"send", true}, call{"send", false}
	answer := llm.Message{Text: "Done."}
	silence := llm.Message{Calls: []llm.ToolCall{{Name: nothingToReport.Name}}}
	for _, c := range []struct {
		name    string
		turns   [][]call
		last    llm.Message
		checked bool
		want    string
	}{
		{name: "no call failed", turns: [][]call{{readWorks}}, last: answer},
		{name: "the only read failed", turns: [][]call{{readFails}}, last: answer, want: ToolFailed},
		{name: "another read of the turn worked", turns: [][]call{{readWorks, readFails}}, last: answer},
		{name: "a later read worked", turns: [][]call{{readFails}, {readWorks}}, last: answer},
		{name: "the model calls again", turns: [][]call{{readFails}}, last: llm.Message{Calls: []llm.ToolCall{{Name: "read"}}}},
		{name: "a read does not make up for an action", turns: [][]call{{sendFails}, {readWorks}}, last: answer, want: ToolFailed},
		{name: "the action was retried", turns: [][]call{{sendFails}, {sendWorks}}, last: answer},
		{name: "a call in the same turn is no retry", turns: [][]call{{sendFails, sendWorks}}, last: answer, want: ToolFailed},
		{name: "the completeness check decides", turns: [][]call{{readFails}}, last: answer, checked: true},
		{name: "nothing to report", turns: [][]call{{readWorks}}, last: silence},
		{name: "silence after a failure", turns: [][]call{{readFails}}, last: silence, checked: true, want: ToolFailed},
	} {
		l := newLoop(&ent.Schedule{CompletenessCheck: c.checked}, "")
		for _, calls := range c.turns {
			l.turn++
			for _, made := range calls {
				l.trackFailure(made.tool, outcome{Failed: made.failed})
			}
		}
		if got := codeOf(l.accept(t.Context(), c.last)); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestWhichCallsAreMade(t *testing.T) {
	for _, c := range []struct {
		name, tool, arguments string
		autonomy              schedule.Autonomy
		origin                entrun.Origin
		made, refused         bool
	}{
		{name: "a read", tool: "read", arguments: `{"n":1}`, autonomy: schedule.AutonomyREAD_ONLY, made: true},
		{name: "no arguments", tool: "read", made: true},
		{name: "arguments of the wrong type", tool: "read", arguments: `{"n":"one"}`, refused: true},
		{name: "an unknown tool", tool: "erase", refused: true},
		{name: "an action", tool: "send", made: true},
		{name: "an action of a read-only schedule", tool: "send", autonomy: schedule.AutonomyREAD_ONLY, refused: true},
		{name: "an action in a test run", tool: "send", origin: entrun.OriginTEST},
	} {
		l := newLoop(&ent.Schedule{Autonomy: c.autonomy}, c.origin)
		made := false
		for name, offered := range l.tools {
			offered.Schema = []byte(`{"type":"object","properties":{"n":{"type":"integer"}}}`)
			offered.Call = func(context.Context, tool.Call) (string, error) {
				made = true
				return "", nil
			}
			l.tools[name] = offered
		}
		_, err := l.use(t.Context(), "key", llm.ToolCall{Name: c.tool, Arguments: c.arguments})
		if made != c.made || (err != nil) != c.refused {
			t.Errorf("%s: made %t, error %v", c.name, made, err)
		}
	}
}

func TestWhichErrorsEndTheAttempt(t *testing.T) {
	for _, c := range []struct {
		err         error
		ends, parks bool
	}{
		{errors.New("no such table"), false, false},
		{&fatal{errors.New("the database is gone")}, true, false},
		{&target.Failure{Code: ToolFailed}, true, false},
		{fmt.Errorf("asking: %w", &target.Waiting{}), true, true},
		{target.ErrLeaseLost, true, true},
	} {
		if endsAttempt(c.err) != c.ends || parks(c.err) != c.parks {
			t.Errorf("%v: ends %t, parks %t", c.err, endsAttempt(c.err), parks(c.err))
		}
	}
}

func TestBrief(t *testing.T) {
	clock := "It is Tuesday, 2027-01-05 09:00:00, time zone UTC (UTC+00:00)."
	for _, c := range []struct {
		name       string
		origin     entrun.Origin
		bare       bool
		system     string
		mayBeQuiet bool
	}{
		{name: "an agent", system: inference.Paragraphs(unattended, clock), mayBeQuiet: true},
		{name: "a bare model", bare: true, system: inference.Paragraphs(unattended, clock)},
		{name: "a follow-up question", origin: entrun.OriginFOLLOW_UP, system: clock},
	} {
		l := newLoop(&ent.Schedule{}, c.origin)
		l.bare = c.bare
		l.tools = nil
		b, err := l.brief(t.Context(), conversation.History{})
		if err != nil || b.System != c.system || (len(b.Tools) == 1) != c.mayBeQuiet {
			t.Errorf("%s: system %q, tools %v, error %v", c.name, b.System, b.Tools, err)
		}
	}
}

func TestEffortInForce(t *testing.T) {
	model := &ent.Model{Efforts: []string{"LOW", "MEDIUM", "HIGH"}, DefaultEffort: "MEDIUM"}
	for _, c := range []struct {
		ofSchedule, ofAgent string
		level               api.Effort
		source              api.EffortSource
	}{
		{"", "", "MEDIUM", api.EffortSourceModel},
		{"", "LOW", "LOW", api.EffortSourceAgent},
		{"MAX", "LOW", "HIGH", api.EffortSourceConversation},
	} {
		got := (&Thinker{Model: model, Effort: c.ofAgent}).InForce(&ent.Schedule{Effort: c.ofSchedule})
		if got.Level != c.level || got.Source != c.source {
			t.Errorf("schedule %q, agent %q: got %s from %s", c.ofSchedule, c.ofAgent, got.Level, got.Source)
		}
	}
}
