package knowledge

import (
	"context"
	"errors"
	"time"

	"belfry/ent"
	"belfry/ent/knowledgebase"
	"belfry/internal/access"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/source/fulltext"
)

const (
	embedBatch = 32
	// embedAgain is the wait after a knowledge base could not be embedded.
	embedAgain = 5 * time.Minute
	// embedQueryLimit is how long a search waits for its query's embedding, before it goes by words alone.
	embedQueryLimit = 10 * time.Second
	embedBatchLimit = 3 * time.Minute
	ofBase          = " FROM passages WHERE document_id IN (SELECT id FROM documents WHERE knowledge_base_id = $1)"
)

// EmbedSoon fires when there may be new passages for Embed.
func (s *Service) EmbedSoon() <-chan struct{} { return s.embedSoon }

func (s *Service) askForEmbeddings() {
	select {
	case s.embedSoon <- struct{}{}:
	default:
	}
}

// Embed gives passages the embeddings of their knowledge base's model, at its owner's cost, and counts them.
func (s *Service) Embed(ctx context.Context) (total int, err error) {
	ctx = access.System(ctx)
	bases, err := s.db.Read.KnowledgeBase.Query().Where(knowledgebase.EmbeddingModelIDNEQ(""),
		knowledgebase.Or(knowledgebase.EmbeddingProblem(""), knowledgebase.UpdatedAtLT(time.Now().Add(-embedAgain)))).All(ctx)
	for _, base := range bases {
		count, failed := s.embedBase(ctx, base)
		total += count
		var problem i18n.Text
		if refusal := apperr.As(failed); refusal != nil {
			problem = refusal.Message
			failed = nil
		}
		if failed == nil && (problem != "" || base.EmbeddingProblem != "") {
			failed = s.db.Tx(ctx, func(tx *db.Tx) error {
				return tx.KnowledgeBase.Update().Where(knowledgebase.ID(base.ID)).SetEmbeddingProblem(problem).Exec(ctx)
			})
		}
		err = errors.Join(err, failed)
	}
	return total, err
}

func (s *Service) embedBase(ctx context.Context, base *ent.KnowledgeBase) (total int, err error) {
	for {
		batch, err := db.Collect(ctx, s.db.Conn, passageFields,
			"SELECT id, document_id, page, text"+ofBase+" AND embedded_with <> $2 LIMIT $3", base.ID, base.EmbeddingModelID, embedBatch)
		if err != nil || len(batch) == 0 {
			return total, err
		}
		owners, err := access.Viewers(ctx, s.db.Read, base.OwnerID)
		if err != nil {
			return total, err
		} else if owners[base.OwnerID] == nil {
			return total, apperr.Conflict("its owner is disabled")
		}
		texts := make([]string, len(batch))
		for i, p := range batch {
			texts[i] = p.text
		}
		patient, cancel := context.WithTimeout(ctx, embedBatchLimit)
		vectors, err := s.models.Embed(access.As(patient, owners[base.OwnerID]), base.EmbeddingModelID, texts)
		cancel()
		if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
			err = apperr.Conflict("the embedding model did not answer within %s", embedBatchLimit)
		}
		if err != nil {
			return total, err
		}
		if err := s.db.Tx(ctx, func(tx *db.Tx) error { return storeVectors(ctx, tx, base.EmbeddingModelID, batch, vectors) }); err != nil {
			return total, err
		}
		total += len(batch)
	}
}

func storeVectors(ctx context.Context, tx *db.Tx, modelID string, batch []passage, vectors [][]float32) error {
	for i, p := range batch {
		if _, err := tx.Exec(ctx, "UPDATE passages SET embedded_with = $2, embedding = $3 WHERE id = $1", p.id, modelID, fulltext.Pack(vectors[i])); err != nil {
			return err
		}
	}
	return nil
}

// byMeaning ranks a knowledge base's passages by their nearness to the query. The right to the base includes its model.
func (s *Service) byMeaning(ctx context.Context, base *ent.KnowledgeBase, query string) ([]int64, error) {
	patient, cancel := context.WithTimeout(ctx, embedQueryLimit)
	defer cancel()
	vectors, err := s.models.Embed(access.System(patient), base.EmbeddingModelID, []string{query})
	if err != nil {
		return nil, err
	}
	rows, err := s.db.Query(ctx, "SELECT id, embedding"+ofBase+" AND embedded_with = $2", base.ID, base.EmbeddingModelID)
	if err != nil {
		return nil, err
	}
	wanted := fulltext.Pack(vectors[0])
	scores := map[int64]float64{}
	for err == nil && rows.Next() {
		var id int64
		var embedding []byte
		err = rows.Scan(&id, &embedding)
		scores[id] = fulltext.Similarity(wanted, embedding)
	}
	return fulltext.Best(scores, 4*found), errors.Join(err, rows.Err(), rows.Close())
}
