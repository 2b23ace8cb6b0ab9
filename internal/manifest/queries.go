package manifest

import (
	"context"
	"strconv"

	"golang.org/x/sync/errgroup"

	"belfry/internal/api"
	"belfry/internal/apperr"
)

// parallelChecks is how many queries a dry run has prepared at once.
const parallelChecks = 4

// QueryChecks returns what has a database prepare a query. That fails with the code INVALID if the query is wrong,
// and with another if it could not be checked.
type QueryChecks func(ctx context.Context, databaseID, query string) (check func(context.Context) error, err error)

// writtenQuery is a query in a file.
type writtenQuery struct {
	// path is its place in the entry, as the API names it.
	path           string
	database, text string
}

// queriesIn finds every query of a value: in steps, panels, watches, audiences, and whatever else has a database and a query.
func queriesIn(value any, s *shape, path string) []writtenQuery {
	var found []writtenQuery
	switch s.form {
	case list:
		for i, item := range dig[[]any](value) {
			found = append(found, queriesIn(item, s.item, join(path, strconv.Itoa(i)))...)
		}
	case object:
		own := writtenQuery{path: join(path, "query"), database: dig[string](value, "database"), text: dig[string](value, "query")}
		if own.database != "" && own.text != "" {
			found = append(found, own)
		}
		for _, f := range s.fields {
			found = append(found, queriesIn(dig[any](value, f.key), f.shape, join(path, f.api))...)
		}
	}
	return found
}

// queryCheck is a query that waits to be prepared.
type queryCheck struct {
	entry  *entry
	change *api.ManifestChange
	path   string
	run    func(context.Context) error
}

// queryChecks is called inside the transaction, where the databases that the files make exist.
// The first changes are those of the entries, in their order.
func (a *applier) queryChecks(ctx context.Context, entries []*entry, changes []*api.ManifestChange) ([]queryCheck, error) {
	var checks []queryCheck
	for i, e := range entries {
		for _, query := range queriesIn(e.value, e.kind.shape, "") {
			databaseID, err := a.before.catalog.id("database", query.database, query.path)
			if err != nil {
				return nil, e.fault(err)
			}
			run, err := a.QueryChecks(ctx, databaseID, query.text)
			if apperr.As(err) != nil {
				// An unchanged thing may name a database that the viewer cannot read.
				run = func(context.Context) error { return err }
			} else if err != nil {
				return nil, err
			}
			checks = append(checks, queryCheck{entry: e, change: changes[i], path: query.path, run: run})
		}
	}
	return checks, nil
}

// checkQueries refuses the first query that is wrong, and warns of those that could not be checked.
func checkQueries(ctx context.Context, checks []queryCheck) error {
	outcomes := make([]error, len(checks))
	var group errgroup.Group
	group.SetLimit(parallelChecks)
	for i, check := range checks {
		group.Go(func() error {
			outcomes[i] = check.run(ctx)
			if apperr.As(outcomes[i]) != nil {
				return nil
			}
			return outcomes[i]
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for i, check := range checks {
		refusal := apperr.As(outcomes[i])
		if refusal == nil {
			continue
		}
		// An address that Belfry will not use is no fault of the query.
		if refusal.Code == apperr.CodeInvalid && refusal.Field != "url" {
			return check.entry.fault(apperr.Invalid(check.path, "%s", refusal.Message))
		}
		check.change.Warnings = append(check.change.Warnings, manifestPath(check.path)+" could not be checked: "+refusal.Message.String())
	}
	return nil
}
