package dashboard

import (
	"context"

	"belfry/ent"
	"belfry/internal/api"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/target"
	"belfry/internal/target/uses"
)

// Uses implements target.Kind.
func (*Service) Uses(ref target.Ref) []uses.Use {
	return []uses.Use{dashboardUse{uses.Shared{ID: ref.ID, Missing: i18n.Say(gone)}}}
}

type dashboardUse struct{ uses.Shared }

// Parts implements uses.Composite.
func (u dashboardUse) Parts(ctx context.Context, c *ent.Client) ([]uses.Use, error) {
	row, err := db.OrNil(c.Dashboard.Get(ctx, u.ID))
	if row == nil {
		return nil, err
	}
	panels, err := Panels(row)
	if err != nil {
		return nil, err
	}
	var parts []uses.Use
	for _, panel := range panels {
		if databaseID := api.Or(panel.DatabaseID, ""); databaseID != "" {
			parts = append(parts, uses.Query(databaseID, api.Or(panel.Query, ""))...)
		}
		parts = append(parts, uses.InTemplates(panel.Title, api.Or(panel.Text, ""))...)
	}
	if row.SummaryModelID != nil {
		parts = append(parts, uses.Optional{ID: *row.SummaryModelID})
	}
	return parts, nil
}
