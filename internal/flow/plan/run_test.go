package plan_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/flow/plan"
	"belfry/internal/tmpl"
)

var errWait = errors.New("waits")

// host echoes each prompt as the step's output, and keeps its journal from one run to the next.
type host struct {
	mu      sync.Mutex
	journal map[string]json.RawMessage
	acted   []string
	skipped []string
	// during runs within each step, and may fail it.
	during func(call plan.Call) error
}

func (h *host) Journal(ctx context.Context, call plan.Call, do func(context.Context) (json.RawMessage, error)) (json.RawMessage, error) {
	h.mu.Lock()
	output, ok := h.journal[call.ID]
	h.mu.Unlock()
	if ok {
		return output, nil
	}
	output, err := do(ctx)
	if err == nil {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.journal[call.ID] = output
	}
	return output, err
}

func (h *host) Skip(_ context.Context, call plan.Call) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.skipped = append(h.skipped, call.Name)
	return nil
}

func (h *host) Act(_ context.Context, call plan.Call, vars *tmpl.Vars) (json.RawMessage, error) {
	h.mu.Lock()
	h.acted = append(h.acted, call.Name)
	h.mu.Unlock()
	if h.during != nil {
		if err := h.during(call); err != nil {
			return nil, err
		}
	}
	return plan.Parse(tmpl.Render(call.Action.Model.Prompt, vars)), nil
}

func (h *host) Severity(err error) plan.Severity {
	if errors.Is(err, errWait) {
		return plan.Waiting
	}
	return plan.Final
}

func (h *host) run(t *testing.T, result string, steps ...plan.Step) (plan.Result, error) {
	t.Helper()
	p, err := plan.Compile(plan.Definition{Steps: steps, Result: result})
	require.NoError(t, err)
	if h.journal == nil {
		h.journal = map[string]json.RawMessage{}
	}
	h.acted, h.skipped = nil, nil
	return p.Run(t.Context(), h, tmpl.Vars{ScheduledAt: time.Date(2027, 3, 1, 9, 0, 0, 0, time.UTC)})
}

func failing(name string, err error) func(plan.Call) error {
	return func(call plan.Call) error {
		if call.Name == name {
			time.Sleep(time.Second)
			return err
		}
		return nil
	}
}

func TestResultsArePassedOnOnce(t *testing.T) {
	result, err := new(host).run(t, "",
		ask("b", "{{steps.a.text}} on {{yesterday}}"),
		ask("a", `{"text": "<a> & {{"{{"}}date}}"}`))
	require.NoError(t, err)
	assert.Equal(t, "<a> & {{date}} on 2027-02-28", result.Text)
}

func TestIndependentStepsRunInParallelUpToTheLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := &host{during: func(plan.Call) error { time.Sleep(time.Second); return nil }}
		var steps []plan.Step
		for i := range 2 * plan.MaxParallel {
			steps = append(steps, ask(fmt.Sprint("s", i), "x"))
		}
		start := time.Now()
		_, err := h.run(t, "", steps...)
		require.NoError(t, err)
		assert.Equal(t, 2*time.Second, time.Since(start))
	})
}

func TestBranches(t *testing.T) {
	h := new(host)
	result, err := h.run(t, "",
		ask("a", `{"n": 3}`), condition("big", `steps.a.n > 5 && date == "2027-03-01"`),
		ask("yes", "big", when("big")), ask("no", "small", unless("big")),
		ask("later", "{{steps.a.n}}", after("yes")),
		ask("both", "{{steps.yes.text}}{{steps.no}}", join))
	require.NoError(t, err)
	assert.Equal(t, "small", result.Text)
	assert.ElementsMatch(t, []string{"yes", "later"}, h.skipped)
}

func TestNothingToReportWhenEveryEndIsSkipped(t *testing.T) {
	result, err := new(host).run(t, "", condition("c", "1 > 2"), ask("alarm", "x", when("c")))
	require.NoError(t, err)
	assert.True(t, result.NothingToReport)
}

func TestForEachKeepsTheOrderOfItems(t *testing.T) {
	result, err := new(host).run(t, "",
		ask("list", `[{"id": 9007199254740993}, {"id": 2}]`), ask("word", "no."), each("all", "steps.list"),
		condition("large", "item.id > 2", inside("all")),
		ask("say", "{{index}} {{steps.word}} {{item.id}}", inside("all"), when("large")))
	require.NoError(t, err)
	assert.Equal(t, `[{"item":{"id":9007199254740993},"large":true,"say":"0 no. 9007199254740993"},`+
		`{"item":{"id":2},"large":false,"say":null}]`, string(result.Data))
}

