// Package tabular reads CSV and XLSX files, as people save them, into typed SQLite tables.
// A file is read twice, first to learn each column's type, so memory does not grow with its size.
package tabular

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"belfry/internal/apperr"
	"belfry/internal/confine"
	"belfry/internal/i18n"
)

// Limits of an import.
const (
	maxColumns = 500
	maxRow     = 512 << 10
	maxTables  = 100
	// maxUnpacked bounds a workbook's parts, and maxStored the SQLite file.
	maxUnpacked = 512 << 20
	maxStored   = 512 << 20
)

// Table says what an import made.
type Table struct {
	// Sheet is empty for a CSV file.
	Name, Sheet string
	// Part counts the tables of a sheet, from 1.
	Part      int
	Columns   []Column
	Rows      int
	FirstRows [][]string
	// Profiles has an entry for each column.
	Profiles []Profile
	// Notes tell a person what was left out or read in a special way.
	Notes []i18n.Text
	// Exists says that the database had a table of this name.
	Exists bool
	// DoubtfulRows may be data or not, whether or not the options have decided that.
	DoubtfulRows []DoubtfulRow
	// Question is why a preview could not read the sheet.
	Question *Question
}

// Column is a column's name, its SQLite type and, for numbers, their sum.
type Column struct{ Name, Type, Sum string }

// sheet is a grid of text that can be read more than once.
type sheet struct {
	// name is the table's. A workbook's sheet has a title, and a CSV file a separator.
	name, title string
	separator   rune
	// rows passes each row, with its line counted from 1, until f returns an error.
	rows func(f func(line int, cells []string) error) error
	// secondary says that an earlier sheet has a table.
	secondary bool
	// hiddenLines are in order.
	hiddenLines []int
	// stored is by column, and only for a workbook.
	stored []storedNumbers
	notes  []i18n.Text
}

// Import reads the file at path, which people know by name, into the SQLite database at target.
// After an error, target is of no further use.
func Import(ctx context.Context, target, path, name string, opts Options) ([]Table, error) {
	encoded, err := json.Marshal(opts)
	if err != nil {
		return nil, err
	}
	return importer.Run(ctx, importLimit, job{target, path, name, encoded})
}

const importLimit = 5 * time.Minute

type job struct {
	Target, Path, Name string
	// Options are JSON, since gob would not tell a HeaderRow of 0 from none.
	Options []byte
}

// importer is confined, since a small workbook can make its library take any amount of memory.
var importer = &confine.Task[job, []Table]{
	Name: "tables", Memory: 640 << 20, AtOnce: 2, Work: importFile,
	Exceeded: func(limit i18n.Text) error {
		return apperr.Limit("uploadId", "reading the file was stopped at its %s; save it as CSV", limit)
	},
}

func init() { importer.Serve() }

func importFile(ctx context.Context, j job) ([]Table, error) {
	var opts Options
	if err := json.Unmarshal(j.Options, &opts); err != nil {
		return nil, err
	}
	file, err := os.Open(j.Path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	fileName := Identifier(strings.TrimSuffix(j.Name, filepath.Ext(j.Name)), "data")
	sheets, closeSheets, err := open(file, fileName, opts)
	if err != nil {
		return nil, err
	}
	defer closeSheets()
	plans, err := planAll(ctx, sheets, opts)
	if err != nil {
		return nil, err
	}
	return store(ctx, j.Target, plans, opts.Preview)
}

func open(file *os.File, name string, opts Options) (sheets []sheet, closeSheets func(), err error) {
	magic := make([]byte, 8)
	if _, err := file.ReadAt(magic, 0); err != nil && !errors.Is(err, io.EOF) {
		return nil, nil, err
	}
	switch {
	case bytes.HasPrefix(magic, []byte("PK\x03\x04")):
		return openWorkbook(file.Name(), name, opts.HiddenSheets)
	case bytes.HasPrefix(magic, []byte("\xd0\xcf\x11\xe0")):
		return nil, nil, apperr.Invalid("uploadId", "the file is an old XLS workbook, or has a password; save it as XLSX without one")
	case bytes.HasPrefix(magic, []byte("%PDF")):
		return nil, nil, apperr.Invalid("uploadId", "the file is a PDF; tables come from CSV and XLSX files")
	}
	s, err := openCSV(file, name, opts.Encoding)
	return []sheet{s}, func() {}, err
}

// Identifier makes a name that SQL takes without quotes, keywords aside: "Order ID" becomes order_id.
func Identifier(name, fallback string) string {
	words := strings.FieldsFunc(strings.ToLower(norm.NFKC.String(fmt.Sprintf("%.100s", name))), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r)
	})
	name = strings.Join(words, "_")
	switch {
	case name == "":
		return fallback
	case name[0] <= '9', strings.HasPrefix(name, "sqlite_"):
		return "_" + name
	}
	return name
}

// unique returns name, numbered if it is taken, and takes it.
func unique(taken map[string]bool, name string) string {
	free := name
	for n := 2; taken[free]; n++ {
		free = fmt.Sprintf("%s_%d", name, n)
	}
	taken[free] = true
	return free
}
