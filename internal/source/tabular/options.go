package tabular

import (
	"cmp"
	"slices"

	"github.com/samber/lo"
)

// DateOrder is how to read 01/02/2027.
type DateOrder string

// DecimalMark is what stands before a number's fraction.
type DecimalMark string

func (m DecimalMark) other() DecimalMark {
	if m == Point {
		return Comma
	}
	return Point
}

// Conflict is what happens when the database has a table of the same name.
type Conflict string

// Reading is what a column holds.
type Reading string

// SummaryRows is what happens to rows that may be totals, averages or the like.
type SummaryRows string

// The values of the options, named as the API names them.
const (
	DayFirst   DateOrder   = "DAY_FIRST"
	MonthFirst DateOrder   = "MONTH_FIRST"
	YearFirst  DateOrder   = "YEAR_FIRST"
	Point      DecimalMark = "POINT"
	Comma      DecimalMark = "COMMA"
	Replace    Conflict    = "REPLACE"
	Append     Conflict    = "APPEND"
	Rename     Conflict    = "RENAME"
	AsNumbers  Reading     = "NUMBERS"
	AsText     Reading     = "TEXT"

	WithoutUnits    Reading = "WITHOUT_UNITS"
	DebitsNegative  Reading = "DEBITS_NEGATIVE"
	CreditsNegative Reading = "CREDITS_NEGATIVE"

	KeepDoubtful     SummaryRows = "KEEP"
	LeaveOutDoubtful SummaryRows = "LEAVE_OUT"
	KeepAll          SummaryRows = "KEEP_ALL"
)

// Options settle what a file leaves open. An error's field names the option that would help.
type Options struct {
	// SheetOptions hold for every sheet, but Table only for a file with one.
	SheetOptions
	Encoding string
	// HiddenSheets imports a workbook's hidden sheets too.
	HiddenSheets bool
	// Sheets holds, by title, what is otherwise for a sheet.
	Sheets map[string]SheetOptions
	// Parts holds, by title and number, what is otherwise for one of a sheet's tables.
	Parts map[string]map[int]SheetOptions
	// Preview puts each sheet's question in its Table, and stores nothing.
	Preview bool
}

// SheetOptions say how one table is read and stored.
type SheetOptions struct {
	Skip        bool
	Table       string
	DateOrder   DateOrder
	DecimalMark DecimalMark
	// HeaderRow is the line of the column names, from 1, or 0 for none. When nil it is found.
	HeaderRow *int
	// OnConflict must be given for a table whose name is taken.
	OnConflict Conflict
	// Columns are by their names in the table.
	Columns map[string]Reading
	// Split says whether what follows empty rows or new column names is another table. When nil it is found, or asked.
	Split *bool
	// SideBySide says whether what stands to the right of an empty column is another table.
	SideBySide *bool
	// SummaryRows must be given when a row may be a summary, unless KeepLines or SkipLines has its line.
	SummaryRows          SummaryRows
	KeepLines, SkipLines []int
}

// of gives the options of one table of a sheet. The file's Table is not among them.
func (o Options) of(title string, part int) SheetOptions {
	file := o.SheetOptions
	file.Table = ""
	general := o.Sheets[title].over(file)
	if part > 1 {
		general.Table, general.HeaderRow = "", nil
	}
	return o.Parts[title][part].over(general)
}

// over fills in what is not given from more general options.
func (o SheetOptions) over(general SheetOptions) SheetOptions {
	return SheetOptions{
		Skip:        o.Skip,
		Table:       cmp.Or(o.Table, general.Table),
		DateOrder:   cmp.Or(o.DateOrder, general.DateOrder),
		DecimalMark: cmp.Or(o.DecimalMark, general.DecimalMark),
		HeaderRow:   cmp.Or(o.HeaderRow, general.HeaderRow),
		OnConflict:  cmp.Or(o.OnConflict, general.OnConflict),
		Columns:     lo.Assign(general.Columns, o.Columns),
		Split:       cmp.Or(o.Split, general.Split),
		SideBySide:  cmp.Or(o.SideBySide, general.SideBySide),
		SummaryRows: cmp.Or(o.SummaryRows, general.SummaryRows),
		KeepLines:   slices.Concat(lo.Without(general.KeepLines, o.SkipLines...), o.KeepLines),
		SkipLines:   slices.Concat(lo.Without(general.SkipLines, o.KeepLines...), o.SkipLines),
	}
}
