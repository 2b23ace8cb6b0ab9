package datasource

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"belfry/ent"
	"belfry/ent/linkedtable"
	"belfry/ent/rule"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/httpcall"
	"belfry/internal/plainjson"
	"belfry/internal/secret"
	"belfry/internal/source/linked"
	"belfry/internal/source/sqlread"
	"belfry/internal/source/tabular"
	"belfry/internal/target"
)

const (
	defaultMaxAge = time.Minute
	longestMaxAge = 366 * 24 * time.Hour
	// maxLinks is the importer's limit of tables in one database.
	maxLinks = 100
	// maxOptions bounds the answers of one link, in characters of JSON.
	maxOptions = 100_000
)

// Link reads a source into a new linked table, of a new database or of one that holds uploaded tables.
func (s *Service) Link(ctx context.Context, in api.LinkTableInput) (*ent.Database, error) {
	row, link, err := s.draftLink(ctx, in, false)
	if err != nil {
		return nil, err
	}
	if err := s.refuseTaken(ctx, row, "table", link.Name); err != nil {
		return nil, err
	}
	saved, err := s.load(ctx, row, link, func(tx *db.Tx, row *ent.Database, made *tableCopy) error {
		create := newLink(tx, row, link)
		made.record(create.Mutation())
		return takenIfConflict(create.Exec(access.System(ctx)), "table", link.Name)
	})
	return saved, asRefusal(err)
}

// PreviewLink says which tables a source holds, and stores nothing.
func (s *Service) PreviewLink(ctx context.Context, in api.LinkTableInput) (tables []*api.ImportedTable, err error) {
	row, link, err := s.draftLink(ctx, in, true)
	if err != nil {
		return nil, err
	}
	err = s.withFile(ctx, row, link, func(file *linked.File) error {
		return s.inTurn(ctx, func() error {
			reading, err := file.Look(ctx, link.Name, optionsOf(link))
			if err == nil {
				tables = importedTables(reading.Tables)
			}
			return err
		})
	})
	return tables, asRefusal(err)
}

// draftLink checks an input, and returns its database, with no id if that is new, and the link as it would be stored.
// With overStored, the input is an edit of the link of that name, if there is one.
func (s *Service) draftLink(ctx context.Context, in api.LinkTableInput, overStored bool) (*ent.Database, *ent.LinkedTable, error) {
	row, err := s.linkDestination(ctx, in)
	if err != nil {
		return nil, nil, err
	}
	link, err := blankLink("table", in.Table)
	if err != nil {
		return nil, nil, err
	}
	if overStored {
		stored, err := db.OrNil(s.db.Read.LinkedTable.Query().Where(linkedtable.DatabaseID(row.ID), linkedtable.Name(link.Name)).Only(ctx))
		if err != nil {
			return nil, nil, err
		}
		if stored != nil {
			link = stored
		}
	}
	return row, link, s.editLink(ctx, row, link, api.UpdateLinkedTableInput{
		URL: &in.URL, Headers: append([]*api.FlowHeaderInput{}, in.Headers...),
		ScheduleID: new(api.Or(in.ScheduleID, "")), File: new(api.Or(in.File, "")), MaxAge: in.MaxAge, Options: in.Options,
	})
}

func (s *Service) linkDestination(ctx context.Context, in api.LinkTableInput) (*ent.Database, error) {
	if in.DatabaseID != nil {
		row, err := s.linkable(ctx, *in.DatabaseID)
		if err == nil && api.Or(in.Private, false) && !row.Private {
			return nil, apperr.Invalid("private", "holds only for a new database, and %s is not private; make it private first", row.Name)
		}
		return row, err
	}
	viewer, err := access.Creator(ctx, ent.TypeDatabase)
	if err != nil {
		return nil, err
	}
	row := &ent.Database{OwnerID: viewer.ID, Private: api.Or(in.Private, false)}
	if err := mayLink(ctx, row); err != nil {
		return nil, err
	}
	row.Name, err = apperr.Name("name", api.Or(in.Name, in.Table))
	return row, err
}

// linkable returns a database whose links the viewer may change.
func (s *Service) linkable(ctx context.Context, id string) (*ent.Database, error) {
	row, err := s.uploaded(ctx, id)
	if err != nil {
		return nil, err
	}
	return row, mayLink(ctx, row)
}

// mayLink is needed because links are stored as the system, and because a source is read with the owner's secrets.
func mayLink(ctx context.Context, row *ent.Database) error {
	if !access.SpeaksFor(ctx, row.OwnerID) {
		return apperr.Forbidden("only the owner of a database or an admin may change its linked tables")
	}
	if access.From(ctx).ReadOnly {
		return rule.ErrReadOnly
	}
	return nil
}

