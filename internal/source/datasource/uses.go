package datasource

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"belfry/ent"
	"belfry/internal/source/sqlread"
	"belfry/internal/source/sqltmpl"
)

// fileTables is the names of the tables in one stored file. A change of the tables makes a new file.
type fileTables struct {
	fileID string
	names  []string
}

// TableNames implements uses.Tables.
func (s *Service) TableNames(ctx context.Context, row *ent.Database) ([]string, error) {
	cached, _ := s.tableNames.Load(row.ID)
	if known, ok := cached.(fileTables); ok && known.fileID == row.FileID {
		return known.names, nil
	}
	tables, err := s.tables(ctx, row)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, table := range tables {
		names = append(names, table.Name)
	}
	s.tableNames.Store(row.ID, fileTables{fileID: row.FileID, names: names})
	return names, nil
}

// TablesRead implements uses.Tables. It leaves out a name that may be anything but an uploaded table.
func (*Service) TablesRead(sql string) []string {
	sql = sqltmpl.Standard(sqlread.SQLite, sql)
	var tables []string
	for _, found := range sqltmpl.Names(sqlread.SQLite, sql) {
		if !found.IsTable {
			continue
		}
		name := strings.Trim(sql[found.Start:found.End], "\"`[]")
		isSchema := strings.HasPrefix(sql[found.End:], ".")
		isOperand := distinctFrom.MatchString(sql[:found.Start])
		isDefined := !strings.HasSuffix(sql[:found.Start], ".") && definesTable(sql, name)
		if isSchema || isOperand || builtInTable.MatchString(name) || isDefined || slices.Contains(tables, name) {
			continue
		}
		tables = append(tables, name)
	}
	return tables
}

var (
	distinctFrom = regexp.MustCompile(`(?i)\bDISTINCT\s+FROM\s*(\S+\.)?$`)
	builtInTable = regexp.MustCompile(`(?i)^(sqlite|pragma)_`)
)

// definesTable reports whether a query's WITH clause defines a name.
func definesTable(sql, name string) bool {
	definition := `(?i)(^|[^\pL\pN_])` + regexp.QuoteMeta(name) + `\W?\s*(\([^()]*\))?\s*AS\s*(NOT\s+)?(MATERIALIZED\s*)?\(`
	defined, err := regexp.MatchString(definition, sql)
	return defined || err != nil
}
