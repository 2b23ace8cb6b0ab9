package plan

import (
	"context"
	"encoding/json"

	"github.com/tidwall/gjson"

	"belfry/internal/apperr"
	"belfry/internal/expression"
	"belfry/internal/tmpl"
)

// itemsOf evaluates the list of a for-each step.
func itemsOf(ctx context.Context, e *expression.Expression, vars *tmpl.Vars) (json.RawMessage, error) {
	value, err := e.Evaluate(ctx, vars)
	if err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(value)
	list := gjson.ParseBytes(encoded)
	if err != nil || !list.IsArray() {
		return nil, apperr.Invalid("", "the expression does not give a list; for an SQL step, name its rows, as in steps.sales.rows")
	}
	if count := list.Get("#").Int(); count > MaxItems {
		return nil, apperr.Limit("", "the list has %d items; the limit is %d", count, MaxItems)
	}
	return encoded, nil
}
