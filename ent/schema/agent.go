package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/schema/field"
	"entgo.io/ent/schema/index"
)

// Agent is a model with instructions, sources and tools.
type Agent struct{ ent.Schema }

func (Agent) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "agt"}, Owned{}} }

func (Agent) Fields() []ent.Field {
	return []ent.Field{
		field.String("name"),
		field.Bool("enabled").Default(true),
		field.String("model_id"),
		field.String("effort").Default("").Comment("Empty is the model's default."),
		field.Int("max_steps"),
		duration("approval_timeout"),
		field.Strings("database_ids").Optional(),
		field.Strings("knowledge_base_ids").Optional(),
		field.Strings("mcp_server_ids").Optional(),
		jsonField("mcp_tools"),
		field.Bool("web_fetch").Default(false),
		field.Bool("charts").Default(false),
		field.Bool("schedule_create").Default(false),
		jsonField("output_schema"),
		text("description"),
		text("instructions"),
	}
}

func (Agent) Indexes() []ent.Index { return []ent.Index{index.Fields("model_id")} }
