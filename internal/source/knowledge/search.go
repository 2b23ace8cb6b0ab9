package knowledge

import (
	"context"
	"fmt"
	"log/slog"
	"strings"

	"belfry/ent"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/source/fulltext"
)

const (
	maxQuery = 2000
	// found is how many passages a search returns.
	found = 6
	// candidates is how many it scores.
	candidates = 200
	// maxMatches is how many it counts for one word.
	maxMatches = 20_000
)

// shelf is the documents that one search covers, and the knowledge bases among their places.
type shelf struct {
	bases     []*ent.KnowledgeBase
	documents []*ent.Document
}

// Search returns the passages of a knowledge base that an agent would find.
func (s *Service) Search(ctx context.Context, id, query string) ([]*api.KnowledgePassage, error) {
	if err := apperr.Text("query", query, maxQuery); err != nil {
		return nil, err
	}
	base, err := access.ForRead(ctx, "knowledge base", s.db.Read.KnowledgeBase.Get, id)
	if err != nil {
		return nil, err
	}
	documents, err := s.Documents(ctx, []string{id})
	if err != nil {
		return nil, err
	}
	return s.search(ctx, shelf{bases: []*ent.KnowledgeBase{base}, documents: documents}, query)
}

func (s *Service) search(ctx context.Context, on shelf, query string) ([]*api.KnowledgePassage, error) {
	byWords, err := s.byWords(ctx, on.documents, fulltext.Keys(query))
	if err != nil {
		return nil, err
	}
	rankings := [][]int64{byWords}
	for _, base := range on.bases {
		if base.EmbeddingModelID == "" || strings.TrimSpace(query) == "" {
			continue
		}
		byMeaning, err := s.byMeaning(ctx, base, query)
		if err != nil {
			slog.WarnContext(ctx, "a search went by words alone", "knowledgeBase", base.ID, "error", err)
		}
		rankings = append(rankings, byMeaning)
	}
	best, err := s.passages(ctx, "text", fulltext.Fuse(found, rankings...))
	return cite(on.documents, best), err
}

// passages reads one column of passages, in the order of their ids.
func (s *Service) passages(ctx context.Context, column string, ids []int64) ([]passage, error) {
	var rows db.Rows
	for place, id := range ids {
		rows.Add(id, place)
	}
	return db.Collect(ctx, s.db.Conn, passageFields, "SELECT p.id, p.document_id, p.page, p."+column+" FROM "+
		s.db.Table("$1", "id bigint", "place bigint")+" v JOIN passages p ON p.id = v.id ORDER BY v.place", rows)
}

func passageFields(p *passage) []any { return []any{&p.id, &p.documentID, &p.page, &p.text} }

func cite(documents []*ent.Document, passages []passage) []*api.KnowledgePassage {
	names := make(map[string]string, len(documents))
	for _, d := range documents {
		names[d.ID] = d.Name
	}
	cited := make([]*api.KnowledgePassage, len(passages))
	for i, p := range passages {
		cited[i] = (&api.KnowledgePassage{DocumentID: p.documentID, Source: names[p.documentID], Text: p.text})
		if p.page > 0 {
			cited[i].Source += fmt.Sprintf(", page %d", p.page)
		}
	}
	return cited
}

// byWords asks the index which passages have each key, and scores those with the rarest.
func (s *Service) byWords(ctx context.Context, documents []*ent.Document, keys []fulltext.Key) ([]int64, error) {
	ids := make([]string, len(documents))
	all := 0
	for i, d := range documents {
		ids[i] = d.ID
		all += d.Passages
	}
	rarity := make([]float64, len(keys))
	rough := map[int64]float64{}
	for i, key := range keys {
		condition, wanted := s.match(key)
		matches, err := db.Collect(ctx, s.db.Conn, func(id *int64) []any { return []any{id} },
			"SELECT id FROM passages WHERE "+condition+" AND "+s.db.In("document_id", "$2")+" LIMIT $3", wanted, s.db.List(ids), maxMatches)
		if err != nil {
			return nil, err
		}
		rarity[i] = key.Rarity(len(matches), all)
		for _, id := range matches {
			rough[id] += rarity[i]
		}
	}
	weighed, err := s.passages(ctx, "terms", fulltext.Best(rough, candidates))
	scores := make(map[int64]float64, len(weighed))
	for _, p := range weighed {
		scores[p.id] = fulltext.Score(keys, rarity, p.text)
	}
	return fulltext.Best(scores, 4*found), err
}

// searchSyntax is how one database writes a full-text search.
type searchSyntax struct {
	// condition takes the search as $1.
	condition string
	// quote encloses a term, prefix follows one that may be the start of a word, and or joins them.
	quote, prefix, or string
}

var (
	sqliteSearch = searchSyntax{
		condition: "id IN (SELECT rowid FROM passage_index WHERE passage_index MATCH $1)", quote: `"`, prefix: "*", or: " OR ",
	}
	postgresSearch = searchSyntax{
		condition: "array_to_tsvector(string_to_array(terms, ' ')) @@ $1::text::tsquery", quote: "'", prefix: ":*", or: " | ",
	}
)

// match returns the condition that a passage has the key, and its parameter $1.
func (s *Service) match(key fulltext.Key) (condition, wanted string) {
	syntax := sqliteSearch
	if s.db.Postgres() {
		syntax = postgresSearch
	}
	terms := make([]string, len(key.Terms))
	for i, term := range key.Terms {
		terms[i] = syntax.quote + term.Text + syntax.quote
		if term.Prefix {
			terms[i] += syntax.prefix
		}
	}
	return syntax.condition, strings.Join(terms, syntax.or)
}
