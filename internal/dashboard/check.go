package dashboard

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"belfry/ent"
	"belfry/ent/database"
	"belfry/ent/model"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/dashboard/period"
	"belfry/internal/llm/provider"
	"belfry/internal/source/sqlread"
	"belfry/internal/source/sqltmpl"
	"belfry/internal/variable"
)

func apply(ctx context.Context, c *ent.Client, m *ent.DashboardMutation, old *ent.Dashboard, in api.UpdateDashboardInput) error {
	name, err := apperr.Name("name", api.Or(in.Name, old.Name))
	if err != nil {
		return err
	}
	description := api.Or(in.Description, old.Description)
	if err := apperr.Text("description", description, maxDescription); err != nil {
		return err
	}
	timeout := api.Or(in.PanelTimeout, old.PanelTimeout)
	days := api.Or(in.LinkDays, old.LinkDays)
	switch {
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
		if _, err := apperr.Name("title", panel.Title); err != nil {
			return apperr.Under(fmt.Sprintf("panels.%d", i), err)
		}
		if err := checkPanel(ctx, c, panel); err != nil {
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
		return checkTextPanel(p)
	}
	p.Text = nil
	if len(p.Formats) > maxFormats {
		return apperr.Limit("formats", "a panel has at most %d", maxFormats)
	}
	for i, f := range p.Formats {
		var err error
		f.Column, err = apperr.Name("column", f.Column)
		decimals := api.Or(f.Decimals, 0)
		if err == nil && (decimals < 0 || decimals > maxDecimals) {
			err = apperr.Invalid("decimals", "must be from 0 to %d", maxDecimals)
		}
		if err != nil {
			return apperr.Under(fmt.Sprint("formats.", i), err)
		}
	}
	readable, err := c.Database.Query().Where(database.ID(api.Or(p.DatabaseID, ""))).Exist(ctx)
	if err != nil {
		return err
	}
	if !readable {
		return apperr.Invalid("databaseId", "must be a database that you may read")
	}
	query := api.Or(p.Query, "")
	if err := sqltmpl.Check("query", query); err != nil {
		return err
	}
	if err := period.Check("query", query); err != nil {
		return err
	}
	return apperr.Text("unit", api.Or(p.Unit, ""), maxUnit)
}

func checkTextPanel(p *api.DashboardPanel) error {
	p.DatabaseID = nil
	p.Query = nil
	p.Unit = nil
	p.Formats = nil
	text := api.Or(p.Text, "")
	if strings.TrimSpace(text) == "" {
		return apperr.Invalid("text", "must not be empty")
	}
	if err := apperr.Text("text", text, maxText); err != nil {
		return err
	}
	return period.Check("text", text)
}
