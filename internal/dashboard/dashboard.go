// Package dashboard keeps dashboards, exports them as a schedule's target, and serves the exports by link.
package dashboard

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"belfry/ent"
	entdashboard "belfry/ent/dashboard"
	"belfry/ent/database"
	"belfry/ent/model"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/dashboard/period"
	"belfry/internal/db"
	"belfry/internal/llm/inference"
	"belfry/internal/llm/provider"
	"belfry/internal/private"
	"belfry/internal/schedule"
	"belfry/internal/source/datasource"
	"belfry/internal/source/sqlread"
	"belfry/internal/source/sqltmpl"
	"belfry/internal/variable"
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
	defaults := &ent.Dashboard{OwnerID: viewer.ID, TimeRange: entdashboard.DefaultTimeRange, PanelTimeout: sqlread.DefaultTimeout, LinkDays: entdashboard.DefaultLinkDays}
	edit := api.UpdateDashboardInput{
		Name: &in.Name, Description: in.Description, TimeRange: in.TimeRange, Panels: append([]*api.DashboardPanel{}, in.Panels...),
		SummaryModelID: in.SummaryModelID, PanelTimeout: in.PanelTimeout, LinkDays: in.LinkDays,
	}
	return db.Get(ctx, s.DB, func(tx *db.Tx) (*ent.Dashboard, error) {
		create := tx.Dashboard.Create().SetOwnerID(viewer.ID)
		if err := apply(ctx, tx.Client, create.Mutation(), defaults, edit); err != nil {
			return nil, err
		}
		return create.Save(ctx)
	})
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

func apply(ctx context.Context, c *ent.Client, m *ent.DashboardMutation, old *ent.Dashboard, in api.UpdateDashboardInput) error {
	name, err := apperr.Name("name", api.Or(in.Name, old.Name))
	description, timeout, days := api.Or(in.Description, old.Description), api.Or(in.PanelTimeout, old.PanelTimeout), api.Or(in.LinkDays, old.LinkDays)
	switch err = cmp.Or(err, apperr.Text("description", description, maxDescription)); {
	case err != nil:
		return err
	case timeout < 100*time.Millisecond || timeout > sqlread.MaxTimeout:
		return apperr.Invalid("panelTimeout", "must be from 0.1 seconds to 10 minutes")
	case days < 1 || days > maxLinkDays:
		return apperr.Invalid("linkDays", "must be from 1 to %d", maxLinkDays)
	}
	m.SetName(name)
	m.SetDescription(description)
	m.SetPanelTimeout(timeout)
	m.SetLinkDays(days)
	m.SetTimeRange(api.Or(in.TimeRange, old.TimeRange))
	if modelID := api.Or(in.SummaryModelID, ""); modelID != "" && modelID != api.Or(old.SummaryModelID, "") {
		m.SetSummaryModelID(modelID)
		err = provider.CheckModel(ctx, c, "summaryModelId", modelID, model.KindCHAT)
	} else if in.SummaryModelID != nil && modelID == "" && old.SummaryModelID != nil {
		m.ClearSummaryModelID()
	}
	if err != nil || in.Panels == nil {
		return err
	}
	if err := setPanels(ctx, c, m, in.Panels); err != nil {
		return err
	}
	before, _ := Panels(old) // a new dashboard has none
	return variable.MayNameInTarget(ctx, c, old.ID, old.OwnerID, mentionsOf(in.Panels), mentionsOf(before))
}

func mentionsOf(panels []*api.DashboardPanel) []variable.Mention {
	var mentions []variable.Mention
	for i, panel := range panels {
		field := fmt.Sprintf("panels.%d.", i)
		mentions = append(mentions, variable.MentionsIn(field+"title", panel.Title)...)
		mentions = append(mentions, variable.MentionsIn(field+"query", api.Or(panel.Query, ""))...)
		mentions = append(mentions, variable.MentionsIn(field+"text", api.Or(panel.Text, ""))...)
	}
	return mentions
}

func setPanels(ctx context.Context, c *ent.Client, m *ent.DashboardMutation, panels []*api.DashboardPanel) error {
	if len(panels) == 0 {
		return apperr.Invalid("panels", "needs at least one panel")
	} else if len(panels) > maxPanels {
		return apperr.Limit("panels", "a dashboard has at most %d panels", maxPanels)
	}
	for i, panel := range panels {
		_, err := apperr.Name("title", panel.Title)
		if err = cmp.Or(err, checkPanel(ctx, c, panel)); err != nil {
			return apperr.Under(fmt.Sprintf("panels.%d", i), err)
		}
	}
	encoded, err := json.Marshal(panels)
	m.SetPanels(encoded)
	return err
}

// checkPanel also drops the fields that the panel's kind does not use.
func checkPanel(ctx context.Context, c *ent.Client, p *api.DashboardPanel) error {
	if p.Kind == api.DashboardPanelKindText {
		p.DatabaseID, p.Query, p.Unit, p.Formats = nil, nil, nil, nil
		text := api.Or(p.Text, "")
		if strings.TrimSpace(text) == "" {
			return apperr.Invalid("text", "must not be empty")
		}
		return cmp.Or(apperr.Text("text", text, maxText), period.Check("text", text))
	}
	p.Text = nil
	if len(p.Formats) > maxFormats {
		return apperr.Limit("formats", "a panel has at most %d", maxFormats)
	}
	for i, f := range p.Formats {
		var err error
		if f.Column, err = apperr.Name("column", f.Column); err == nil && (api.Or(f.Decimals, 0) < 0 || api.Or(f.Decimals, 0) > maxDecimals) {
			err = apperr.Invalid("decimals", "must be from 0 to %d", maxDecimals)
		}
		if err != nil {
			return apperr.Under(fmt.Sprint("formats.", i), err)
		}
	}
	readable, err := c.Database.Query().Where(database.ID(api.Or(p.DatabaseID, ""))).Exist(ctx)
	if err == nil && !readable {
		err = apperr.Invalid("databaseId", "must be a database that you may read")
	}
	query := api.Or(p.Query, "")
	return cmp.Or(err, sqltmpl.Check("query", query), period.Check("query", query), apperr.Text("unit", api.Or(p.Unit, ""), maxUnit))
}
