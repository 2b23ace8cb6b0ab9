package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/schema/field"
	"entgo.io/ent/schema/index"
)

// Message is one entry of a conversation. It outlives its run.
type Message struct{ ent.Schema }

func (Message) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "msg"}} }

func (Message) Fields() []ent.Field {
	return []ent.Field{
		field.String("conversation_id"),
		field.String("run_id").Default(""),
		field.Enum("role").Values("USER", "ASSISTANT", "TOOL"),
		field.Bool("final").Default(false).Comment("The run's result, or why it has none."),
		field.Bool("failed").Default(false),
		field.Bool("private").Default(false),
		field.String("private_to").Default("").Comment("As on a run."),
		jsonField("detail"),
		text("text"),
	}
}

func (Message) Edges() []ent.Edge {
	return []ent.Edge{parent("conversation", Conversation.Type, cascade)}
}

func (Message) Indexes() []ent.Index {
	return []ent.Index{index.Fields("conversation_id", "id"), index.Fields("run_id")}
}
