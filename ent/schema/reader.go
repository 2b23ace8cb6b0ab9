package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/schema/field"
	"entgo.io/ent/schema/index"
)

// ReaderPage is what a message held whose words came from the owner's templates. Its link shows this, and no more of the run.
type ReaderPage struct{ ent.Schema }

func (ReaderPage) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "rpg"}} }

func (ReaderPage) Fields() []ent.Field {
	return []ent.Field{
		field.String("run_id"),
		field.String("digest").Comment("Of its content, so that equal messages share a page."),
		field.String("title"),
		field.String("subtitle"),
		field.Bytes("blocks"),
	}
}

func (ReaderPage) Edges() []ent.Edge { return []ent.Edge{parent("run", Run.Type, cascade)} }

func (ReaderPage) Indexes() []ent.Index {
	return []ent.Index{index.Fields("run_id", "digest").Unique()}
}

// Question is what a user asked about a run's report, with its answer. Nobody else sees it.
type Question struct{ ent.Schema }

func (Question) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "qst"}} }

func (Question) Fields() []ent.Field {
	return []ent.Field{
		field.String("run_id"),
		field.String("user_id"),
		text("text"),
		text("answer"),
		jsonField("figures"),
		field.Float("cost"),
	}
}

func (Question) Edges() []ent.Edge {
	return []ent.Edge{parent("run", Run.Type, cascade), parent("user", User.Type, cascade)}
}

func (Question) Indexes() []ent.Index {
	return []ent.Index{index.Fields("run_id", "user_id"), index.Fields("user_id")}
}
