package datasource

import (
	"context"
	"crypto/sha256"

	"belfry/ent"
	"belfry/ent/linkedtable"
	"belfry/internal/access"
	"belfry/internal/apperr"
	"belfry/internal/i18n"
	"belfry/internal/source/sqlread"
	"belfry/internal/source/sqltmpl"
	"belfry/internal/target/uses"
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
func (s *Service) Lacks(ctx context.Context, survey *uses.Survey, row *ent.Database, query string) (i18n.Text, error) {
	links, err := survey.Client.LinkedTable.Query().Where(linkedtable.DatabaseID(row.ID)).All(access.System(ctx))
	if err != nil {
		return "", err
	}
	// The copy of a linked table says nothing about the columns that its source has now.
	if read := namedIn(query, links); len(read) > 0 {
		return sourcesLack(ctx, survey, row, read)
	}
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

// sourcesLack names a linked table whose source needs something that the database's owner cannot use.
// It does not say what, since the readers of a schedule may not know the source.
func sourcesLack(ctx context.Context, survey *uses.Survey, row *ent.Database, links []*ent.LinkedTable) (i18n.Text, error) {
	owners, err := access.Viewers(ctx, survey.Client, row.OwnerID)
	if err != nil {
		return "", err
	}
	owner := owners[row.OwnerID]
	if owner == nil {
		return i18n.Say(ownerDisabled), nil
	}
	for _, link := range links {
		for _, use := range sourceOf(link).Uses() {
			why, err := use.Check(access.As(ctx, owner), survey)
			if err != nil {
				return "", err
			}
			if why != "" {
				return i18n.Say("The linked table “%s” needs a secret or a schedule that its database's owner cannot use.", link.Name), nil
			}
		}
	}
	return "", nil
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
