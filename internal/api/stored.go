package api

import (
	"time"

	"belfry/ent/grant"
	"belfry/internal/i18n"
)

// These types are stored as JSON, so they are written by hand and not generated: a change to the schema must not
// change a stored name. A field may be added. None may be renamed or removed without a migration.

// DashboardPanel is one panel of a dashboard.
type DashboardPanel struct {
	Title      string             `json:"title"`
	Kind       DashboardPanelKind `json:"kind"`
	DatabaseID *string            `json:"databaseId,omitempty"`
	Query      *string            `json:"query,omitempty"`
	Text       *string            `json:"text,omitempty"`
	Unit       *string            `json:"unit,omitempty"`
	Wide       *bool              `json:"wide,omitempty"`
	Formats    []*ColumnFormat    `json:"formats,omitempty"`
}

// ColumnFormat is how a panel writes one column.
type ColumnFormat struct {
	Column   string      `json:"column"`
	Style    ColumnStyle `json:"style"`
	Decimals *int        `json:"decimals,omitempty"`
}

// ScriptParameter is an input that a script declares.
type ScriptParameter struct {
	Name    string  `json:"name"`
	Default *string `json:"default,omitempty"`
}

// FailedAttempt is an attempt of a run that was followed by another.
type FailedAttempt struct {
	Number  int        `json:"number"`
	EndedAt time.Time  `json:"endedAt"`
	Reason  *RunReason `json:"reason"`
}

// RunReason says why a run is as it is.
type RunReason struct {
	Code    string    `json:"code"`
	Message i18n.Text `json:"message"`
}

// MessageToolCall is the call that a message answers.
type MessageToolCall struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

// Permissions is what a user may do.
type Permissions struct {
	ScheduledTasks bool         `json:"scheduledTasks"`
	Schedules      grant.Access `json:"schedules"`
	Agents         grant.Access `json:"agents"`
	Flows          grant.Access `json:"flows"`
	Dashboards     grant.Access `json:"dashboards"`
	Databases      grant.Access `json:"databases"`
	Knowledge      grant.Access `json:"knowledge"`
	Scripts        grant.Access `json:"scripts"`
}

// PermissionOverrides is the permissions that a user or a group sets; nil sets none.
type PermissionOverrides struct {
	ScheduledTasks *bool         `json:"scheduledTasks,omitempty"`
	Schedules      *grant.Access `json:"schedules,omitempty"`
	Agents         *grant.Access `json:"agents,omitempty"`
	Flows          *grant.Access `json:"flows,omitempty"`
	Dashboards     *grant.Access `json:"dashboards,omitempty"`
	Databases      *grant.Access `json:"databases,omitempty"`
	Knowledge      *grant.Access `json:"knowledge,omitempty"`
	Scripts        *grant.Access `json:"scripts,omitempty"`
}

// ScheduleVersionChange is one field that an edit changed.
type ScheduleVersionChange struct {
	Field  string  `json:"field"`
	Before *string `json:"before,omitempty"`
	After  *string `json:"after,omitempty"`
}

// ScriptValueInput is a value for a script's input.
type ScriptValueInput struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// AgentMcpTools is an agent's choice among the tools of one server.
type AgentMcpTools struct {
	McpServerID string   `json:"mcpServerId"`
	Names       []string `json:"names"`
}

// OAuthClient is what a connection is set up with, but for its secret.
type OAuthClient struct {
	TokenURL string  `json:"tokenUrl"`
	ClientID string  `json:"clientId"`
	AuthURL  *string `json:"authUrl,omitempty"`
	Scope    *string `json:"scope,omitempty"`
}

// DatabaseNote is an owner's words on a table, or on one of its columns.
type DatabaseNote struct {
	Table  string  `json:"table"`
	Column *string `json:"column,omitempty"`
	Text   string  `json:"text"`
}