func TestARestartRepeatsOnlyWhatFailedOrChanged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		steps := []plan.Step{
			ask("a", "[1, 2, 3]"), ask("aside", "x"), each("all", "steps.a"),
			ask("one", "{{item}}", inside("all")), ask("end", "{{steps.all.2.one}}"),
		}
		h := &host{during: failing("one (item 2)", io.ErrClosedPipe)}
		_, err := h.run(t, "", steps...)
		require.EqualError(t, err, "step one (item 2): io: read/write on closed pipe")

		h.during = nil
		result, err := h.run(t, "", steps...)
		require.NoError(t, err)
		assert.Equal(t, "3", result.Text)
		assert.Equal(t, []string{"one (item 2)", "end"}, h.acted)

		steps[3] = ask("one", "#{{item}}", inside("all"))
		result, err = h.run(t, "", steps...)
		require.NoError(t, err)
		assert.Equal(t, "#3", result.Text)
		assert.ElementsMatch(t, []string{"one (item 1)", "one (item 2)", "one (item 3)", "end"}, h.acted)
	})
}

func TestAWaitHoldsUpOnlyItsOwnBranch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := &host{during: func(call plan.Call) error {
			if call.Key == "gate" {
				return errWait
			}
			time.Sleep(time.Second)
			return nil
		}}
		_, err := h.run(t, "", ask("gate", "x"), ask("held", "x", after("gate")), ask("a", "x"), ask("b", "{{steps.a}}"))
		require.ErrorIs(t, err, errWait)
		assert.ElementsMatch(t, []string{"gate", "a", "b"}, h.acted)
	})
}

func TestAFailureOutranksAWaitAndStartsNothingMore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := &host{during: func(call plan.Call) error {
			time.Sleep(map[string]time.Duration{"bad": time.Second, "slow": time.Minute}[call.Key])
			return map[string]error{"gate": errWait, "bad": io.EOF}[call.Key]
		}}
		_, err := h.run(t, "", ask("gate", "x"), ask("bad", "x"), ask("slow", "x"), ask("next", "{{steps.slow}}"))
		require.ErrorIs(t, err, io.EOF)
		assert.ElementsMatch(t, []string{"gate", "bad", "slow"}, h.acted)
		assert.Len(t, h.journal, 1, "the slow step was left to finish")
	})
}

func TestStepsFailWithACause(t *testing.T) {
	for message, steps := range map[string][]plan.Step{
		"step b: {{steps.a.0.name}} has no value": {ask("a", "[]"), ask("b", "{{steps.a.0.name}}")},
		"neither true nor false":                  {ask("a", "[1]"), condition("c", "steps.a[0]")},
		"does not give a list":                    {ask("a", "text"), each("l", "steps.a"), ask("b", "x", inside("l"))},
		"201 items; the limit is 200":             {each("l", "1..201"), ask("b", "x", inside("l"))},
		"the limit is 1048576":                    {ask("a", strings.Repeat("x", 99_000)), ask("b", strings.Repeat("{{steps.a}}", 11))},
		"result: is empty":                        {ask("a", "{{event.none}}")},
	} {
		_, err := new(host).run(t, "", steps...)
		assert.ErrorContains(t, err, message)
	}
}

func TestResultTemplateShowsRowsAsATable(t *testing.T) {
	table, err := plan.Table([]string{"region", "amount"}, [][]any{{"North", 1.5}, {"South", nil}})
	require.NoError(t, err)
	result, err := new(host).run(t, "Sales of {{date}}\n\n{{steps.a.rows}}", ask("a", string(table)))
	require.NoError(t, err)
	assert.Regexp(t, `(?is)^Sales of 2027-03-01\n\n\| region \| amount \|.*\| North \| 1.5 \|`, result.Text)

	_, err = plan.Table([]string{"id", "id"}, nil)
	assert.ErrorContains(t, err, "two columns are called id")
}

func TestALongExpressionEndsWithItsRun(t *testing.T) {
	p, err := plan.Compile(plan.Definition{Steps: []plan.Step{
		ask("a", strings.Repeat("ab", 40_000)), condition("c", `any(1..900000, steps.a matches "(a|b)*c$")`),
	}})
	require.NoError(t, err)
	// Left alone, the expression would take hours.
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	_, err = p.Run(ctx, &host{journal: map[string]json.RawMessage{}}, tmpl.Vars{})
	require.ErrorIs(t, err, context.DeadlineExceeded)
}

func TestTestsOnItemsKeepTheirValues(t *testing.T) {
	result, err := new(host).run(t, "", ask("a", `[{"n":2},{"n":1},{"n":null}]`), condition("c",
		`sum(filter(steps.a, .n != nil), .n) == 3 && first(sortBy(take(steps.a, 2), .n)).n == 1 && count(steps.a, .n == nil) == 1`))
	require.NoError(t, err)
	assert.Equal(t, "true", result.Text)
}

func (*host) Bearable(error) bool { return true }
