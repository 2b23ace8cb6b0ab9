package builtin

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/samber/lo"

	"belfry/internal/chart"
	"belfry/internal/db"
	"belfry/internal/document"
	"belfry/internal/figure"
	"belfry/internal/llm/tool"
	"belfry/internal/table"
	"belfry/internal/target"
	"belfry/internal/tmpl"
)

const chartSchema = `{"type":"object","properties":{
"kind":{"type":"string","enum":["bar","grouped_bar","line","pie","scatter","heatmap","histogram"]},
"title":{"type":"string","description":"It may have the variables that a query takes, such as {{yesterday}}."},
"query":{"type":"integer","minimum":1,"description":"Draws the result of your nth query that worked, in place of rows. Prefer it. Name columns to draw only some of its own."},
"columns":{"type":"array","items":{"type":"string"},
"description":"First the labels, then one for each series. A heatmap has two labels and a number; a histogram one number."},
"rows":{"type":"array","items":{"type":"array","items":{"type":["string","number","null"]}}}
},"required":["kind","title"]}`

type chartArguments struct {
	Kind, Title string
	Query       int
	Columns     []string
	Rows        [][]any
}

// title returns the chart's title with the run's variables filled in.
func (args *chartArguments) title(a *target.Attempt) string {
	vars := a.Vars().ForModel()
	return tmpl.OneLine(tmpl.Render(vars.FromModel(args.Title), vars), 200)
}

const chartIsDrawn = "The chart is drawn. Put this line into your answer, on its own, where the chart belongs:\n"

// Charts offers create_chart.
type Charts struct{}

// Offer implements tool.Source.
func (Charts) Offer(_ context.Context, job *tool.Job) (tool.Offer, error) {
	if !job.Agent.Charts {
		return tool.Offer{}, nil
	}
	draw := func(ctx context.Context, _ string, args chartArguments) (string, error) {
		if len(args.Rows) == 0 {
			if err := args.takeQuery(job); err != nil {
				return "", err
			}
		}
		for i, row := range args.Rows {
			if len(row) != len(args.Columns) {
				return "", fmt.Errorf("row %d has %d cells, but there are %d columns", i+1, len(row), len(args.Columns))
			}
		}
		title := args.title(job.Attempt)
		spec := target.ChartSpec(job.Attempt.Schedule, chart.Kind(strings.ToUpper(args.Kind)), title)
		drawing := &chart.Drawing{Spec: spec, Columns: args.Columns, Rows: args.Rows}
		png, err := drawing.PNG()
		if err != nil {
			return "", err
		}
		name := fmt.Sprintf("%s%.4x.png", job.ChartPrefix(), sha256.Sum256([]byte(title)))
		file := target.ChartFile(name, title, png, drawing)
		err = job.Attempt.Write(ctx, func(ctx context.Context, tx *db.Tx) error {
			_, err := job.Attempt.Attach(ctx, tx, file)
			return err
		})
		return chartIsDrawn + document.ChartLine(title), err
	}
	create := tool.New("create_chart", "Draws a chart for the answer. It replaces one of the same title.", chartSchema, draw)
	create.Redo = true
	create.Note = func(ctx context.Context, call tool.Call, _ string) { tracePoints(ctx, job.Attempt, call) }
	return tool.Offer{Tools: []tool.Tool{create}}, nil
}

// takeQuery fills in the rows of a query, by default the latest, with the columns that were named or else with all.
func (args *chartArguments) takeQuery(job *tool.Job) error {
	queries := lo.Filter(job.Attempt.Ledger.Sources(), func(s *figure.Source, _ int) bool {
		return s.Tabular && strings.HasPrefix(s.Key, job.Key+"/")
	})
	source, err := lo.Nth(queries, args.Query-1)
	if err != nil {
		return fmt.Errorf("%d queries have worked so far; name one of them, or give columns and rows", len(queries))
	}
	var answer struct {
		Columns []string
		Rows    [][]any
	}
	if source.Cut || json.Unmarshal([]byte(source.Text), &answer) != nil {
		return errors.New("that query has more rows than you were given; aggregate it")
	}
	args.Columns, args.Rows, err = table.Pick(answer.Columns, answer.Rows, args.Columns)
	return err
}

// tracePoints traces the numbers that a model has copied into a chart, and those of its title.
func tracePoints(ctx context.Context, a *target.Attempt, call tool.Call) {
	var args chartArguments
	if json.Unmarshal(call.Arguments, &args) != nil {
		return
	}
	var points []map[string]any
	for _, row := range args.Rows {
		// Labels become JSON keys, so that the digits in them are not checked as figures.
		numbers := map[string]any{}
		label := ""
		for i, cell := range row[:min(len(row), len(args.Columns))] {
			if _, isNumber := table.Number(cell); isNumber && (i > 0 || len(row) == 1) {
				numbers[args.Columns[i]] = cell
			} else {
				label += fmt.Sprint(cell, " ")
			}
		}
		points = append(points, map[string]any{label: numbers})
	}
	encoded, _ := json.Marshal(points) // they came as JSON
	title := args.title(a)
	figures := append(a.Figures(ctx, title, nil), a.Figures(ctx, string(encoded), nil)...)
	for _, f := range figures {
		f.InChart = &title
		f.Evidence = nil
	}
	a.Ledger.Keep("chart "+title, figures)
}
