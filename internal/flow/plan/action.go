package plan

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"belfry/internal/apperr"
	"belfry/internal/chart"
	"belfry/internal/expression"
	"belfry/internal/source/sqltmpl"
	"belfry/internal/tmpl"
	"belfry/internal/variable"
)

// reference is a variable that a step reads, with the field in which it stands.
type reference struct{ field, path string }

// reader checks the fields of one action, and collects what they refer to. It keeps the first error.
type reader struct {
	references []reference
	err        error
}

func (r *reader) check(err error) {
	if r.err == nil {
		r.err = err
	}
}

func (r *reader) required(field, value string) {
	if strings.TrimSpace(value) == "" {
		r.check(apperr.Invalid(field, "must not be empty"))
	}
}

func (r *reader) template(field, text string) {
	r.check(apperr.Text(field, text, maxTemplate))
	names := tmpl.Names(text)
	if len(names) > tmpl.MaxVariables {
		r.check(apperr.Limit(field, "has %d variables; the limit is %d", len(names), tmpl.MaxVariables))
	}
	for _, path := range names {
		r.references = append(r.references, reference{field, path})
	}
}

func (r *reader) text(field, text string) {
	r.required(field, text)
	r.template(field, text)
}

func (r *reader) expression(field, source string) *expression.Expression {
	e, err := expression.Compile(field, source)
	if err != nil {
		r.check(err)
		return nil
	}
	for _, path := range e.Reads() {
		r.references = append(r.references, reference{field, path})
	}
	return e
}

// read checks an action. The expression is that of a condition or a for-each step.
func (r *reader) read(a Action) *expression.Expression {
	switch a.Kind() {
	case "model":
		r.required("modelId", a.Model.ModelID)
		r.text("prompt", a.Model.Prompt)
	case "agent":
		r.required("agentId", a.Agent.AgentID)
		r.text("prompt", a.Agent.Prompt)
	case "sql":
		r.required("databaseId", a.SQL.DatabaseID)
		r.check(sqltmpl.Check("query", a.SQL.Query))
		r.template("query", a.SQL.Query)
	case "http":
		r.http(a.HTTP)
	case "approval":
		r.text("message", a.Approval.Message)
	case "script":
		r.script(a.Script)
	case "chart":
		r.required("step", a.Chart.Step)
		r.template("title", a.Chart.Title)
		r.references = append(r.references, reference{"step", "steps." + a.Chart.Step + ".rows"})
		if !slices.Contains(chart.Kinds, a.Chart.Kind) {
			r.check(apperr.Invalid("kind", "must be a kind of chart"))
		}
	case "condition":
		return r.expression("expression", a.Condition.Expression)
	case "forEach":
		return r.expression("items", a.ForEach.Items)
	default:
		r.check(apperr.Invalid("", "must have exactly one action"))
	}
	return nil
}

var variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]{0,99}$`)

func (r *reader) script(s *Script) {
	r.required("scriptId", s.ScriptID)
	if len(s.Inputs) > maxPairs {
		r.check(apperr.Limit("inputs", "has %d entries; the limit is %d", len(s.Inputs), maxPairs))
		return
	}
	for i, input := range s.Inputs {
		field := fmt.Sprintf("inputs.%d.", i)
		if !variableName.MatchString(input.Name) {
			r.check(apperr.Invalid(field+"name", "must be letters, digits and _, and not start with a digit"))
		}
		if slices.ContainsFunc(s.Inputs[:i], func(v Variable) bool { return v.Name == input.Name }) {
			r.check(apperr.Invalid(field+"name", "%s is given twice", input.Name))
		}
		r.template(field+"value", input.Value)
		r.check(variable.CheckInput(field+"value", input.Value))
	}
}

// Describe says what an HTTP or script step is about to send, for whoever must approve it. It leaves out the headers.
func (a Action) Describe(vars *tmpl.Vars) string {
	if a.HTTP != nil {
		return a.HTTP.Describe(vars)
	}
	var lines []string
	if a.Script != nil {
		for _, input := range a.Script.Inputs {
			lines = append(lines, input.Name+"="+tmpl.Render(input.Value, vars))
		}
	}
	return strings.TrimSpace(strings.Join(lines, "\n\n"))
}
