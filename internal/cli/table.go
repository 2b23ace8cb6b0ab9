package cli

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/samber/lo"

	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/client"
)

type tableCommands struct {
	Import tableImportCommand `cmd:"" help:"Turn a CSV or XLSX file into tables."`
}

type tableImportCommand struct {
	format
	File     string `arg:"" help:"The file."`
	Database string `help:"The database of uploaded tables, by name or id. It is made if there is none. By default it is called like the file."`
	Table    string `help:"The table's name, when the file holds one; by default the file's."`
	Private  bool   `help:"Make the new database private."`
	DryRun   bool   `help:"Show what would be imported, and store nothing."`

	OnConflict   *string           `enum:"replace,append,rename" help:"What happens to a table of the same name: ${enum}."`
	DateOrder    *string           `enum:"day-first,month-first,year-first" help:"How to read 01/02/2027: ${enum}."`
	DecimalMark  *string           `enum:"point,comma" help:"What stands before a fraction: ${enum}."`
	SummaryRows  *string           `enum:"keep,leave-out,keep-all" help:"What happens to rows that may be totals: ${enum}."`
	Columns      map[string]string `placeholder:"NAME=READING" help:"How a column is read, such as amount=numbers or zip=text."`
	Encoding     string            `help:"A CSV file's encoding, such as windows-1252."`
	HeaderRow    *int              `help:"The line with the column names, or 0 for none."`
	Split        *bool             `negatable:"" help:"Whether what stands below empty rows is another table."`
	SideBySide   *bool             `negatable:"" help:"Whether what stands to the right of an empty column is another table."`
	KeepLines    []int             `help:"Lines that are imported, whatever they look like."`
	SkipLines    []int             `help:"Lines that are left out."`
	HiddenSheets bool              `help:"Import a workbook's hidden sheets too."`
}

type importedTable struct {
	Name     string   `json:"name"`
	Rows     int      `json:"rows"`
	Notes    []string `json:"notes"`
	Question *struct {
		Field   string `json:"field"`
		Message string `json:"message"`
	} `json:"question,omitempty"`
}

const importedFields = "name rows notes question { field message }"

func (c tableImportCommand) Run(ctx context.Context, console *Console) error {
	input := c.answers()
	if err := c.addDatabase(ctx, console.api(), input); err != nil {
		return err
	}
	file, err := os.Open(c.File)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	input["uploadId"], err = console.api().Upload(ctx, filepath.Base(c.File), file)
	if err != nil {
		return err
	}
	tables, err := c.send(ctx, console.api(), input)
	if refusal := apperr.As(err); refusal != nil {
		return &apperr.Error{Code: refusal.Code, Field: c.flagFor(refusal.Field), Message: refusal.Message}
	}
	if err != nil {
		return err
	}
	for _, table := range tables {
		if table.Question != nil {
			return apperr.Invalid(c.flagFor(table.Question.Field), "%s", table.Question.Message)
		}
	}
	return c.print(console, tables, func() error {
		rows := [][]string{{"TABLE", "ROWS"}}
		for _, table := range tables {
			rows = append(rows, []string{table.Name, fmt.Sprint(table.Rows)})
			for _, note := range table.Notes {
				console.note("%s: %s", table.Name, note)
			}
		}
		return console.table(rows...)
	})
}

func (c tableImportCommand) send(ctx context.Context, server client.API, input client.Vars) ([]importedTable, error) {
	variables := client.Vars{"input": input}
	if c.DryRun {
		return client.Get[[]importedTable](ctx, server, `query($input: ImportTablesInput!) { previewImport(input: $input) { `+importedFields+` } }`, variables)
	}
	const mutation = `mutation($input: ImportTablesInput!) { importTables(input: $input) { tables { ` + importedFields + ` } } }`
	made, err := client.Get[struct{ Tables []importedTable }](ctx, server, mutation, variables)
	return made.Tables, err
}

// answers are the flags that settle what the file leaves open.
func (c tableImportCommand) answers() client.Vars {
	input := client.Vars{
		"table": api.NilIfZero(c.Table), "private": c.Private, "encoding": api.NilIfZero(c.Encoding), "headerRow": c.HeaderRow,
		"split": c.Split, "sideBySide": c.SideBySide, "keepLines": c.KeepLines, "skipLines": c.SkipLines, "hiddenSheets": c.HiddenSheets,
	}
	choices := map[string]*string{"onConflict": c.OnConflict, "dateOrder": c.DateOrder, "decimalMark": c.DecimalMark, "summaryRows": c.SummaryRows}
	for field, choice := range choices {
		if choice != nil {
			input[field] = enums([]string{*choice})[0]
		}
	}
	input["columns"] = lo.Map(slices.Sorted(maps.Keys(c.Columns)), func(name string, _ int) client.Vars {
		return client.Vars{"name": name, "readAs": enums([]string{c.Columns[name]})[0]}
	})
	return input
}

// addDatabase names the database that takes the tables. Importing a file again finds the one that it made before.
func (c tableImportCommand) addDatabase(ctx context.Context, server client.API, input client.Vars) error {
	name := c.Database
	if name == "" {
		name = strings.TrimSuffix(filepath.Base(c.File), filepath.Ext(c.File))
	}
	var found struct {
		Viewer    struct{ ID string }
		Database  *struct{ ID string }
		Databases []struct {
			ID, Name string
			Owner    struct{ ID string }
		}
	}
	const query = `query($id: ID!, $name: String) { viewer { id } database(id: $id) { id } databases(search: $name) { id name owner { id } } }`
	if err := server.Do(ctx, query, client.Vars{"id": name, "name": name}, &found); err != nil {
		return err
	}
	var ids []string
	if found.Database != nil {
		ids = append(ids, found.Database.ID)
	}
	for _, database := range found.Databases {
		// A file's name alone must not lead into someone else's database.
		if strings.EqualFold(database.Name, name) && (c.Database != "" || database.Owner.ID == found.Viewer.ID) {
			ids = append(ids, database.ID)
		}
	}
	switch len(ids) {
	case 0:
		input["name"] = name
	case 1:
		input["databaseId"] = ids[0]
	default:
		return apperr.Invalid("--database", "several databases are called %q; give one of the ids %s", name, strings.Join(ids, ", "))
	}
	return nil
}

// flagFor names the flag that sets a field of the API.
func (c tableImportCommand) flagFor(field string) string {
	switch field {
	case "":
		return ""
	case "uploadId", "sheets":
		return c.File
	case "name", "databaseId":
		return "--database"
	}
	return "--" + lo.KebabCase(field)
}
