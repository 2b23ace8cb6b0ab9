package dashboard

import (
	"context"
	"encoding/json"
	"time"

	entdashboard "belfry/ent/dashboard"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/dashboard/layout"
	"belfry/internal/dashboard/period"
	"belfry/internal/document/page"
	"belfry/internal/source/datasource"
	"belfry/internal/source/sqltmpl"
	"belfry/internal/tmpl"
	"belfry/internal/trigger"
	"belfry/internal/variable"
)

// querier runs a panel's query on a database.
type querier func(ctx context.Context, databaseID string, q datasource.Query) (*datasource.Result, error)

func blank(spec *api.DashboardPanel) layout.Panel {
	return layout.Panel{Title: spec.Title, Kind: string(spec.Kind), Wide: api.Or(spec.Wide, false), Unit: api.Or(spec.Unit, ""), Formats: spec.Formats}
}

// fill gives a panel fresh data. What is wrong with the panel or its database is an apperr.Error.
func fill(ctx context.Context, spec *api.DashboardPanel, vars *tmpl.Vars, language string, timeout time.Duration, query querier) (layout.Panel, error) {
	panel := blank(spec)
	panel.Language = language
	panel.Zone = vars.Location.String()
	panel.Title = tmpl.Render(spec.Title, vars)
	if spec.Kind == api.DashboardPanelKindText {
		panel.Text = tmpl.Render(api.Or(spec.Text, ""), vars)
		return panel, nil
	}
	sql, params := sqltmpl.Bind(api.Or(spec.Query, ""), vars)
	result, err := query(ctx, api.Or(spec.DatabaseID, ""), datasource.Query{SQL: sql, Params: params, MaxRows: panel.MaxRows(), Timeout: timeout, Formats: panel.Settings()})
	if err != nil {
		return panel, err
	}
	if err := panel.Fill(result.Columns, result.Rows, result.Truncated); err != nil {
		return blank(spec), apperr.Invalid("", "%v", err)
	}
	panel.Blank = datasource.Blank(result.Rows)
	return panel, nil
}

// Preview fills one panel as the viewer, and stores nothing.
func (s *Service) Preview(
	ctx context.Context, in api.DashboardPanel, timeRange entdashboard.TimeRange, timeZone, language string, parameters json.RawMessage,
) (*api.DashboardPanelPreview, error) {
	zone, err := trigger.Zone(timeZone)
	if err != nil {
		return nil, apperr.Invalid("timeZone", "is not an IANA zone")
	}
	if err := checkPanel(ctx, s.DB.Read, &in); err != nil {
		return nil, apperr.Under("panel", err)
	}
	days := period.Of(string(timeRange), time.Now(), zone)
	vars := days.Vars()
	vars.Named = variable.Lookup(ctx, s.DB, access.From(ctx))
	vars.Params = parameters
	panel, err := fill(ctx, &in, vars, language, 0, s.Data.Query)
	preview := &api.DashboardPanelPreview{
		TimeRange: days.String(), Number: api.NilIfZero(panel.Number), Change: api.NilIfZero(panel.Change), Text: api.NilIfZero(panel.Text),
		Before: api.NilIfZero(panel.Before),
		Rows:   panel.Rows, Truncated: panel.Truncated,
	}
	if refusal := apperr.As(err); refusal != nil {
		preview.Error = &refusal.Message
		err = nil
	}
	if panel.Drawing != nil {
		preview.Image = new(page.DataURL(panel.PNG))
		svg, err := panel.Drawing.SVG()
		if err != nil {
			return nil, err
		}
		preview.SVG = &svg
	}
	for _, column := range panel.Columns {
		preview.Columns = append(preview.Columns, column.Name)
	}
	return preview, err
}
