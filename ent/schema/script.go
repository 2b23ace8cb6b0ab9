package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/schema/field"
	"entgo.io/ent/schema/index"
)

// ScriptFolder holds scripts and other folders, and passes its grants down to them.
type ScriptFolder struct{ ent.Schema }

func (ScriptFolder) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "sfo"}, Owned{}} }

func (ScriptFolder) Fields() []ent.Field {
	return []ent.Field{field.String("name"), field.String("parent_id").Optional().Nillable()}
}

func (ScriptFolder) Indexes() []ent.Index { return []ent.Index{index.Fields("parent_id")} }

// Script is a program that runs on a device. Its text is in its versions.
type Script struct{ ent.Schema }

func (Script) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "scr"}, Owned{}} }

func (Script) Fields() []ent.Field {
	return []ent.Field{
		field.String("name"),
		text("description"),
		field.String("folder_id").Optional().Nillable(),
		field.Int("version").Default(1).Comment("The number of its latest version."),
		field.Bool("safe_to_repeat").Default(false),
		jsonField("inputs"),
		field.Strings("secret_names").Optional(),
		field.Bytes("secrets_sealed").Optional().Sensitive(),
	}
}

func (Script) Edges() []ent.Edge { return []ent.Edge{parent("folder", ScriptFolder.Type, setNull)} }

func (Script) Indexes() []ent.Index { return []ent.Index{index.Fields("folder_id")} }

// ScriptVersion is a script's text as one edit left it.
type ScriptVersion struct{ ent.Schema }

func (ScriptVersion) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "scv"}} }

func (ScriptVersion) Fields() []ent.Field {
	return []ent.Field{
		field.String("script_id"),
		field.Int("number"),
		field.String("author_name").Default(""),
		field.Enum("interpreter").Values("SH", "BASH", "PYTHON", "POWERSHELL"),
		text("source"),
	}
}

func (ScriptVersion) Edges() []ent.Edge { return []ent.Edge{parent("script", Script.Type, cascade)} }

func (ScriptVersion) Indexes() []ent.Index {
	return []ent.Index{index.Fields("script_id", "number").Unique()}
}
