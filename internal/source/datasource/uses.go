package datasource

import (
	"context"
	"crypto/sha256"

	"belfry/ent"
	"belfry/internal/apperr"
	"belfry/internal/i18n"
	"belfry/internal/source/sqlread"
	"belfry/internal/source/sqltmpl"
	"belfry/internal/tmpl"
)

// maxCompiled is for how many queries the service remembers what they lack.
const maxCompiled = 50_000

// compiledQuery is one query on one stored file. A change of the tables makes a new file, so its answer never changes.
type compiledQuery struct {
	fileID string
	digest [sha256.Size]byte
}

// Lacks implements uses.Tables.
func (s *Service) Lacks(ctx context.Context, row *ent.Database, query string) (i18n.Text, error) {
	key := compiledQuery{fileID: row.FileID, digest: sha256.Sum256([]byte(query))}
	if why, known := s.lacking.Get(key); known {
		return why, nil
	}
	path, err := s.cache.path(ctx, row.FileID)
	if err != nil {
		return "", err
	}
	why, err := lacksIn(ctx, path, query)
	if err != nil {
		return "", err
	}
	s.lacking.Add(key, why)
	return why, nil
}

// lacksIn words what a query, which may have variables, names and a SQLite file does not have.
func lacksIn(ctx context.Context, path, query string) (i18n.Text, error) {
	statement, params := sqltmpl.Bind(query, &tmpl.Vars{})
	lacking, err := sqlread.Lacks(ctx, path, Query{SQL: statement, Params: params})
	if apperr.Is(err, apperr.CodeLimit) {
		// It is too large to compile here. Its run, which has more time, will tell.
		return "", nil
	}
	if err != nil {
		return "", err
	}
	if lacking.Column != "" {
		return i18n.Say("A query reads the column “%s”, which its tables do not have.", lacking.Column), nil
	}
	var reasons []i18n.Text
	for _, table := range lacking.Tables {
		reasons = append(reasons, i18n.Say("A query reads the table “%s”, which its database does not have.", table))
	}
	return i18n.Join(reasons, " "), nil
}
