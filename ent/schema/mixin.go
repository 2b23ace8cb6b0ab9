// Package schema describes what Belfry stores.
package schema

import (
	"encoding/json"
	"time"

	"entgo.io/ent"
	"entgo.io/ent/dialect"
	"entgo.io/ent/dialect/entsql"
	"entgo.io/ent/schema/edge"
	"entgo.io/ent/schema/field"
	"entgo.io/ent/schema/index"
	"entgo.io/ent/schema/mixin"

	"belfry/ent/viewer"
	"belfry/internal/i18n"
	"belfry/internal/id"
)

// Row gives an entity its id, its creation time and the policy that denies by default.
type Row struct {
	mixin.Schema
	// Prefix starts the entity's ids, and is unique among entities.
	Prefix string
}

func (r Row) Fields() []ent.Field {
	return []ent.Field{
		field.String("id").Immutable().DefaultFunc(func() string { return id.New(r.Prefix) }),
		field.Time("created_at").Immutable().Default(now),
	}
}

func (Row) Policy() ent.Policy { return viewer.Policy{} }

// Owned marks an entity that belongs to a user and can be edited.
type Owned struct{ mixin.Schema }

func (Owned) Fields() []ent.Field {
	return []ent.Field{
		field.String("owner_id"),
		field.Time("updated_at").Default(now).UpdateDefault(now),
	}
}

func (Owned) Indexes() []ent.Index { return []ent.Index{index.Fields("owner_id", "id")} }

// now is the present as both databases store it.
func now() time.Time { return time.Now().UTC().Truncate(time.Microsecond) }

// What happens to a row when its parent is deleted.
const (
	cascade = entsql.Cascade
	setNull = entsql.SetNull
)

// parent is a foreign key on the entity's own field name+"_id", which must be
// Optional for setNull and required otherwise. Index that field.
func parent(name string, entity any, onDelete entsql.ReferenceOption) ent.Edge {
	e := edge.To(name, entity).Field(name + "_id").Unique().Annotations(entsql.OnDelete(onDelete))
	if onDelete != setNull {
		e = e.Required()
	}
	return e
}

// jsonField is optional JSON. It avoids jsonb, which reorders keys and refuses \u0000.
func jsonField(name string) ent.Field {
	return field.JSON(name, json.RawMessage{}).Optional().SchemaType(map[string]string{dialect.Postgres: "json"})
}

// optionalTime is a time that is nil until it happens.
func optionalTime(name string) ent.Field { return field.Time(name).Optional().Nillable() }

// text is free text of any length, empty by default.
func text(name string) ent.Field { return field.Text(name).Default("") }

// sentence is an i18n.Text, empty by default.
func sentence(name string) ent.Field { return field.Text(name).GoType(i18n.Text("")).Default("") }

// duration is a time.Duration, zero by default.
func duration(name string) ent.Field {
	return field.Int64(name).GoType(time.Duration(0)).Default(0)
}
