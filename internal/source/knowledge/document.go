package knowledge

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"
	"unicode/utf8"

	"belfry/ent"
	"belfry/ent/document"
	"belfry/ent/predicate"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/private"
	"belfry/internal/source/doctext"
	"belfry/internal/source/fulltext"
	"belfry/internal/web"
)

const (
	maxInBase     = 1000
	maxOnSchedule = 20
	// maxImage is the most that every provider takes.
	maxImage = 5 << 20
	// maxPassages is also the distance between two documents' passage ids.
	maxPassages = 1 << 16
	// storeBatch keeps a transaction short, since on SQLite a tick waits behind it.
	storeBatch   = 25
	unplacedLife = 24 * time.Hour
)

var unplaced = document.And(document.KnowledgeBaseIDIsNil(), document.ScheduleIDIsNil())

type passage struct {
	id         int64
	documentID string
	page       int
	text       string
}

func newPassageBase() int64 { return rand.Int64N(1<<36) * maxPassages }

// AddDocument reads an upload. It is placed only once all its passages are stored, so a failure changes nothing.
func (s *Service) AddDocument(ctx context.Context, in api.AddDocumentInput) (*ent.Document, error) {
	if err := mayPlace(ctx, s.db.Read, in); err != nil {
		return nil, err
	}
	select {
	case s.reading <- struct{}{}:
		defer func() { <-s.reading }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	draft, passages, err := s.read(ctx, in)
	if err != nil {
		return nil, err
	}
	row, err := db.Get(ctx, s.db, func(tx *db.Tx) (*ent.Document, error) { return like(tx, draft).Save(access.System(ctx)) })
	if err != nil {
		return nil, err
	}
	if err = s.store(ctx, row.ID, passages); err == nil {
		err = s.db.Tx(ctx, func(tx *db.Tx) error { return place(ctx, tx, row, in) })
	}
	if err != nil {
		ctx = access.System(context.WithoutCancel(ctx))
		return nil, errors.Join(err, s.db.Tx(ctx, func(tx *db.Tx) error { return tx.Document.DeleteOneID(row.ID).Exec(ctx) }))
	}
	s.askForEmbeddings()
	return row, nil
}

func like(tx *db.Tx, d *ent.Document) *ent.DocumentCreate {
	return tx.Document.Create().SetUploaderID(d.UploaderID).SetName(d.Name).SetMediaType(d.MediaType).
		SetSize(d.Size).SetFileID(d.FileID).SetPassages(d.Passages).SetCharacters(d.Characters)
}

func mayPlace(ctx context.Context, c *ent.Client, in api.AddDocumentInput) (err error) {
	switch {
	case in.KnowledgeBaseID != nil && in.ScheduleID != nil:
		err = apperr.Invalid("scheduleId", "a document goes to a knowledge base or to a schedule, not to both")
	case in.KnowledgeBaseID != nil:
		_, err = access.ForWrite(ctx, "knowledge base", c.KnowledgeBase.Get, *in.KnowledgeBaseID)
	case in.ScheduleID != nil:
		_, err = access.ForWrite(ctx, "schedule", c.Schedule.Get, *in.ScheduleID)
	}
	return err
}

func (s *Service) content(ctx context.Context, fileID string, size int) ([]byte, error) {
	content := bytes.NewBuffer(make([]byte, 0, size))
	err := s.files.Copy(ctx, content, fileID)
	return content.Bytes(), err
}

func (s *Service) read(ctx context.Context, in api.AddDocumentInput) (*ent.Document, []passage, error) {
	file, err := s.files.Mine(ctx, in.UploadID)
	if err != nil {
		return nil, nil, err
	}
	content, err := s.content(ctx, file.ID, file.Size)
	if err != nil {
		return nil, nil, err
	}
	doc, err := doctext.Read(ctx, doctext.Source{Name: file.Name, Data: content, Encoding: api.Or(in.Encoding, "")})
	switch image := doctext.IsImage(doc.MediaType); {
	case err != nil:
		return nil, nil, err
	case image && in.KnowledgeBaseID != nil:
		return nil, nil, apperr.Invalid("uploadId", "is an image, which has no text to search; attach it to a schedule instead")
	case image && file.Size > maxImage:
		return nil, nil, apperr.Limit("uploadId", "an image has at most %d MiB", maxImage>>20)
	}
	row := &ent.Document{UploaderID: access.From(ctx).ID, Name: file.Name, MediaType: doc.MediaType, Size: file.Size, FileID: file.ID}
	var passages []passage
	base := newPassageBase()
	for _, page := range doc.Pages {
		row.Characters += utf8.RuneCountInString(page.Text)
		for _, text := range fulltext.Split(db.Clean(page.Text)) {
			passages = append(passages, passage{id: base + int64(len(passages)), page: page.Number, text: text})
		}
	}
	row.Passages = len(passages)
	if row.Passages > maxPassages {
		return nil, nil, apperr.Limit("uploadId", "a document has at most %d passages", maxPassages)
	}
	return row, passages, nil
}

func (s *Service) store(ctx context.Context, documentID string, passages []passage) error {
	for batch := range slices.Chunk(passages, storeBatch) {
		var rows db.Rows
		for _, p := range batch {
			rows.Add(p.id, p.page, p.text, fulltext.Terms(p.text))
		}
		err := s.db.Tx(ctx, func(tx *db.Tx) error {
			_, err := tx.Exec(ctx, "INSERT INTO passages (id, page, text, terms, document_id) SELECT v.*, $2 FROM "+
				tx.Table("$1", "id bigint", "page bigint", "text text", "terms text")+" v", rows, documentID)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// place puts a document where the input says, in place of one of the same name.
func place(ctx context.Context, tx *db.Tx, row *ent.Document, in api.AddDocumentInput) error {
	var beside predicate.Document
	limit := maxOnSchedule
	switch {
	case in.KnowledgeBaseID != nil:
		beside = document.KnowledgeBaseID(*in.KnowledgeBaseID)
		limit = maxInBase
	case in.ScheduleID != nil:
		if err := steer(ctx, tx, *in.ScheduleID); err != nil {
			return err
		}
		beside = document.ScheduleID(*in.ScheduleID)
	default:
		beside = document.And(unplaced, document.UploaderID(row.UploaderID), document.IDNEQ(row.ID))
		limit = 10 * maxOnSchedule
	}
	ctx = access.System(ctx)
	if in.KnowledgeBaseID != nil || in.ScheduleID != nil {
		if _, err := tx.Document.Delete().Where(beside, document.Name(row.Name)).Exec(ctx); err != nil {
			return err
		}
	}
	if n, err := tx.Document.Query().Where(beside).Count(ctx); err != nil {
		return err
	} else if n >= limit {
		return apperr.Limit("", "there is room for %d documents here", limit)
	}
	return tx.Document.UpdateOneID(row.ID).SetNillableKnowledgeBaseID(in.KnowledgeBaseID).SetNillableScheduleID(in.ScheduleID).Exec(ctx)
}

// steer treats a schedule's documents as part of what its runs are told.
func steer(ctx context.Context, tx *db.Tx, scheduleID string) error {
	row, err := access.ForWrite(ctx, "schedule", tx.Schedule.Get, scheduleID)
	if err != nil {
		return err
	}
	return private.Steer(ctx, tx, row, &private.Change{Field: "documents", After: new("changed")})
}

// DeleteDocument removes a document. Its file goes with the next sweep.
func (s *Service) DeleteDocument(ctx context.Context, id string) error {
	return s.db.Tx(ctx, func(tx *db.Tx) error {
		if _, err := access.ForWrite(ctx, "document", tx.Document.Get, id); err != nil {
			return err
		}
		return tx.Document.DeleteOneID(id).Exec(ctx)
	})
}

// Documents returns, by name, the documents of knowledge bases or of schedules.
func (s *Service) Documents(ctx context.Context, placeIDs []string) ([]*ent.Document, error) {
	return s.db.Read.Document.Query().Where(document.Or(document.KnowledgeBaseIDIn(placeIDs...), document.ScheduleIDIn(placeIDs...))).
		Order(db.ByName).All(ctx)
}

// ServeDocument sends the file of the document in the path.
func (s *Service) ServeDocument(w http.ResponseWriter, r *http.Request) {
	row, err := access.ForRead(r.Context(), "document", s.db.Read.Document.Get, r.PathValue("id"))
	if err != nil {
		web.Error(w, err)
		return
	}
	web.File(w, row.Name, row.MediaType, nil)
	_ = s.files.Copy(r.Context(), w, row.FileID) // the answer has begun
}

// Sweep deletes the documents that no schedule came for, and counts them.
func (s *Service) Sweep(ctx context.Context) (int, error) {
	return db.Get(ctx, s.db, func(tx *db.Tx) (int, error) {
		return tx.Document.Delete().Where(unplaced, document.CreatedAtLT(time.Now().Add(-unplacedLife))).Exec(access.System(ctx))
	})
}
