package flow

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"github.com/tidwall/gjson"

	"belfry/ent"
	"belfry/internal/apperr"
	"belfry/internal/chart"
	"belfry/internal/db"
	"belfry/internal/flow/plan"
	"belfry/internal/plainjson"
	"belfry/internal/table"
	"belfry/internal/target"
	"belfry/internal/tmpl"
)

// drawingOf returns the chart of an SQL step's rows, and the step's output, which is the chart's title. With no rows there is no chart.
func drawingOf(call plan.Call, vars *tmpl.Vars, schedule *ent.Schedule) (*chart.Drawing, json.RawMessage, error) {
	spec := call.Action.Chart
	title := tmpl.OneLine(tmpl.Render(spec.Title, vars), 200)
	output := plainjson.Encode(cmp.Or(title, call.Key))
	columns, rows := plan.ReadTable(gjson.Parse(vars.Lookup("steps." + spec.Step).JSON))
	columns, rows, err := table.Pick(columns, rows, spec.Columns)
	if err != nil {
		return nil, nil, apperr.Invalid("", "%v", err)
	}
	if len(rows) == 0 {
		return nil, output, nil
	}
	return &chart.Drawing{Spec: target.ChartSpec(schedule, spec.Kind, title), Columns: columns, Rows: rows}, output, nil
}

// draw attaches a step's chart to the run.
func (h *host) draw(ctx context.Context, call plan.Call, vars *tmpl.Vars) (json.RawMessage, error) {
	drawing, output, err := drawingOf(call, vars, h.attempt.Schedule)
	if drawing == nil {
		return output, err
	}
	png, err := drawing.PNG()
	if err != nil {
		return nil, apperr.Invalid("", "%v", err)
	}
	file := target.ChartFile(fmt.Sprintf("step-%.4x.png", sha256.Sum256([]byte(call.Name))), drawing.Title, png, drawing)
	return output, h.attempt.Write(ctx, func(ctx context.Context, tx *db.Tx) error {
		_, err := h.attempt.Attach(ctx, tx, file)
		return err
	})
}
