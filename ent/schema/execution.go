package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/schema/field"
	"entgo.io/ent/schema/index"
)

// Execution is one request to start a script, from the queue to its outcome. It outlives a deleted
// run until its device has stopped the script. Names are copied, so that history stays readable.
type Execution struct{ ent.Schema }

func (Execution) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "exe"}} }

func (Execution) Fields() []ent.Field {
	return []ent.Field{
		field.String("run_id").Optional().Nillable(),
		field.String("step").Default("").Comment("The flow's step; empty when the script is the run's target."),
		field.Int("attempt"),
		field.Enum("status").Values("QUEUED", "ASSIGNED", "RUNNING", "COMPLETED", "FAILED", "CANCELLED").Default("QUEUED"),
		field.String("owner_id").Comment("Whose rights it runs with."),
		field.String("script_id"),
		field.String("script_name"),
		field.Int("script_version"),
		field.Bool("safe_to_repeat").Default(false),
		field.Int("priority").Default(0),
		field.Time("queued_until"),
		duration("timeout"),
		field.Text("route").Comment("Where it may run, as JSON; equal routes have equal text."),
		field.String("scheduler_user_name").Default(""),
		field.Enum("routed_by").Values("POOL", "SCHEDULER_USER", "TEAM", "PROCESS", "GLOBAL", "DEFAULT_DEVICE"),

		field.String("device_id").Default(""),
		field.String("device_name").Default(""),
		field.String("session").Default("").Comment("The runner process that it was started on."),
		field.String("run_as_user_id").Default(""),
		field.String("run_as_user_name").Default(""),
		field.String("account").Default(""),
		optionalTime("started_at"),
		optionalTime("finished_at"),
		field.Bool("stopping").Default(false),
		field.Bool("lost").Default(false).Comment("It was given up; stays set when the runner reports after all."),
		field.Bool("superseded").Default(false).Comment("The next attempt may start the script again."),

		field.Int("exit_code").Optional().Nillable(),
		field.String("reason_code").Default(""),
		sentence("reason_message"),
		field.Bool("stdout_cut").Default(false),
		field.Bool("stdout_masked").Default(false),
		field.Strings("notes").Optional(),
		field.Int("log_pieces").Default(0),
		field.Int("log_bytes").Default(0),
		jsonField("request"),
	}
}

func (Execution) Edges() []ent.Edge { return []ent.Edge{parent("run", Run.Type, setNull)} }

func (Execution) Indexes() []ent.Index {
	return []ent.Index{
		index.Fields("run_id", "step", "attempt").Unique(),
		index.Fields("status", "priority", "id"),
		index.Fields("device_id", "status"),
	}
}

// ExecutionLog is a piece of what a script printed.
type ExecutionLog struct{ ent.Schema }

func (ExecutionLog) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "exl"}} }

func (ExecutionLog) Fields() []ent.Field {
	return []ent.Field{
		field.String("execution_id"),
		field.Int("seq"),
		field.Bool("stderr").Default(false),
		text("text"),
	}
}

func (ExecutionLog) Edges() []ent.Edge {
	return []ent.Edge{parent("execution", Execution.Type, cascade)}
}

func (ExecutionLog) Indexes() []ent.Index {
	return []ent.Index{index.Fields("execution_id", "seq").Unique()}
}
