// Package dashboard keeps dashboards, and exports them as a schedule's target.
package dashboard

import (
	"context"
	"encoding/json"

	"belfry/ent"
	entdashboard "belfry/ent/dashboard"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/db"
	"belfry/internal/llm/inference"
	"belfry/internal/private"
	"belfry/internal/schedule"
	"belfry/internal/source/datasource"
	"belfry/internal/source/sqlread"
)

// The limits of a dashboard. Texts are in characters.
const (
	maxPanels      = 30
	maxDescription = 2000
	maxText        = 20_000
	maxFormats     = 30
	maxDecimals    = 12
	maxUnit        = 20
	maxLinkDays    = 3650
)

// Service manages dashboards, and is their target.Kind.
type Service struct {
	DB        *db.DB
	Data      *datasource.Service
	Models    *inference.Service
	PublicURL string
}

// Panels returns a dashboard's panels.
func Panels(row *ent.Dashboard) (panels []*api.DashboardPanel, err error) {
	err = json.Unmarshal(row.Panels, &panels)
	return panels, err
}

// List returns the dashboards that the viewer may read, by name.
func (s *Service) List(ctx context.Context) ([]*ent.Dashboard, error) {
	return s.DB.Read.Dashboard.Query().Order(db.ByName, entdashboard.ByID()).All(ctx)
}

// Editable narrows ids to the dashboards that the viewer may change.
func (s *Service) Editable(ctx context.Context, ids []string) ([]string, error) {
	return s.DB.Read.Dashboard.Query().Where(db.IDIn(ids)).IDs(access.Writable(ctx))
}

// Create makes a dashboard for the viewer.
func (s *Service) Create(ctx context.Context, in api.CreateDashboardInput) (*ent.Dashboard, error) {
	viewer, err := access.Creator(ctx, ent.TypeDashboard)
	if err != nil {
		return nil, err
	}
	return db.Get(ctx, s.DB, func(tx *db.Tx) (*ent.Dashboard, error) {
		create := tx.Dashboard.Create().SetOwnerID(viewer.ID)
		if err := applyNew(ctx, tx.Client, create.Mutation(), viewer.ID, in); err != nil {
			return nil, err
		}
		return create.Save(ctx)
	})
}

// applyNew checks a new dashboard as an edit of the defaults.
func applyNew(ctx context.Context, c *ent.Client, m *ent.DashboardMutation, ownerID string, in api.CreateDashboardInput) error {
	defaults := &ent.Dashboard{
		OwnerID: ownerID, TimeRange: entdashboard.DefaultTimeRange, PanelTimeout: sqlread.DefaultTimeout, LinkDays: entdashboard.DefaultLinkDays,
	}
	edit := api.UpdateDashboardInput{
		Name: &in.Name, Description: in.Description, TimeRange: in.TimeRange, Panels: append([]*api.DashboardPanel{}, in.Panels...),
		SummaryModelID: in.SummaryModelID, PanelTimeout: in.PanelTimeout, LinkDays: in.LinkDays,
	}
	return apply(ctx, c, m, defaults, edit)
}

// Update edits a dashboard.
func (s *Service) Update(ctx context.Context, id string, in api.UpdateDashboardInput) (*ent.Dashboard, error) {
	return db.Get(ctx, s.DB, func(tx *db.Tx) (*ent.Dashboard, error) {
		old, err := access.ForWrite(ctx, "dashboard", tx.Dashboard.Get, id)
		if err != nil {
			return nil, err
		}
		update := tx.Dashboard.UpdateOne(old)
		if err := apply(ctx, tx.Client, update.Mutation(), old, in); err != nil {
			return nil, err
		}
		saved, err := update.Save(ctx)
		if err != nil {
			return nil, err
		}
		return saved, private.Record(ctx, tx, id, 0, private.Diff(executed(old), executed(saved)))
	})
}

// executed is what an edit can change about the runs of a dashboard.
func executed(d *ent.Dashboard) private.Fields {
	return private.Fields{"panels": d.Panels, "timeRange": d.TimeRange, "summaryModelId": d.SummaryModelID, "linkDays": d.LinkDays}
}

// Delete removes a dashboard. Its exports stay with their runs.
func (s *Service) Delete(ctx context.Context, id string) error {
	return s.DB.Tx(ctx, func(tx *db.Tx) error {
		if _, err := access.ForWrite(ctx, "dashboard", tx.Dashboard.Get, id); err != nil {
			return err
		}
		if err := schedule.TargetGone(ctx, tx, entschedule.TargetKindDASHBOARD, id); err != nil {
			return err
		}
		return tx.Dashboard.DeleteOneID(id).Exec(ctx)
	})
}
