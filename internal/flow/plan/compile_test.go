package plan_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/apperr"
	"belfry/internal/flow/plan"
	"belfry/internal/httpcall"
)

type option func(*plan.Step)

func after(keys ...string) option { return func(s *plan.Step) { s.After = keys } }
func when(key string) option      { return func(s *plan.Step) { s.When = key } }
func unless(key string) option    { return func(s *plan.Step) { s.Unless = key } }
func inside(key string) option    { return func(s *plan.Step) { s.Inside = key } }
func join(s *plan.Step)           { s.Join = true }

func step(key string, action plan.Action, options ...option) plan.Step {
	s := plan.Step{Key: key, Action: action}
	for _, apply := range options {
		apply(&s)
	}
	return s
}

func ask(key, prompt string, options ...option) plan.Step {
	return step(key, plan.Action{Model: &plan.Model{ModelID: "m", Prompt: prompt}}, options...)
}

func condition(key, expression string, options ...option) plan.Step {
	return step(key, plan.Action{Condition: &plan.Condition{Expression: expression}}, options...)
}

func each(key, items string, options ...option) plan.Step {
	return step(key, plan.Action{ForEach: &plan.ForEach{Items: items}}, options...)
}

func call(h plan.HTTP) plan.Step { return step("call", plan.Action{HTTP: &h}) }

func TestCompileRefuses(t *testing.T) {
	type steps = []plan.Step
	query := step("q", plan.Action{SQL: &plan.SQL{DatabaseID: "d", Query: "SELECT 1"}})
	var tooMany steps
	for i := range plan.MaxSteps + 1 {
		tooMany = append(tooMany, ask(fmt.Sprint("s", i), "x"))
	}
	const prompt0, prompt1, expression = "steps.0.action.model.prompt", "steps.1.action.model.prompt", "steps.0.action.condition.expression"
	for name, c := range map[string]struct {
		steps          steps
		field, message string
	}{
		"no steps":               {nil, "steps", "at least one"},
		"too many":               {tooMany, "steps", "the limit is 50"},
		"no action":              {steps{{Key: "a"}}, "steps.0.action", "exactly one"},
		"bad key":                {steps{ask("My step", "x")}, "steps.0.key", "lower-case"},
		"same key":               {steps{ask("a", "x"), ask("a", "x")}, "steps.1.key", "another step"},
		"unknown step":           {steps{ask("a", "{{steps.b}}")}, prompt0, "no step called b"},
		"unknown after":          {steps{ask("a", "x", after("b"))}, "steps.0.after", "no step called b"},
		"unknown variable":       {steps{ask("a", "{{result}}")}, prompt0, "unknown variable result"},
		"unknown field":          {steps{query, ask("a", "{{steps.q.row}}")}, prompt1, "it has rows, columns, count"},
		"itself":                 {steps{ask("a", "{{steps.a}}")}, prompt0, "itself"},
		"cycle":                  {steps{ask("a", "{{steps.c}}"), ask("b", "x", after("a")), ask("c", "{{steps.b}}")}, "steps.0.after", "a → c → b → a"},
		"cycle through a loop":   {steps{each("l", "[1]"), ask("a", "{{steps.b}}", inside("l")), ask("b", "{{steps.l}}")}, "steps.0.after", "cycle"},
		"cycle inside a loop":    {steps{each("l", "[1]"), ask("a", "{{steps.b}}", inside("l")), ask("b", "{{steps.a}}", inside("l"))}, "steps.1.after", "a → b → a"},
		"item outside":           {steps{ask("a", "{{item.name}}")}, prompt0, "only inside"},
		"into a loop":            {steps{each("l", "[1]"), ask("b", "{{steps.a}}"), ask("a", "x", inside("l"))}, prompt1, "use steps.l"},
		"empty loop":             {steps{each("l", "[1]")}, "steps.0.action.forEach.items", "no step is inside"},
		"nested loop":            {steps{each("l", "[1]"), each("m", "[1]", inside("l"))}, "steps.1.inside", "inside another"},
		"when is no condition":   {steps{ask("a", "x"), ask("b", "x", when("a"))}, "steps.1.when", "not a condition"},
		"syntax":                 {steps{condition("c", "1 >")}, expression, "unexpected token"},
		"braces":                 {steps{condition("c", "{{steps.q.count}} > 0"), query}, expression, "without braces"},
		"unknown in expression":  {steps{condition("c", "steps.nope > 0")}, expression, "no step called nope"},
		"computed step":          {steps{condition("c", "steps[date] > 0")}, expression, "name the step"},
		"whole environment":      {steps{condition("c", "len($env) > 0")}, expression, "unknown variable"},
		"clock":                  {steps{condition("c", "now() != nil")}, expression, "unknown function now"},
		"nested tests":           {steps{condition("c", "any(1..9, any(1..9, # > 1))")}, expression, "cannot hold another"},
		"variable in host":       {steps{call(plan.HTTP{Method: "GET", URL: "https://{{date}}.example.com/"})}, "steps.0.action.http.url", "not in its host"},
		"scheme":                 {steps{call(plan.HTTP{Method: "GET", URL: "ftp://example.com"})}, "steps.0.action.http.url", "must start with"},
		"body":                   {steps{call(plan.HTTP{Method: "POST", URL: "https://example.com", Body: "a={{date}}"})}, "steps.0.action.http.body", "not valid JSON"},
		"secret to a given host": {steps{call(plan.HTTP{Method: "GET", URL: "{{event.url}}", Headers: []httpcall.Header{{Name: "Key", Secret: true}}})}, "steps.0.action.http.headers.0.secret", "fixed host"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := plan.Compile(plan.Definition{Steps: c.steps})
			refusal := apperr.As(err)
			require.NotNil(t, refusal, "got %v", err)
			assert.Equal(t, c.field, refusal.Field)
			assert.Contains(t, refusal.Message.String(), c.message)
		})
	}
}

func TestCompileChecksTheResult(t *testing.T) {
	_, err := plan.Compile(plan.Definition{Steps: []plan.Step{ask("a", "x")}, Result: "{{steps.b}}"})
	assert.EqualError(t, err, "result: there is no step called b")
}

func FuzzCompile(f *testing.F) {
	f.Add("{{steps.c}} {{item.a[0]}}", "len(filter(steps.a.rows, .n > 1)) > 0")
	f.Add("{{steps.}}", "steps?.a.b[steps.a]")
	f.Fuzz(func(t *testing.T, prompt, expression string) {
		_, err := plan.Compile(plan.Definition{Steps: []plan.Step{ask("a", prompt), condition("c", expression)}})
		if err != nil {
			require.NotNil(t, apperr.As(err))
		}
	})
}
