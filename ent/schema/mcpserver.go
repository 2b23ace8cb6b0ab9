package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/schema/field"
	"entgo.io/ent/schema/index"
)

// MCPServer is an outside server whose tools agents may call.
type MCPServer struct{ ent.Schema }

func (MCPServer) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "mcp"}, Owned{}} }

func (MCPServer) Fields() []ent.Field {
	return []ent.Field{
		field.String("name"),
		text("description"),
		field.Bool("private").Default(false).Comment("Always true for a personal server."),
		field.Bool("personal").Default(false).Comment("Each user reaches it with a token of their own."),
		text("address"),
		field.Bytes("url_sealed").Sensitive(),
		field.String("token_header").Default("Authorization"),
		field.Bytes("token_sealed").Optional().Sensitive(),
		text("command"),
		field.String("pool_id").Default("").Comment("Where the command runs."),
		field.Strings("secret_names").Optional().Comment("The command's environment."),
	}
}

// MCPCredential is one user's token for a personal MCP server.
type MCPCredential struct{ ent.Schema }

func (MCPCredential) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "mcc"}} }

func (MCPCredential) Fields() []ent.Field {
	return []ent.Field{
		field.String("server_id"),
		field.String("user_id"),
		field.Bytes("token_sealed").Sensitive(),
	}
}

func (MCPCredential) Edges() []ent.Edge {
	return []ent.Edge{parent("server", MCPServer.Type, cascade), parent("user", User.Type, cascade)}
}

func (MCPCredential) Indexes() []ent.Index {
	return []ent.Index{index.Fields("server_id", "user_id").Unique(), index.Fields("user_id")}
}

// CommandCall is a message on its way to a command on a device, and its answer. Any server may hold that connection.
type CommandCall struct{ ent.Schema }

func (CommandCall) Mixin() []ent.Mixin { return []ent.Mixin{Row{Prefix: "cmc"}} }

func (CommandCall) Fields() []ent.Field {
	return []ent.Field{
		field.String("device_id"),
		field.Bytes("request_sealed").Optional().Sensitive().Comment("Cleared once it is sent."),
		field.Bytes("answer_sealed").Optional().Sensitive(),
	}
}
