package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/schema/field"
	"entgo.io/ent/schema/index"
)

// Provider is a service that runs models. Admins register it.
type Provider struct{ ent.Schema }

func (Provider) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "prv"}} }

func (Provider) Fields() []ent.Field {
	return []ent.Field{
		field.String("name"),
		field.Enum("kind").Values("OPENAI", "OPENAI_COMPATIBLE", "ANTHROPIC").Immutable(),
		field.String("base_url").Default(""),
		field.Bytes("api_key_sealed").Optional().Sensitive(),
		field.Int("max_concurrent_calls").Default(0).Comment("Zero is no limit."),
	}
}

// Model is one of a provider's models, with what Belfry needs to know to call it.
type Model struct{ ent.Schema }

func (Model) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "mdl"}, Owned{}} }

func (Model) Fields() []ent.Field {
	return []ent.Field{
		field.String("provider_id"),
		field.String("name"),
		field.Enum("kind").Values("CHAT", "EMBEDDING").Default("CHAT").Immutable(),
		field.Bool("everyone").Default(false).Comment("Every user may use it, without a grant."),
		field.Bool("images").Default(false),
		field.Strings("efforts").Optional(),
		field.String("default_effort").Default(""),
		field.Int("max_output_tokens").Default(0),
		field.Float("input_price").Default(0).Comment("For a million tokens."),
		field.Float("output_price").Default(0).Comment("For a million tokens."),
		field.Bool("input_priced").Default(true).Comment("False while the price is unknown."),
		field.Bool("output_priced").Default(true),
		field.String("fallback_model_id").Default(""),
	}
}

func (Model) Edges() []ent.Edge { return []ent.Edge{parent("provider", Provider.Type, cascade)} }

func (Model) Indexes() []ent.Index { return []ent.Index{index.Fields("provider_id")} }
