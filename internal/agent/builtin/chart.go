package builtin

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"belfry/ent/attachment"
	"belfry/internal/chart"
	"belfry/internal/db"
	"belfry/internal/llm/tool"
	"belfry/internal/target"
	"belfry/internal/tmpl"
)

const chartSchema = `{"type":"object","properties":{
"kind":{"type":"string","enum":["bar","grouped_bar","line","pie","scatter","heatmap","histogram"]},
"title":{"type":"string"},
"columns":{"type":"array","items":{"type":"string"},"description":"First the labels, then one for each series. A heatmap has two labels and a number; a histogram one number."},
"rows":{"type":"array","items":{"type":"array","items":{"type":["string","number","null"]}}}
},"required":["kind","title","columns","rows"]}`

type chartArguments struct {
	Kind, Title string
	Columns     []string
	Rows        [][]any
}

// Charts offers create_chart.
type Charts struct{}

// Offer implements tool.Source.
func (Charts) Offer(_ context.Context, job *tool.Job) (tool.Offer, error) {
	if !job.Agent.Charts {
		return tool.Offer{}, nil
	}
	draw := func(ctx context.Context, _ string, args chartArguments) (string, error) {
		for i, row := range args.Rows {
			if len(row) != len(args.Columns) {
				return "", fmt.Errorf("row %d has %d cells, but there are %d columns", i+1, len(row), len(args.Columns))
			}
		}
		title := tmpl.OneLine(args.Title, 200)
		png, err := chart.Render(chart.Spec{Kind: chart.Kind(strings.ToUpper(args.Kind)), Title: title}, args.Columns, args.Rows)
		if err != nil {
			return "", err
		}
		name := fmt.Sprintf("%s%.4x.png", job.ChartPrefix(), sha256.Sum256([]byte(title)))
		return "The chart will be shown with your answer. Do not link to it.", job.Attempt.Write(ctx, func(ctx context.Context, tx *db.Tx) error {
			_, err := job.Attempt.Attach(ctx, tx, target.File{Kind: attachment.KindCHART, Name: name, Title: title, MediaType: "image/png", Content: png})
			return err
		})
	}
	create := tool.New("create_chart", "Draws a chart for the answer. It replaces one of the same title.", chartSchema, draw)
	create.Redo = true
	return tool.Offer{Tools: []tool.Tool{create}}, nil
}
