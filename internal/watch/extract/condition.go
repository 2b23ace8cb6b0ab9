package extract

import (
	"context"
	"encoding/json"
	"strings"

	"belfry/internal/expression"
	"belfry/internal/plainjson"
	"belfry/internal/source/tabular"
	"belfry/internal/tmpl"
)

// Judge decides a condition. Only the variables that it reads go to the child.
func Judge(ctx context.Context, asked expression.Criterion, vars *tmpl.Vars) (expression.Judgement, error) {
	paths, err := expression.Reads("condition", asked.Source)
	if err != nil {
		return expression.Judgement{}, err
	}
	c := condition{Asked: asked, Roots: map[string]json.RawMessage{}, Named: map[string]string{}}
	for _, path := range paths {
		value := vars.Lookup(path)
		name, isNamed := strings.CutPrefix(path, "vars.")
		switch {
		case isNamed:
			c.Named[name] = value.Text
		case value.JSON != "":
			c.Roots[path] = json.RawMessage(value.JSON)
		default:
			c.Roots[path] = plainjson.Encode(value.Native())
		}
	}
	out, err := run(ctx, c)
	return out.Judgement, err
}

type condition struct {
	Asked expression.Criterion
	// Roots are variables such as body and date, and Named those below vars.
	Roots map[string]json.RawMessage
	Named map[string]string
}

// slight relies on the meter of expressions, which bounds what one makes of a small input.
func (c condition) slight() bool {
	size := 0
	for _, value := range c.Roots {
		size += len(value)
	}
	return size <= maxSlight
}

func (c condition) do(ctx context.Context) (out outcome, err error) {
	vars := &tmpl.Vars{Extra: c.Roots, Params: c.Roots["params"], Named: func(name string) (string, bool) {
		value, known := c.Named[name]
		return value, known
	}}
	c.Asked.ReadAmount = tabular.Amount
	out.Judgement, err = c.Asked.Judge(ctx, vars)
	return out, err
}