func blankLink(field, table string) (*ent.LinkedTable, error) {
	name := tabular.Identifier(table, "")
	if name == "" {
		return nil, apperr.Invalid(field, "needs a letter or a digit")
	}
	return &ent.LinkedTable{Name: name, MaxAge: defaultMaxAge}, nil
}

// editLink checks the given fields, and sets them in link.
func (s *Service) editLink(ctx context.Context, row *ent.Database, link *ent.LinkedTable, in api.UpdateLinkedTableInput) error {
	link.MaxAge = api.Or(in.MaxAge, link.MaxAge)
	if link.MaxAge < 0 || link.MaxAge > longestMaxAge {
		return apperr.Invalid("maxAge", "must be between zero and a year")
	}
	if in.Options != nil {
		if api.Or(in.Options.Part, 0) < 0 {
			return apperr.Invalid("options.part", "the tables of a sheet are counted from 1")
		}
		link.Options = plainjson.Encode(in.Options)
		if err := apperr.Text("options", string(link.Options), maxOptions); err != nil {
			return err
		}
	}
	if !changesSource(in) {
		return nil
	}
	source := sourceOf(link)
	source.Secrets, _ = s.box.OpenSet(link.HeadersSealed, secret.Headers{}) // those that cannot be opened must be entered again
	address := strings.TrimSpace(api.Or(in.URL, source.URL))
	// An admin's trust is for one request, and ends when someone else changes it.
	source.Trusted = access.From(ctx).Admin || source.Trusted && address == source.URL && len(in.Headers) == 0 && len(source.Headers) == 0
	source.URL = address
	source.ScheduleID = api.Or(in.ScheduleID, source.ScheduleID)
	source.File = api.Or(in.File, source.File)
	if in.Headers != nil {
		source.Headers = nil
	}
	for _, header := range in.Headers {
		source.Headers = append(source.Headers, httpcall.Header{Name: header.Name, Value: api.Or(header.Value, ""), Secret: api.Or(header.Secret, false)})
	}
	asOwner, err := s.asOwner(ctx, row)
	if err != nil {
		return asRefusal(err)
	}
	if err := s.Sources.Accept(asOwner, source); err != nil {
		return err
	}
	link.Source = plainjson.Encode(source)
	link.HeadersSealed = s.box.SealSet(source.Secrets, secret.Headers{})
	link.Trusted = source.Trusted
	return nil
}

func changesSource(in api.UpdateLinkedTableInput) bool {
	return in.URL != nil || in.Headers != nil || in.ScheduleID != nil || in.File != nil
}

// asRefusal words the failure of a source as an error of the API.
func asRefusal(err error) error {
	if failure, ok := errors.AsType[*target.Failure](err); ok {
		return apperr.Conflict("%s", failure.Message)
	}
	return err
}

// refuseTaken refuses a new link for which the database has no room, or whose name one of its tables has.
func (s *Service) refuseTaken(ctx context.Context, row *ent.Database, field, name string) error {
	if row.ID == "" {
		return nil
	}
	links, err := s.linksOf(ctx, row)
	if err != nil {
		return err
	}
	if len(links) >= maxLinks {
		return apperr.Limit(field, "the database would have %d tables; the limit is %d", len(links)+1, maxLinks)
	}
	schema, _, err := s.readSchema(ctx, row)
	if err != nil {
		return err
	}
	if isLinked(links, name) || slices.ContainsFunc(schema.Tables, func(t sqlread.Table) bool { return strings.Trim(t.Name, `"`) == name }) {
		return apperr.Invalid(field, tableTaken, name)
	}
	return nil
}

const tableTaken = "the database has a table called %s already"

func takenIfConflict(err error, field, name string) error {
	if ent.IsConstraintError(err) {
		return apperr.Invalid(field, tableTaken, name)
	}
	return err
}

// refuseLinked keeps an upload or a deletion away from linked tables, whose next refresh would undo it.
func (s *Service) refuseLinked(ctx context.Context, row *ent.Database, names ...string) error {
	links, err := s.linksOf(ctx, row)
	for _, name := range names {
		if isLinked(links, name) {
			return apperr.Conflict("%s is a linked table; unlink it first", name)
		}
	}
	return err
}

func newLink(tx *db.Tx, row *ent.Database, link *ent.LinkedTable) *ent.LinkedTableCreate {
	create := tx.LinkedTable.Create().SetDatabaseID(row.ID).SetName(link.Name)
	setDefinition(create.Mutation(), link)
	return create
}

