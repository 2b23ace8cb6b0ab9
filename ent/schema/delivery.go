package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/dialect/entsql"
	"entgo.io/ent/schema/edge"
	"entgo.io/ent/schema/field"
	"entgo.io/ent/schema/index"

	"belfry/internal/i18n"
)

// Channel is a way out for messages, registered by an admin.
type Channel struct{ ent.Schema }

func (Channel) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "chn"}} }

func (Channel) Fields() []ent.Field {
	return []ent.Field{
		field.String("name").Unique(),
		field.Enum("kind").Values("EMAIL", "SLACK", "TEAMS", "DISCORD", "TELEGRAM", "GOOGLE_CHAT", "WEBHOOK", "SLACK_BOT", "PAGERDUTY", "NTFY").Immutable(),
		field.Bytes("config_sealed").Sensitive(),
		optionalTime("last_used_at"),
		sentence("last_error"),
	}
}

// Notification says where a schedule's results go, when, and in which words.
// It has a channel or a direct address, never both.
type Notification struct{ ent.Schema }

func (Notification) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "ntf"}} }

func (Notification) Fields() []ent.Field {
	return []ent.Field{
		field.String("schedule_id"),
		field.Int("position"),
		field.String("kind").Comment("The channel's kind, or the form that the direct address gets."),
		field.String("channel_id").Optional(),
		field.Bytes("url_sealed").Optional().Sensitive(),
		field.String("url_host").Default(""),
		field.Bool("url_trusted").Default(false).Comment("An admin gave the address, so it may be private."),
		field.Enum("send_when").Values("ALWAYS", "SUCCESS", "FAILURE", "CHANGE"),
		field.String("change_field").Default(""),
		field.String("last_seen").Default("").Comment("The hash of the last result, for CHANGE."),
		field.Bool("respect_quiet_hours").Default(false),
		field.Strings("attach").Optional(),
		field.Strings("recipients").Optional(),
		text("subject"),
		text("message"),
	}
}

func (Notification) Edges() []ent.Edge {
	return []ent.Edge{parent("schedule", Schedule.Type, cascade), parent("channel", Channel.Type, setNull)}
}

func (Notification) Indexes() []ent.Index {
	return []ent.Index{index.Fields("schedule_id", "position"), index.Fields("channel_id")}
}

// Delivery is one message on its way: a run's result, or a mail of Belfry's own, which has no run.
// It keeps its own copy of the notification, so that a later edit does not change what a retry sends.
type Delivery struct{ ent.Schema }

func (Delivery) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "dlv"}} }

func (Delivery) Fields() []ent.Field {
	return []ent.Field{
		field.String("run_id").Optional(),
		field.String("notification_id").Default("").Comment("The notification or the alert route that it is for."),
		field.String("kind"),
		field.String("channel_id").Default(""),
		field.String("destination").Comment("The channel's name, or the direct address's host."),
		field.Bytes("url_sealed").Optional().Sensitive(),
		field.Bool("url_trusted").Default(false),

		field.Enum("status").Values("PENDING", "SENT", "FAILED", "SUPPRESSED").Default("PENDING"),
		field.String("reason_code").Default("").Comment("Why it is suppressed or held."),
		field.Int("attempts").Default(0),
		field.Int("failures").Default(0).Comment("Failed attempts since it was queued, rate limits aside."),
		field.Int("turn").Default(0).Comment("Raised with each new job; a job of an earlier turn does nothing."),
		field.Int("resends").Default(0),
		field.String("line").Default("").Comment("Messages with the same line keep their order. Empty is none."),
		field.Enum("place").Values("FRONT", "BEHIND", "ASIDE").Default("FRONT").
			Comment("BEHIND has no job yet. ASIDE holds up only the mail recipients whom it has not reached."),
		field.Time("queued_at").Default(now),
		optionalTime("due_at"),
		optionalTime("finished_at"),
		field.Text("error").GoType(i18n.Text("")).Optional().Nillable(),
		field.Int("parts").Default(0),
		field.Strings("sent_parts").Optional().Comment("The keys of the parts that arrived."),

		field.Strings("recipients").Optional(),
		text("subject"),
		text("message"),
		field.Bytes("content_sealed").Optional().Sensitive().Comment("The rendered message, while some part has yet to arrive."),
	}
}

func (Delivery) Edges() []ent.Edge {
	return []ent.Edge{edge.To("run", Run.Type).Field("run_id").Unique().Annotations(entsql.OnDelete(cascade))}
}

func (Delivery) Indexes() []ent.Index {
	return []ent.Index{
		index.Fields("run_id"),
		index.Fields("due_at").Annotations(entsql.IndexWhere("due_at IS NOT NULL")),
		index.Fields("line", "place", "id").StorageKey("delivery_line").Annotations(entsql.IndexWhere("due_at IS NOT NULL")),
	}
}

// Alert is an entry of a user's inbox. Repeats share it until it is resolved.
type Alert struct{ ent.Schema }

func (Alert) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "alr"}} }

func (Alert) Fields() []ent.Field {
	return []ent.Field{
		field.String("user_id"),
		field.Enum("kind").Values("MISSED", "DEAD_LETTER", "DELIVERY_FAILED", "BUDGET", "APPROVAL", "RUN_FAILED", "DEVICE_OFFLINE", "FREE_MODELS", "USER_GONE", "CHANNEL_GONE",
			"MESSAGE_HELD", "UNSUBSCRIBED", "WATCH_ALARM", "SIGN_IN_LAPSED", "ROUTE_ENDED", "WEBHOOK_ENDED", "MAIL_REFUSED", "FIGURE_FLAGGED"),
		field.String("key").Comment("What repeats are grouped by."),
		field.String("schedule_id").Default(""),
		field.String("run_id").Default(""),
		field.String("subject"),
		sentence("detail"),
		field.Int("occurrences").Default(1),
		field.Time("last_at").Default(now),
		optionalTime("resolved_at"),
		field.Bool("recovered").Default(false).Comment("It was resolved because the thing worked again."),
		field.Bool("read").Default(false),
		field.Bool("mail_due").Default(true),
		field.Bool("route_due").Default(false),
		optionalTime("mailed_at"),
		optionalTime("routed_at"),
		field.Bool("in_maintenance").Default(false).Comment("It was raised during a maintenance window."),
	}
}

func (Alert) Edges() []ent.Edge { return []ent.Edge{parent("user", User.Type, cascade)} }

func (Alert) Indexes() []ent.Index {
	open := entsql.IndexWhere("resolved_at IS NULL")
	return []ent.Index{
		index.Fields("user_id", "last_at", "id"),
		index.Fields("key").Annotations(open),
		index.Fields("schedule_id").Annotations(open),
		index.Fields("mail_due"),
		index.Fields("route_due"),
	}
}

// Unsubscription is an address that wants no more of a schedule's mail.
type Unsubscription struct{ ent.Schema }

func (Unsubscription) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "uns"}} }

func (Unsubscription) Fields() []ent.Field {
	return []ent.Field{
		field.String("schedule_id"),
		field.String("address").Comment("In lower case."),
	}
}

func (Unsubscription) Edges() []ent.Edge {
	return []ent.Edge{parent("schedule", Schedule.Type, cascade)}
}

func (Unsubscription) Indexes() []ent.Index {
	return []ent.Index{index.Fields("schedule_id", "address").Unique()}
}
