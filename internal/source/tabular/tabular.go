// Package tabular reads CSV and XLSX files, as people save them, into typed SQLite tables.
// A file is read twice, first to learn each column's type, so memory does not grow with its size.
package tabular

import (
	"bytes"
	"context"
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
	"belfry/internal/source/confine"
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

// DateOrder is how to read 01/02/2027.
type DateOrder string

// DecimalMark is what stands before a number's fraction.
type DecimalMark string

// The values of the options, named as the API names them.
const (
	DayFirst   DateOrder   = "DAY_FIRST"
	MonthFirst DateOrder   = "MONTH_FIRST"
	Point      DecimalMark = "POINT"
	Comma      DecimalMark = "COMMA"
)

// Options settle what a file leaves open. An error's field names the option that would help.
type Options struct {
	// Table names the table of a file that holds one.
	Table       string
	DateOrder   DateOrder
	DecimalMark DecimalMark
	Encoding    string
	// HeaderRow is the line of the column names, from 1, or 0 for none. When nil it is found.
	HeaderRow *int
}

// Table says what an import made.
type Table struct {
	Name    string
	Columns []Column
	Rows    int
	// Notes tell a person what was left out or read in a special way.
	Notes []string
}

// Column is a column's name and its SQLite type.
type Column struct{ Name, Type string }

// sheet is a grid of text that can be read more than once.
type sheet struct {
	name string
	// rows passes each row, with its line counted from 1, until f returns an error.
	rows func(f func(line int, cells []string) error) error
	// mark is the decimal mark that the format implies, if it does.
	mark DecimalMark
}

// Import reads the file at path, which people know by name, into the SQLite database at target.
// Tables of the same names are replaced. After an error, target is of no further use.
func Import(ctx context.Context, target, path, name string, opts Options) ([]Table, error) {
	return importer.Run(ctx, importLimit, job{target, path, name, opts, opts.HeaderRow != nil && *opts.HeaderRow == 0})
}

const importLimit = 5 * time.Minute

type job struct {
	Target, Path, Name string
	Options            Options
	// NoHeader stands for a HeaderRow of 0, which gob would not tell from none.
	NoHeader bool
}

// importer is confined, since a small workbook can make its library take any amount of memory.
var importer = &confine.Task[job, []Table]{
	Name: "tables", Memory: 640 << 20, AtOnce: 2, Work: importFile,
	Exceeded: func(limit string) error {
		return apperr.Limit("uploadId", "reading the file was stopped at its %s; save it as CSV", limit)
	},
}

func init() { importer.Serve() }

func importFile(ctx context.Context, j job) ([]Table, error) {
	target, name, opts := j.Target, j.Name, j.Options
	if j.NoHeader {
		opts.HeaderRow = new(0)
	}
	file, err := os.Open(j.Path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	sheets, closeSheets, err := open(file, Identifier(strings.TrimSuffix(name, filepath.Ext(name)), "data"), opts)
	if err != nil {
		return nil, err
	}
	defer closeSheets()

	var plans []*plan
	for _, s := range sheets {
		p, err := newPlan(ctx, s, opts)
		if errors.Is(err, errNoRows) && len(sheets) > 1 {
			continue
		}
		if e := apperr.As(err); e != nil && len(sheets) > 1 {
			return nil, &apperr.Error{Code: e.Code, Field: e.Field, Message: fmt.Sprintf("sheet %s: %s", s.name, e.Message)}
		}
		if err != nil {
			return nil, err
		}
		plans = append(plans, p)
	}
	if len(plans) == 0 {
		return nil, errNoRows
	}
	if len(plans) == 1 && opts.Table != "" {
		plans[0].table.Name = Identifier(opts.Table, "data")
	}
	return store(ctx, target, plans)
}

var errNoRows = apperr.Invalid("uploadId", "the file has no rows of data")

func open(file *os.File, name string, opts Options) (sheets []sheet, closeSheets func(), err error) {
	magic := make([]byte, 8)
	if _, err := file.ReadAt(magic, 0); err != nil && !errors.Is(err, io.EOF) {
		return nil, nil, err
	}
	switch {
	case bytes.HasPrefix(magic, []byte("PK\x03\x04")):
		return openWorkbook(file.Name(), name)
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
	switch name = strings.Join(words, "_"); {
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
