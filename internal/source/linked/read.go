package linked

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/source/tabular"
)

// Reading is a file that the importer has looked through.
type Reading struct {
	// Tables are all that the file holds, each with its question.
	Tables []tabular.Table

	file    *File
	answers *api.LinkOptions
	options tabular.Options
	name    string
}

// Look finds the tables of a file, for a linked table of the given name. It may rewrite the file.
func (f *File) Look(ctx context.Context, name string, answers *api.LinkOptions) (*Reading, error) {
	options, err := f.prepare(answers)
	if err != nil {
		return nil, err
	}
	preview := options
	preview.Preview = true
	tables, err := tabular.Import(ctx, f.path+".preview", f.path, name, preview)
	return &Reading{Tables: tables, file: f, answers: answers, options: options, name: name}, f.reworded(err)
}

// listOfObjects is how JSON begins that has rows, be it valid or not.
var listOfObjects = regexp.MustCompile(`^\[\s*\{`)

// prepare leaves a file that the importer can read, and returns the options for it.
func (f *File) prepare(answers *api.LinkOptions) (tabular.Options, error) {
	options := importOptions(answers)
	content, err := os.ReadFile(f.path)
	if err != nil || bytes.HasPrefix(content, []byte("PK\x03\x04")) {
		return options, err
	}
	text := bytes.TrimSpace(bytes.TrimPrefix(content, []byte("\xef\xbb\xbf")))
	switch {
	case len(text) == 0:
		return options, apperr.Invalid(f.field, "the source is empty")
	case text[0] == '<' || f.mediaType == "text/html":
		return options, apperr.Invalid(f.field, "the source is a web page, such as one for signing in, and not a table")
	case f.hasSecret(string(text)):
		return options, apperr.Invalid(f.field, "the source repeats a secret that it was sent, which all who read the table would see")
	case text[0] == '{' || strings.HasSuffix(f.mediaType, "json") || text[0] == '[' && json.Valid(text) || listOfObjects.Match(text):
		content, err = f.jsonAsCSV(text, api.Or(answers.Path, ""), options.DecimalMark)
		if err != nil {
			return options, err
		}
		return forJSON(options), os.WriteFile(f.path, content, 0o600)
	}
	return options, nil
}

func (f *File) hasSecret(text string) bool { return f.secrets.Hide(text) != text }

func importOptions(answers *api.LinkOptions) tabular.Options {
	columns := map[string]tabular.Reading{}
	for _, column := range answers.Columns {
		columns[tabular.Identifier(column.Name, "")] = tabular.Reading(column.ReadAs)
	}
	return tabular.Options{
		Encoding: api.Or(answers.Encoding, ""),
		SheetOptions: tabular.SheetOptions{
			DateOrder:   tabular.DateOrder(api.Or(answers.DateOrder, "")),
			DecimalMark: tabular.DecimalMark(api.Or(answers.DecimalMark, "")),
			HeaderRow:   answers.HeaderRow,
			Columns:     columns,
			Split:       answers.Split,
			SideBySide:  answers.SideBySide,
			SummaryRows: tabular.SummaryRows(api.Or(answers.SummaryRows, "")),
		},
	}
}

// forJSON settles what JSON leaves no doubt about: it is one table, and its keys name the columns.
func forJSON(options tabular.Options) tabular.Options {
	options.Encoding = ""
	options.HeaderRow = new(1)
	options.Split = new(false)
	options.SideBySide = new(false)
	return options
}

// reworded names, in a refusal of the importer, the field of a link that would help.
func (f *File) reworded(err error) error {
	refusal := apperr.As(err)
	if refusal == nil {
		return err
	}
	return &apperr.Error{Code: refusal.Code, Field: f.fieldFor(refusal.Field), Message: refusal.Message, Passing: refusal.Passing}
}

func (f *File) fieldFor(option string) string {
	if slices.Contains([]string{"", "uploadId", "sheets"}, option) {
		return f.field
	}
	return "options." + option
}

// Store writes the one table that the answers choose into a new SQLite file, and returns it with that file's path.
func (r *Reading) Store(ctx context.Context) (table tabular.Table, path string, err error) {
	chosen, err := r.choose()
	if err != nil {
		return table, "", err
	}
	if chosen.Question != nil {
		return table, "", apperr.Invalid(r.file.fieldFor(chosen.Question.Field), "%s", chosen.Question.Message)
	}
	path = r.file.path + ".sqlite"
	tables, err := tabular.Import(ctx, path, r.file.path, r.name, r.only(chosen))
	if err != nil {
		return table, "", r.file.reworded(err)
	}
	if tables[0].Rows == 0 {
		return table, "", apperr.Invalid(r.file.field, "the source is empty")
	}
	return tables[0], path, nil
}

// choose never takes the first of several tables unasked, since one that is added later may come first.
func (r *Reading) choose() (tabular.Table, error) {
	sheets := lo.Uniq(lo.Map(r.Tables, func(t tabular.Table, _ int) string { return t.Sheet }))
	sheet := api.Or(r.answers.Sheet, "")
	if sheet == "" && len(sheets) > 1 {
		return tabular.Table{}, apperr.Invalid("options.sheet", "the workbook has several sheets; say which one to link")
	}
	if sheet != "" && !slices.Contains(sheets, sheet) {
		return tabular.Table{}, apperr.Invalid("options.sheet", "the file has no visible sheet called %q", sheet)
	}
	part := api.Or(r.answers.Part, 0)
	fitting := lo.Filter(r.Tables, func(t tabular.Table, _ int) bool {
		return (sheet == "" || t.Sheet == sheet) && (part == 0 || t.Part == part)
	})
	switch {
	case len(fitting) == 0:
		return tabular.Table{}, apperr.Invalid("options.part", "the sheet has no table %d", part)
	case len(fitting) > 1:
		return tabular.Table{}, apperr.Invalid("options.part", "the sheet has several tables; say which one to link")
	}
	return fitting[0], nil
}

// only returns the options that leave out every table but one.
func (r *Reading) only(chosen tabular.Table) tabular.Options {
	options := r.options
	options.Sheets = map[string]tabular.SheetOptions{}
	parts := map[int]tabular.SheetOptions{chosen.Part: {Table: r.name}}
	for _, other := range r.Tables {
		if other.Sheet != chosen.Sheet {
			options.Sheets[other.Sheet] = tabular.SheetOptions{Skip: true}
		} else if other.Part != chosen.Part {
			parts[other.Part] = tabular.SheetOptions{Skip: true}
		}
	}
	options.Parts = map[string]map[int]tabular.SheetOptions{chosen.Sheet: parts}
	return options
}
