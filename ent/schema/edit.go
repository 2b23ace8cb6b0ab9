package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/schema/field"
	"entgo.io/ent/schema/index"
)

// Edit is a change that someone who is no admin made to something that runs execute.
type Edit struct{ ent.Schema }

func (Edit) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "edt"}} }

func (Edit) Fields() []ent.Field {
	return []ent.Field{
		field.String("resource_id"),
		field.Int("version").Default(0).Comment("The script version that it made; zero when it holds for all."),
		field.String("author_id"),
		field.String("token_name").Default("").Comment("The limited API token that its author used. Such an edit waits for the author's own approval too."),
		jsonField("changes"),
	}
}

func (Edit) Indexes() []ent.Index { return []ent.Index{index.Fields("resource_id", "id")} }

// Consent says that a user has approved an edit.
type Consent struct{ ent.Schema }

func (Consent) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "cns"}} }

func (Consent) Fields() []ent.Field {
	return []ent.Field{field.String("edit_id"), field.String("user_id")}
}

func (Consent) Edges() []ent.Edge { return []ent.Edge{parent("edit", Edit.Type, cascade)} }

func (Consent) Indexes() []ent.Index { return []ent.Index{index.Fields("edit_id", "user_id").Unique()} }

// SourceUse remembers that a schedule's runs have read a source, for the day that it is marked private.
type SourceUse struct{ ent.Schema }

func (SourceUse) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "sus"}} }

func (SourceUse) Fields() []ent.Field {
	return []ent.Field{field.String("schedule_id"), field.String("source_id")}
}

func (SourceUse) Edges() []ent.Edge { return []ent.Edge{parent("schedule", Schedule.Type, cascade)} }

func (SourceUse) Indexes() []ent.Index {
	return []ent.Index{index.Fields("schedule_id", "source_id").Unique(), index.Fields("source_id")}
}
