package flow

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"github.com/tidwall/gjson"

	"belfry/internal/apperr"
	"belfry/internal/chart"
	"belfry/internal/db"
	"belfry/internal/flow/plan"
	"belfry/internal/plainjson"
	"belfry/internal/table"
	"belfry/internal/target"
	"belfry/internal/tmpl"
)

// draw attaches the chart of an SQL step's rows. With no rows there is none. The step's output is the chart's title.
func (h *host) draw(ctx context.Context, call plan.Call, vars *tmpl.Vars) (json.RawMessage, error) {
	spec := call.Action.Chart
	title := tmpl.OneLine(tmpl.Render(spec.Title, vars), 200)
	output := plainjson.Encode(cmp.Or(title, call.Key))
	columns, rows := plan.ReadTable(gjson.Parse(vars.Lookup("steps." + spec.Step).JSON))
	columns, rows, err := table.Pick(columns, rows, spec.Columns)
	if err != nil {
		return nil, apperr.Invalid("", "%v", err)
	}
	if len(rows) == 0 {
		return output, nil
	}
	drawing := &chart.Drawing{Spec: target.ChartSpec(h.attempt.Schedule, spec.Kind, title), Columns: columns, Rows: rows}
	png, err := drawing.PNG()
	if err != nil {
		return nil, apperr.Invalid("", "%v", err)
	}
	file := target.ChartFile(fmt.Sprintf("step-%.4x.png", sha256.Sum256([]byte(call.Name))), title, png, drawing)
	return output, h.attempt.Write(ctx, func(ctx context.Context, tx *db.Tx) error {
		_, err := h.attempt.Attach(ctx, tx, file)
		return err
	})
}
