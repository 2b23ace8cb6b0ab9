package api

import (
	"time"

	"belfry/internal/i18n"
)

// LinkOptions are the answers to the importer's questions about a linked table. They are stored as JSON.
type LinkOptions struct {
	Sheet       *string            `json:"sheet,omitempty"`
	Part        *int               `json:"part,omitempty"`
	Path        *string            `json:"path,omitempty"`
	DateOrder   *ImportDateOrder   `json:"dateOrder,omitempty"`
	DecimalMark *ImportDecimalMark `json:"decimalMark,omitempty"`
	Encoding    *string            `json:"encoding,omitempty"`
	HeaderRow   *int               `json:"headerRow,omitempty"`
	Columns     []*LinkColumn      `json:"columns,omitempty"`
	Split       *bool              `json:"split,omitempty"`
	SideBySide  *bool              `json:"sideBySide,omitempty"`
	SummaryRows *ImportSummaryRows `json:"summaryRows,omitempty"`
}

// LinkColumn is how one column of a linked table is read.
type LinkColumn struct {
	Name   string        `json:"name"`
	ReadAs ImportReading `json:"readAs"`
}

// LinkedTable is a linked table as one viewer may see it.
type LinkedTable struct {
	ID, Name, DatabaseID string
	Private, CanEdit     bool

	URL        *string
	Headers    []*FlowHeader
	ScheduleID *string
	File       *string
	MaxAge     time.Duration
	Options    *LinkOptions

	Rows             int
	Notes            []i18n.Text
	ReadAt, DataAsOf *time.Time
	Problem          *i18n.Text
	FailedAt         *time.Time
	ColumnsChanged   bool
}
