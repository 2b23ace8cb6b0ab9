package flow

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"
	"github.com/tidwall/gjson"

	"belfry/internal/apperr"
	"belfry/internal/chart"
	"belfry/internal/db"
	"belfry/internal/flow/plan"
	"belfry/internal/plainjson"
	"belfry/internal/target"
	"belfry/internal/tmpl"
)

// draw attaches the chart of an SQL step's rows. With no rows there is none. The step's output is the chart's title.
func (h *host) draw(ctx context.Context, call plan.Call, vars *tmpl.Vars) (json.RawMessage, error) {
	spec := call.Action.Chart
	title := tmpl.OneLine(tmpl.Render(spec.Title, vars), 200)
	output := plainjson.Encode(cmp.Or(title, call.Key))
	columns, rows, err := pickColumns(gjson.Parse(vars.Lookup("steps."+spec.Step).JSON), spec.Columns)
	if err != nil {
		return nil, err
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

// pickColumns returns the wanted columns of an SQL step's output, in the order asked for. If none are wanted, it returns all.
func pickColumns(output gjson.Result, wanted []string) (columns []string, rows [][]any, err error) {
	all, cells := plan.ReadTable(output)
	if len(wanted) == 0 {
		return all, cells, nil
	}
	var places []int
	for _, name := range wanted {
		at := slices.IndexFunc(all, func(column string) bool { return strings.EqualFold(column, name) })
		if at < 0 {
			return nil, nil, apperr.Invalid("", "its query has no column %s", name)
		}
		places = append(places, at)
		columns = append(columns, all[at])
	}
	for _, row := range cells {
		rows = append(rows, lo.Map(places, func(at, _ int) any { return row[at] }))
	}
	return columns, rows, nil
}
