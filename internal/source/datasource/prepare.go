package datasource

import (
	"context"
	"slices"

	"belfry/ent"
	"belfry/ent/database"
	"belfry/internal/apperr"
	"belfry/internal/source/sqltmpl"
	"belfry/internal/tmpl"
)

// QueryCheck has a database prepare a query, and runs nothing. Its error has the code INVALID if the query is wrong.
// Any other says why that could not be found out.
type QueryCheck = func(ctx context.Context) error

// CheckOf returns the check of a query with variables. It reads the database's settings now and asks the database only later,
// so that a transaction which has just made the database need not wait for it.
func (s *Service) CheckOf(ctx context.Context, id, query string, vars *tmpl.Vars) (QueryCheck, error) {
	row, err := s.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	links, err := s.linksOf(ctx, row)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(namedIn(query, links), func(link *ent.LinkedTable) bool { return link.Digest == "" }) {
		return func(context.Context) error { return apperr.Conflict("its linked table has not been read yet") }, nil
	}
	return func(ctx context.Context) error { return s.prepare(ctx, row, query, vars) }, nil
}

func (s *Service) prepare(ctx context.Context, row *ent.Database, query string, vars *tmpl.Vars) error {
	statement, params, allKnown := sqltmpl.BindKnown(query, vars)
	_, err := s.query(ctx, row, Query{SQL: statement, Params: params, OnlyPrepare: true})
	needsNoTypes := slices.Contains([]database.Kind{database.KindUPLOAD, database.KindSQLITE, database.KindMYSQL}, row.Kind)
	if allKnown || needsNoTypes || !apperr.Is(err, apperr.CodeInvalid) {
		return err
	}
	// The other engines take types from the values, so they may refuse only because a value is missing.
	message := apperr.As(err).Message
	if unknownColumn.MatchString(message.String()) || unknownTable.MatchString(message.String()) || badSyntax.MatchString(message.String()) {
		return err
	}
	return apperr.Conflict("%s", message)
}
