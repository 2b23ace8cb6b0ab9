package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/schema/field"
	"entgo.io/ent/schema/index"
)

// InboundHook lets whoever holds its secret start a schedule by HTTP.
type InboundHook struct{ ent.Schema }

func (InboundHook) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "hok"}} }

func (InboundHook) Fields() []ent.Field {
	return []ent.Field{
		field.String("schedule_id"),
		field.String("made_by").Default("").Comment("It works while this user may edit the schedule; empty for the owner."),
		field.Bytes("secret_hash").Sensitive(),
		optionalTime("last_used_at"),
	}
}

func (InboundHook) Edges() []ent.Edge { return []ent.Edge{parent("schedule", Schedule.Type, cascade)} }

func (InboundHook) Indexes() []ent.Index { return []ent.Index{index.Fields("schedule_id").Unique()} }

// EventReceipt remembers which runs an event with a key started, so that a repeat starts none.
type EventReceipt struct{ ent.Schema }

func (EventReceipt) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "evr"}} }

func (EventReceipt) Fields() []ent.Field {
	return []ent.Field{
		field.String("digest").Unique().Comment("Of the publisher, the event's name and its key."),
		field.Strings("run_ids").Optional(),
		field.Strings("owed").Optional().Comment("The schedules that waited for the event, and did not take it."),
	}
}

func (EventReceipt) Indexes() []ent.Index { return []ent.Index{index.Fields("created_at")} }
