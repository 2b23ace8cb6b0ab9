package rule

import (
	"belfry/ent"
	"belfry/ent/dashboardlink"
	"belfry/ent/run"
)

var flowRules = Table{
	ent.TypeFlow:          Shared(),
	ent.TypeDashboard:     Shared(),
	ent.TypeDashboardLink: ChildOf(dashboardlink.FieldRunID, run.Table, runRule),
}
