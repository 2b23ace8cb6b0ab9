package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/dialect/entsql"
	"entgo.io/ent/schema/field"
	"entgo.io/ent/schema/index"

	"belfry/internal/i18n"
)

// Schedule says what runs, when, and under which policy. A system schedule has no owner.
type Schedule struct{ ent.Schema }

func (Schedule) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "sch"}, Owned{}} }

func (Schedule) Fields() []ent.Field {
	return []ent.Field{
		field.String("name"),
		field.String("sort_name").Default("").Comment("The name in lower case."),
		field.String("key").Default("").Comment("Its creator's own name for it."),
		field.String("key_digest").Default("").Comment("Of the input that came with the key."),
		field.Enum("state").Values("ACTIVE", "PAUSED", "DEAD_LETTER", "ENDED").Default("ACTIVE"),
		field.Time("state_changed_at").Default(now),
		field.Enum("source").Values("SYSTEM", "USER", "AGENT").Default("USER"),
		field.String("source_id").Default("").Comment("The agent that made it, or a system schedule's fixed key."),
		field.Int("version").Default(1).Comment("Raised by each edit."),
		field.String("edited_by").Default(""),
		field.String("steered_by").Default("").Comment("Who last changed the prompt, target or notifications, if that was not the owner in person."),
		field.String("sole_token_id").Default("").Comment("The limited API token that created it, until anyone else edits it."),
		field.String("copied_from_id").Default(""),
		field.String("copied_from_owner").Default(""),
		field.Strings("tags").Optional(),

		jsonField("trigger"),
		field.String("editor_mode").Default(""),
		field.String("event_name").Default("").Comment("The trigger's event; empty for a timed trigger."),
		optionalTime("start_at"),
		optionalTime("end_at"),
		field.Int("max_runs").Default(0).Comment("Zero is no limit."),
		field.Time("activated_at").Default(now),

		optionalTime("next_tick_at"),
		optionalTime("last_tick_at"),
		optionalTime("ends_at"),
		field.Int("ticks").Default(0).Comment("Ticks that became runs, counted against max_runs."),
		field.Int("ticks_per_minute").Default(0).Comment("Zero when its ticks are more than a minute apart."),
		field.String("never_fires").GoType(i18n.Text("")).Default("").Comment("Why the stored trigger yields no tick."),

		field.Enum("target_kind").Values("MODEL", "AGENT", "FLOW", "DASHBOARD", "HANDLER", "SCRIPT", "WATCH"),
		field.String("target_id").Comment("The target's id, or the handler's name."),
		jsonField("target_config"),
		field.Bytes("target_sealed").Optional().Sensitive(),
		field.Bool("target_missing").Default(false),
		field.String("obstacle").GoType(i18n.Text("")).Default("").Comment("Why it would not run for its owner."),

		field.Enum("overlap").Values("SKIP", "QUEUE", "REPLACE", "ALLOW").Default("SKIP"),
		field.Enum("catch_up").Values("NONE", "LATEST", "ALL").Default("LATEST"),
		field.Int("max_retries").Default(2),
		duration("retry_delay"),
		duration("timeout"),
		field.Int("dead_letter_after").Default(5),
		field.Bool("auto_resume").Default(true),
		field.Int("max_tokens_per_run").Default(0),
		field.Float("max_cost_per_run").Default(0),
		field.Int("max_tokens_per_month").Default(0),
		field.Float("max_cost_per_month").Default(0),

		field.String("effort").Default("").Comment("Empty is auto."),
		field.Enum("autonomy").Values("READ_ONLY", "ASK", "FULL").Default("FULL"),
		field.Bool("completeness_check").Default(false),
		field.Bool("memory").Default(false),
		field.Enum("figure_check").Values("OFF", "MARK", "REPAIR", "HOLD").Default("MARK"),
		field.Enum("language").Values("EN", "DE", "KO").Default("EN"),
		field.Bool("skip_empty").Default(false),
		jsonField("parameters"),
		field.String("audience_database_id").Default(""),
		text("audience_query"),
		jsonField("audience_rows"),
		field.Strings("after_schedule_ids").Optional(),
		duration("after_window"),
		field.Bool("alarm").Default(false).Comment("Its watch is in alarm."),
		field.Enum("conversation_mode").Values("OWN", "PER_RUN", "EXISTING").Default("OWN"),
		field.String("conversation_id").Default("").Comment("Set for EXISTING alone."),

		field.Int("run_count").Default(0),
		field.Int("failure_count").Default(0),
		field.Int("failure_streak").Default(0),
		optionalTime("try_at"),
		field.Bool("blocked").Default(false).Comment("A dead letter that waits for its budget or its owner."),

		text("title_template"),
		text("description"),
		text("prompt"),
		text("search_text"),
	}
}

// Indexes serve the passes and the health counters. next_tick_at is the first tick not yet stored
// as a run, last_tick_at the last that was, and ends_at is set once no further tick will follow.
// try_at is when a dead letter tries its next run.
func (Schedule) Indexes() []ent.Index {
	return []ent.Index{
		index.Fields("next_tick_at").Annotations(entsql.IndexWhere("next_tick_at IS NOT NULL")),
		index.Fields("ends_at").Annotations(entsql.IndexWhere("ends_at IS NOT NULL")),
		index.Fields("owner_id", "state", "ticks_per_minute").StorageKey("schedule_frequent").Annotations(entsql.IndexWhere("ticks_per_minute > 0")),
		index.Fields("state", "id"),
		index.Fields("target_kind", "target_id", "owner_id"),
		index.Fields("event_name"),
		index.Fields("updated_at", "id"),
		index.Fields("sort_name", "id"),
		index.Fields("owner_id", "key").Unique().Annotations(entsql.IndexWhere("key <> ''")),
		index.Fields("obstacle").Annotations(entsql.IndexWhere("obstacle <> ''")),
		index.Fields("source", "source_id"),
		index.Fields("target_missing"),
		index.Fields("never_fires"),
		index.Fields("id").StorageKey("schedule_alarm").Annotations(entsql.IndexWhere("alarm")),
	}
}
