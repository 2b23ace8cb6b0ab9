package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/dialect/entsql"
	"entgo.io/ent/schema/field"
	"entgo.io/ent/schema/index"

	"belfry/ent/viewer"
)

// Run is one tick of a schedule, or one start by hand or by an event. dated_at is set on a run that follows
// another, to the tick that began the chain.
type Run struct{ ent.Schema }

func (Run) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "run"}} }

func (Run) Fields() []ent.Field {
	return []ent.Field{
		field.String("schedule_id"),
		field.Time("scheduled_at"),
		field.String("slot").Default("").Comment("Empty for a tick, so that a tick has one run; otherwise the run's id."),
		field.Enum("status").Values("PENDING", "RUNNING", "WAITING", "COMPLETED", "FAILED", "MISSED", "SKIPPED", "CANCELLED").Default("PENDING"),
		field.Enum("origin").Values("TICK", "CATCH_UP", "MANUAL", "BACKFILL", "EVENT", "RESTART", "FOLLOW_UP", "TEST", "PART").Default("TICK"),
		field.Enum("triggered_by").Values("SYSTEM", "USER", "AGENT", "EVENT").Default("SYSTEM"),
		field.String("actor_id").Default(""),
		field.String("actor_name").Default("").Comment("The user, agent or event that started it."),
		field.Int("schedule_version").Default(0),
		optionalTime("dated_at"),
		field.String("parent_id").Default("").Comment("The run whose audience has this one's row."),
		text("part_name"),
		jsonField("parameters"),
		field.Int("figure_count").Default(0),
		field.Int("figures_traced").Default(0),
		jsonField("figures"),
		field.String("restart_of").Default(""),
		field.String("restarted_as").Default(""),

		optionalTime("due_at"),
		optionalTime("started_at"),
		optionalTime("finished_at"),
		field.Int("attempts").Default(0),
		field.Int("retries").Default(0),
		field.Int("epoch").Default(0).Comment("Raised by each claim; every write of an attempt must name it."),
		optionalTime("lease_until"),
		field.Int64("job_id").Default(0),
		field.Bool("resuming").Default(false).Comment("The next claim continues the last attempt."),
		field.Bool("woken").Default(false).Comment("Wake came while the attempt still held its lease."),
		field.Bool("held_up").Default(false).Comment("A tick that starts late because of a backfill or a catch-up."),

		field.String("reason_code").Default(""),
		sentence("reason_message"),
		field.Int("missed_count").Default(0),
		optionalTime("missed_until"),
		jsonField("failed_attempts"),

		field.Int("input_tokens").Default(0),
		field.Int("output_tokens").Default(0),
		field.Float("cost").Default(0),
		field.String("conversation_id").Default(""),
		field.Bool("private").Default(false),
		field.String("private_to").Default("").Comment("The owner from whom its schedule was transferred, if it is private."),
		jsonField("meta"),
		field.Bool("alarm").Default(false).Comment("It raised a watch's alarm, or reminded of it."),
		field.Strings("event_chain").Optional().Comment("The schedules whose runs led to this one."),

		field.Int("event_size").Default(0),
		jsonField("event"),
		text("prompt"),
		jsonField("data"),
		field.Text("result").Optional().Nillable(),
	}
}

func (Run) Interceptors() []ent.Interceptor { return []ent.Interceptor{viewer.Redaction()} }

func (Run) Edges() []ent.Edge { return []ent.Edge{parent("schedule", Schedule.Type, cascade)} }

// Indexes: a run is live until finished_at is set, and can be claimed from due_at on.
func (Run) Indexes() []ent.Index {
	return []ent.Index{
		index.Fields("schedule_id", "scheduled_at", "slot").Unique().StorageKey("run_tick"),
		index.Fields("schedule_id", "scheduled_at", "id").StorageKey("run_unstarted").Annotations(entsql.IndexWhere("finished_at IS NULL AND attempts = 0")),
		index.Fields("schedule_id", "scheduled_at", "id", "origin").StorageKey("run_queued").
			Annotations(entsql.IndexWhere("reason_code = 'queued' AND attempts = 0 AND origin <> 'BACKFILL' AND origin <> 'CATCH_UP'")),
		index.Fields("schedule_id", "event_size").StorageKey("run_event").Annotations(entsql.IndexWhere("origin = 'EVENT' AND finished_at IS NULL AND attempts = 0")),
		index.Fields("schedule_id").StorageKey("run_going").Annotations(entsql.IndexWhere("finished_at IS NULL AND attempts > 0")),
		index.Fields("schedule_id", "scheduled_at").StorageKey("run_alarm").Annotations(entsql.IndexWhere("alarm")),
		index.Fields("scheduled_at", "id"),
		index.Fields("status", "scheduled_at"),
		index.Fields("finished_at", "schedule_id").StorageKey("run_failed").Annotations(entsql.IndexWhere("status = 'FAILED'")),
	}
}
