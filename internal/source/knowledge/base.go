// Package knowledge keeps documents, in knowledge bases and on schedules, and finds passages in them.
package knowledge

import (
	"context"

	"belfry/ent"
	"belfry/ent/knowledgebase"
	"belfry/ent/model"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/llm/inference"
	"belfry/internal/llm/provider"
	"belfry/internal/private"
	"belfry/internal/source/upload"
	"belfry/internal/target"
)

const maxDescription = 10_000

// Service manages and searches documents.
type Service struct {
	// kinds tells which schedules use a source that becomes private.
	kinds target.Kinds

	db     *db.DB
	files  upload.Store
	models *inference.Service
	// reading bounds the files that this instance holds in memory at once.
	reading   chan struct{}
	embedSoon chan struct{}
}

// New returns the service.
func New(d *db.DB, models *inference.Service, kinds target.Kinds) *Service {
	return &Service{kinds: kinds, db: d, files: upload.Store{DB: d}, models: models, reading: make(chan struct{}, 2), embedSoon: make(chan struct{}, 1)}
}

// List returns the knowledge bases that the viewer may read, by name.
func (s *Service) List(ctx context.Context, search string) ([]*ent.KnowledgeBase, error) {
	return s.db.Read.KnowledgeBase.Query().Where(knowledgebase.NameContainsFold(db.Clean(search))).
		Order(db.ByName, knowledgebase.ByID()).Limit(api.MaxPage).All(ctx)
}

// Create makes an empty knowledge base for the viewer.
func (s *Service) Create(ctx context.Context, in api.CreateKnowledgeBaseInput) (*ent.KnowledgeBase, error) {
	viewer, err := access.Creator(ctx, ent.TypeKnowledgeBase)
	if err != nil {
		return nil, err
	}
	return db.Get(ctx, s.db, func(tx *db.Tx) (*ent.KnowledgeBase, error) {
		create := tx.KnowledgeBase.Create().SetOwnerID(viewer.ID)
		edit := api.UpdateKnowledgeBaseInput{Name: &in.Name, Description: in.Description, Private: in.Private, EmbeddingModelID: in.EmbeddingModelID}
		if err := apply(ctx, tx, create.Mutation(), &ent.KnowledgeBase{OwnerID: viewer.ID}, edit); err != nil {
			return nil, err
		}
		return create.Save(ctx)
	})
}

// Update edits a knowledge base.
func (s *Service) Update(ctx context.Context, id string, in api.UpdateKnowledgeBaseInput) (*ent.KnowledgeBase, error) {
	return db.Get(ctx, s.db, func(tx *db.Tx) (*ent.KnowledgeBase, error) {
		old, err := access.ForWrite(ctx, "knowledge base", tx.KnowledgeBase.Get, id)
		if err != nil {
			return nil, err
		}
		update := tx.KnowledgeBase.UpdateOne(old).SetEmbeddingProblem("")
		if err := apply(ctx, tx, update.Mutation(), old, in); err != nil {
			return nil, err
		}
		tx.AfterCommit(s.askForEmbeddings)
		saved, err := update.Save(ctx)
		if err == nil && saved.Private && !old.Private {
			err = private.Hide(ctx, tx, s.kinds, id)
		}
		return saved, err
	})
}

func apply(ctx context.Context, tx *db.Tx, m *ent.KnowledgeBaseMutation, old *ent.KnowledgeBase, in api.UpdateKnowledgeBaseInput) error {
	name, err := apperr.Name("name", api.Or(in.Name, old.Name))
	description := api.Or(in.Description, old.Description)
	private := api.Or(in.Private, old.Private)
	modelID := api.Or(in.EmbeddingModelID, old.EmbeddingModelID)
	if (private != old.Private || modelID != old.EmbeddingModelID) && !access.Manages(ctx, old.OwnerID) {
		return apperr.Forbidden("only the owner or an admin may change a knowledge base's embedding model or whether it is private")
	}
	if err != nil {
		return err
	}
	if modelID != "" && modelID != old.EmbeddingModelID {
		if err := provider.CheckModel(ctx, tx.Client, "embeddingModelId", modelID, model.KindEMBEDDING); err != nil {
			return err
		}
	}
	m.SetName(name)
	m.SetDescription(description)
	m.SetPrivate(private)
	m.SetEmbeddingModelID(modelID)
	return apperr.Text("description", description, maxDescription)
}

// Delete removes a knowledge base with its documents.
func (s *Service) Delete(ctx context.Context, id string) error {
	return s.db.Tx(ctx, func(tx *db.Tx) error {
		if _, err := access.ForWrite(ctx, "knowledge base", tx.KnowledgeBase.Get, id); err != nil {
			return err
		}
		return tx.KnowledgeBase.DeleteOneID(id).Exec(ctx)
	})
}

// Editable narrows ids to the knowledge bases that the viewer may change.
func (s *Service) Editable(ctx context.Context, ids []string) ([]string, error) {
	return s.db.Read.KnowledgeBase.Query().Where(db.IDIn(ids)).IDs(access.Writable(ctx))
}
