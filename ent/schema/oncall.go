package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/schema/field"
	"entgo.io/ent/schema/index"
)

// AlertRoute sends alerts to a channel.
type AlertRoute struct{ ent.Schema }

func (AlertRoute) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "art"}, Owned{}} }

func (AlertRoute) Fields() []ent.Field {
	return []ent.Field{
		field.String("name"),
		field.String("channel_id"),
		field.Strings("kinds").Optional().Comment("None is all."),
		field.String("tag").Default(""),
		field.String("language").Default("EN").Comment("That of its messages, named as a schedule's is."),
	}
}

func (AlertRoute) Edges() []ent.Edge { return []ent.Edge{parent("channel", Channel.Type, cascade)} }

func (AlertRoute) Indexes() []ent.Index { return []ent.Index{index.Fields("channel_id")} }

// MaintenanceWindow is a time in which ticks do not run and alerts are silent.
type MaintenanceWindow struct{ ent.Schema }

func (MaintenanceWindow) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "mnt"}} }

func (MaintenanceWindow) Fields() []ent.Field {
	return []ent.Field{
		field.String("name"),
		field.String("tag").Default(""),
		optionalTime("start_at"),
		field.String("cron").Default("").Comment("The starts of one that recurs."),
		field.String("time_zone").Default("UTC"),
		duration("duration"),
		field.Bool("hold").Default(false),
		field.Time("ended_at").Optional().Nillable().Comment("When it was last ended early. What began before that is over."),
		field.Time("settled_at").Optional().Nillable().Comment("What was still broken at its ends up to this time has been told."),
	}
}

// Incident is what Belfry has opened at a channel that pages, and has yet to resolve there.
type Incident struct{ ent.Schema }

func (Incident) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "inc"}} }

func (Incident) Fields() []ent.Field {
	return []ent.Field{
		field.String("channel_id"),
		field.Text("key").Comment("What the service knows it by."),
		field.String("trouble").Comment("The id of the schedule that is broken, or else the key of its alert."),
	}
}

func (Incident) Edges() []ent.Edge { return []ent.Edge{parent("channel", Channel.Type, cascade)} }

func (Incident) Indexes() []ent.Index {
	return []ent.Index{index.Fields("channel_id", "key").Unique(), index.Fields("trouble")}
}

// WatchState is what a watch remembers between its checks, and the latest pings of a heartbeat.
type WatchState struct{ ent.Schema }

func (WatchState) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "wst"}} }

func (WatchState) Fields() []ent.Field {
	return []ent.Field{
		field.String("schedule_id"),
		jsonField("state"),
		// The columns below are read once, to convert the state that release 0.2 stored.
		optionalTime("pinged_at"),
		optionalTime("started_at"),
		optionalTime("failed_at"),
		field.Int("exit_code").Default(0),
	}
}

func (WatchState) Indexes() []ent.Index { return []ent.Index{index.Fields("schedule_id").Unique()} }

func (WatchState) Edges() []ent.Edge { return []ent.Edge{parent("schedule", Schedule.Type, cascade)} }