func setDefinition(m *ent.LinkedTableMutation, link *ent.LinkedTable) {
	m.SetSource(link.Source)
	m.SetHeadersSealed(link.HeadersSealed)
	m.SetTrusted(link.Trusted)
	m.SetOptions(plainjson.Encode(optionsOf(link)))
	m.SetMaxAge(link.MaxAge)
}

// CreateLink stores a link without reading its source, so that it can be part of a larger transaction.
func (s *Service) CreateLink(ctx context.Context, in api.CreateLinkedTableInput) (*api.LinkedTable, error) {
	row, err := s.linkable(ctx, in.DatabaseID)
	if err != nil {
		return nil, err
	}
	link, err := blankLink("name", in.Name)
	if err != nil {
		return nil, err
	}
	// A file that spelled it otherwise would not find the table again.
	if link.Name != in.Name {
		return nil, apperr.Invalid("name", "write the table's name as queries do: %s", link.Name)
	}
	err = s.editLink(ctx, row, link, api.UpdateLinkedTableInput{
		URL: new(api.Or(in.URL, "")), Headers: in.Headers, ScheduleID: in.ScheduleID, File: in.File, MaxAge: in.MaxAge, Options: in.Options,
	})
	if err != nil {
		return nil, err
	}
	if err := s.refuseTaken(ctx, row, "name", link.Name); err != nil {
		return nil, err
	}
	return db.Get(ctx, s.db, func(tx *db.Tx) (*api.LinkedTable, error) {
		row, err := s.makePrivateIf(tx.Context(ctx), row, in.Private)
		if err != nil {
			return nil, err
		}
		saved, err := newLink(tx, row, link).Save(access.System(ctx))
		if err != nil {
			return nil, takenIfConflict(err, "name", link.Name)
		}
		return showLink(ctx, row, saved), nil
	})
}

func (s *Service) makePrivateIf(ctx context.Context, row *ent.Database, wanted *bool) (*ent.Database, error) {
	if row.Private || !api.Or(wanted, false) {
		return row, nil
	}
	return s.Update(ctx, row.ID, api.UpdateDatabaseInput{Private: wanted})
}

// linkToEdit returns a link that the viewer may change, and its database.
func (s *Service) linkToEdit(ctx context.Context, id string) (*ent.Database, *ent.LinkedTable, error) {
	link, err := access.ForRead(ctx, "table", s.db.Read.LinkedTable.Get, id)
	if err != nil {
		return nil, nil, err
	}
	row, err := s.linkable(ctx, link.DatabaseID)
	return row, link, err
}

// UpdateLink edits a link, and does not read its source.
func (s *Service) UpdateLink(ctx context.Context, id string, in api.UpdateLinkedTableInput) (*api.LinkedTable, error) {
	row, link, err := s.linkToEdit(ctx, id)
	if err != nil {
		return nil, err
	}
	if err := s.editLink(ctx, row, link, in); err != nil {
		return nil, err
	}
	return db.Get(ctx, s.db, func(tx *db.Tx) (*api.LinkedTable, error) {
		row, err := s.makePrivateIf(tx.Context(ctx), row, in.Private)
		if err != nil {
			return nil, err
		}
		update := tx.LinkedTable.UpdateOneID(link.ID)
		setDefinition(update.Mutation(), link)
		if changesSource(in) || in.Options != nil {
			// A refresh that is under way reads what was set before, and loses its right to store that.
			update.SetEdited(true)
			endLease(update.Mutation())
			clearProblem(update.Mutation())
		}
		saved, err := update.Save(access.System(ctx))
		if err != nil {
			return nil, err
		}
		return showLink(ctx, row, saved), nil
	})
}

// Unlink deletes a link and, unless its rows are to stay, its table.
func (s *Service) Unlink(ctx context.Context, id string, keepRows bool) error {
	row, link, err := s.linkToEdit(ctx, id)
	if err != nil {
		return err
	}
	remove := func(tx *db.Tx, _ *ent.Database) error {
		return tx.LinkedTable.DeleteOneID(link.ID).Exec(access.System(ctx))
	}
	if keepRows {
		return s.db.Tx(ctx, func(tx *db.Tx) error { return remove(tx, row) })
	}
	drop := func(path string) error {
		err := tabular.Drop(ctx, path, link.Name)
		if apperr.Is(err, apperr.CodeNotFound) {
			return nil // its source was never read
		}
		return err
	}
	_, err = s.rewriteLatest(ctx, row, drop, remove)
	return err
}
