package datasource

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/samber/lo"

	"belfry/ent"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/source/catalog"
	"belfry/internal/source/sqlread"
)

const (
	// An instance keeps the catalogs of keptCatalogs databases, each for catalogLife. An edit of the database ends that at once.
	keptCatalogs = 64
	catalogLife  = 15 * time.Minute
	// freshEnough is the age up to which a catalog is not read again for a name that it lacks.
	freshEnough = 5 * time.Second
)

// The limits of what an owner says of a database's tables.
const (
	maxPatterns = 5000
	maxNotes    = 2000
	maxNote     = 2000
)

type keptCatalog struct {
	*catalog.Catalog
	readAt time.Time
}

// Notes returns the owner's notes on a database's tables and columns.
func Notes(row *ent.Database) (notes []api.DatabaseNote) {
	_ = json.Unmarshal(row.Notes, &notes) // most have none
	return notes
}

func versionOf(row *ent.Database) string {
	return fmt.Sprint(row.ID, row.UpdatedAt.UnixMicro(), row.FileID)
}

// readSchema reads all of a database's tables now, and keeps their catalog.
func (s *Service) readSchema(ctx context.Context, row *ent.Database) (*sqlread.Schema, *catalog.Catalog, error) {
	type both struct {
		schema  *sqlread.Schema
		catalog *catalog.Catalog
	}
	read, err := db.Once(ctx, s.db, "tables of "+versionOf(row), func(ctx context.Context) (both, error) {
		schema, err := use(ctx, s, row, func(a *sqlread.Address) (*sqlread.Schema, error) { return a.Schema(ctx) })
		if err != nil {
			return both{}, err
		}
		made := catalog.New(schema, row.Tables, Notes(row))
		s.catalogs.Add(versionOf(row), keptCatalog{Catalog: made, readAt: time.Now()})
		return both{schema: schema, catalog: made}, nil
	})
	return read.schema, read.catalog, err
}

// catalogOf returns a catalog that was read no longer ago than maxAge.
func (s *Service) catalogOf(ctx context.Context, row *ent.Database, maxAge time.Duration) (*catalog.Catalog, error) {
	if kept, found := s.catalogs.Get(versionOf(row)); found && time.Since(kept.readAt) <= maxAge {
		return kept.Catalog, nil
	}
	_, read, err := s.readSchema(ctx, row)
	return read, err
}

// Schema reads a database's tables, or says why it cannot.
func (s *Service) Schema(ctx context.Context, row *ent.Database) (*api.DatabaseSchema, error) {
	read, _, err := s.readSchema(ctx, row)
	if e := apperr.As(err); e != nil {
		return &api.DatabaseSchema{Problem: &e.Message}, nil
	} else if err != nil {
		return nil, err
	}
	schema := &api.DatabaseSchema{TimeZone: &read.Zone, Cut: read.Cut}
	for _, t := range read.Tables {
		table := &api.DatabaseTable{Name: t.Name, Comment: t.Comment, View: t.IsView, Chosen: catalog.IsChosen(t.Name, row.Tables)}
		table.Rows = api.NilIfZero(float64(t.Rows))
		for _, c := range t.Columns {
			table.Columns = append(table.Columns, &api.DatabaseColumn{
				Name: c.Name, Type: c.Type, Comment: c.Comment, PrimaryKey: c.IsKey, References: api.NilIfZero(c.References), Values: api.NilIfZero(c.Values),
			})
		}
		schema.Tables = append(schema.Tables, table)
	}
	return schema, nil
}

func checkPatterns(given []string) ([]string, error) {
	if len(given) > maxPatterns {
		return nil, apperr.Limit("tables", "has %d entries; the limit is %d", len(given), maxPatterns)
	}
	patterns := make([]string, len(given))
	for i, pattern := range given {
		name, err := apperr.Name(fmt.Sprint("tables.", i), pattern)
		if err != nil {
			return nil, err
		}
		patterns[i] = name
	}
	return lo.Uniq(patterns), nil
}

func checkNotes(given []*api.DatabaseNote) (json.RawMessage, error) {
	if len(given) > maxNotes {
		return nil, apperr.Limit("notes", "has %d entries; the limit is %d", len(given), maxNotes)
	}
	for i, note := range given {
		if err := checkNote(note); err != nil {
			return nil, apperr.Under(fmt.Sprint("notes.", i), err)
		}
	}
	return json.Marshal(given)
}

func checkNote(note *api.DatabaseNote) (err error) {
	note.Table, err = apperr.Name("table", note.Table)
	if err != nil {
		return err
	}
	if err := apperr.Text("column", api.Or(note.Column, ""), apperr.MaxName); err != nil {
		return err
	}
	if strings.TrimSpace(note.Text) == "" {
		return apperr.Invalid("text", "must not be empty")
	}
	return apperr.Text("text", note.Text, maxNote)
}

// The engines give the name that they do not know only within their sentences.
var (
	unknownColumn = regexp.MustCompile("no such column: \"?([^\";\\s]+)|column \"?([^\"\\s]+|[^\"]+)\"? does not exist|Unknown column '([^']+)'|" +
		"Unknown expression (?:or function )?identifier [`']([^`']+)|Unrecognized name: (\\w+)")
	unknownTable = regexp.MustCompile(`no such table: (\S+)|relation "([^"]+)" does not exist|Table '(?:[^.']*\.)?([^']+)' doesn't exist|Unknown table expression identifier '([^']+)|Not found: Table \S+\.(\S+)`)
	badSyntax    = regexp.MustCompile(`(?i)syntax error`)
	unknownValue = regexp.MustCompile(`invalid input value for enum ([^:]+): "`)
)

func nameIn(pattern *regexp.Regexp, message string) string {
	match := pattern.FindStringSubmatch(message)
	if match == nil {
		return ""
	}
	return strings.Join(match[1:], "")
}

// withNearest adds the nearest names to the error of a statement that has an unknown table, column or value.
func (s *Service) withNearest(ctx context.Context, row *ent.Database, statement string, err error) error {
	refusal := apperr.As(err)
	if refusal == nil || !apperr.Is(err, apperr.CodeInvalid) {
		return err
	}
	message := refusal.Message.String()
	column, table, enum := nameIn(unknownColumn, message), nameIn(unknownTable, message), nameIn(unknownValue, message)
	if column+table+enum == "" {
		return err
	}
	known, readErr := s.catalogOf(ctx, row, freshEnough)
	if readErr != nil {
		return err
	}
	var nearest []string
	switch {
	case table != "":
		nearest = catalog.Nearest(table, known.Names())
	case column != "":
		nearest = catalog.Nearest(column[strings.LastIndex(column, ".")+1:], catalog.ColumnNames(known.NamedIn(statement)...))
	default:
		nearest = catalog.ValuesOfType(enum, known.NamedIn(statement)...)
	}
	if len(nearest) == 0 {
		return err
	}
	return apperr.Invalid(refusal.Field, "%s. The nearest are: %s", refusal.Message, strings.Join(nearest, ", "))
}
