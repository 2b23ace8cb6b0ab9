package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/dialect/entsql"
	"entgo.io/ent/schema/edge"
	"entgo.io/ent/schema/field"
	"entgo.io/ent/schema/index"
)

// KnowledgeBase is a set of documents that agents search.
type KnowledgeBase struct{ ent.Schema }

func (KnowledgeBase) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "knb"}, Owned{}} }

func (KnowledgeBase) Fields() []ent.Field {
	return []ent.Field{
		field.String("name"),
		text("description"),
		field.Bool("private").Default(false),
		field.String("embedding_model_id").Default(""),
		sentence("embedding_problem"),
	}
}

// Document is a file in a knowledge base, or attached to a schedule. Until its
// schedule is saved it has neither parent, and only its uploader sees it.
type Document struct{ ent.Schema }

func (Document) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "doc"}} }

func (Document) Fields() []ent.Field {
	return []ent.Field{
		field.String("knowledge_base_id").Optional(),
		field.String("schedule_id").Optional(),
		field.String("uploader_id"),
		field.String("name"),
		field.String("media_type"),
		field.Int("size"),
		field.String("file_id"),
		field.Int("passages").Default(0),
		field.Int("characters").Default(0),
	}
}

func (Document) Edges() []ent.Edge {
	return []ent.Edge{
		edge.To("knowledge_base", KnowledgeBase.Type).Field("knowledge_base_id").Unique().Annotations(entsql.OnDelete(cascade)),
		edge.To("schedule", Schedule.Type).Field("schedule_id").Unique().Annotations(entsql.OnDelete(cascade)),
	}
}

func (Document) Indexes() []ent.Index {
	return []ent.Index{index.Fields("knowledge_base_id"), index.Fields("schedule_id"), index.Fields("file_id")}
}
