package manifest

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/samber/lo"
	"github.com/vektah/gqlparser/v2/ast"

	"belfry/internal/api"
)

// form is what a place in a manifest holds. In memory a value is what encoding/json would give,
// with json.Number, plus the type secret. A value at its default is left out, so that equal things
// have equal values.
type form int

const (
	object form = iota
	list
	text
	integer
	number
	boolean
	duration  // a string such as 1h30m
	instant   // a string in RFC 3339, in UTC
	choice    // an enum value, in lower case
	reference // the label of another thing
	secretText
	anyJSON
	orderedJSON // a document
)

// shape describes a place. Shapes follow from the API's input types, so that a manifest can say
// whatever the API can, with names in place of ids.
type shape struct {
	form    form
	fields  []field
	oneOf   bool
	item    *shape
	choices []string
	// kind is what a reference names.
	kind string
	// mayBeFile marks a text that can be written as {file: PATH}.
	mayBeFile bool
}

type field struct {
	*shape
	// key is its name in a manifest, and api its name in the API.
	key, api, doc string
	required      bool
	// fallback is what leaving it out means; nil for objects, lists and what has no such value.
	fallback any
}

// document is compact JSON whose keys keep their order.
type document string

func (d document) MarshalJSON() ([]byte, error) { return []byte(d), nil }

// secret is a value that the API takes and never gives back.
type secret struct {
	// env is the environment variable that holds it.
	env   string
	value string
	// given is false for one that is to stay as it is stored.
	given bool
}

// In these tables, a key is an input type and its field.
var (
	// fallbacks holds the defaults that are neither zero nor declared in the API's schema or in api.ScheduleDefaults.
	fallbacks = map[string]any{
		"CreateAgentInput.enabled": true, "CreateAgentInput.effort": "auto",
		"CreateAgentInput.maxSteps": json.Number("50"), "CreateAgentInput.approvalTimeout": "3d",
		"CreateDashboardInput.timeRange": "last_7_days", "CreateDashboardInput.panelTimeout": "30s",
		"CreateDashboardInput.linkDays": json.Number("30"),
		// See settle.
		"CreateScheduleInput.paused": nil, "CreateScheduleInput.autonomy": nil, "PolicyInput.overlap": nil,
		"CreateProviderInput.maxConcurrentCalls": json.Number("100"), "CreateModelInput.kind": "chat", "CreateModelInput.defaultEffort": "auto",
		"CreateMcpServerInput.tokenHeader": "Authorization", "ColumnFormatInput.decimals": nil,
		"CreateMaintenanceWindowInput.timeZone": "UTC", "CreateLinkedTableInput.maxAge": "1m",
		// A question of the importer that is left out has no answer.
		"LinkOptionsInput.headerRow": nil, "LinkOptionsInput.split": nil, "LinkOptionsInput.sideBySide": nil,
		// A price that is left out is unknown, and a permission is inherited.
		"CreateModelInput.inputPrice": nil, "CreateModelInput.outputPrice": nil, "PermissionsInput.scheduledTasks": nil,
		// An input with an empty default is optional; one with none is not.
		"ScriptParameterInput.default": nil,
	}
	secretFields = lo.Keyify(strings.Fields(`
		NotificationInput.url FlowHeaderInput.value ScriptSecretInput.value MailboxSourceInput.password
		CreateProviderInput.apiKey CreateDatabaseInput.url CreateMcpServerInput.url CreateMcpServerInput.token
		CreateVariableInput.value WebhookInput.url WebhookInput.secret SmtpInput.password
		SmtpOAuthInput.clientSecret SmtpOAuthInput.refreshToken TelegramInput.botToken SlackBotInput.botToken
		PagerDutyInput.routingKey NtfyInput.url NtfyInput.token`))
	// leftOut holds what belongs to one installation's data, not to a definition.
	leftOut = map[string]bool{
		"CreateScheduleInput.key": true, "CreateScheduleInput.editorMode": true, "CreateScheduleInput.documentIds": true,
		"CreateScheduleInput.conversationId": true, "NotificationInput.id": true, "CreateGroupInput.userIds": true,
		"CreateLinkedTableInput.databaseId": true,
	}

	defaults = map[string]map[string]any{
		"CreateScheduleInput": dig[map[string]any](api.Plain(api.ScheduleDefaults())),
		"PolicyInput":         dig[map[string]any](api.Plain(api.ScheduleDefaults().Policy)),
	}

	scalars = map[string]form{
		"String": text, "Int": integer, "Float": number, "Boolean": boolean,
		"Milliseconds": duration, "Time": instant, "ID": reference, "JSON": anyJSON,
	}
	zeros = map[form]any{text: "", integer: json.Number("0"), number: json.Number("0"), boolean: false, duration: "0s", reference: ""}
)

func objectShape(schema *ast.Schema, def *ast.Definition) *shape {
	s := &shape{form: object, oneOf: def.Directives.ForName("oneOf") != nil}
	for _, f := range def.Fields {
		id := def.Name + "." + f.Name
		if leftOut[id] {
			continue
		}
		next := field{shape: shapeOf(schema, f.Type, f.Name), key: keyOf(f.Name), api: f.Name, doc: f.Description}
		next.required = f.Type.NonNull && f.DefaultValue == nil
		next.mayBeFile = id == "CreateScriptInput.source"
		if fallback, listed := fallbacks[id]; listed {
			next.fallback = fallback
		} else if given := defaults[def.Name][f.Name]; given != nil && next.form != object {
			next.fallback = newCatalog().fromAPI(given, next.shape)
		} else if lo.HasKey(secretFields, id) {
			next.form = secretText
		} else if f.DefaultValue != nil && next.form == choice {
			next.fallback = strings.ToLower(f.DefaultValue.Raw)
		} else if f.DefaultValue != nil && next.form == integer {
			next.fallback = json.Number(f.DefaultValue.Raw)
		} else if f.DefaultValue != nil && next.form == text {
			next.fallback = f.DefaultValue.Raw
		} else if !next.required && !s.oneOf {
			next.fallback = zeros[next.form]
		}
		s.fields = append(s.fields, next)
	}
	return s
}

func shapeOf(schema *ast.Schema, t *ast.Type, name string) *shape {
	if t.Elem != nil {
		return &shape{form: list, item: shapeOf(schema, t.Elem, name)}
	}
	switch def := schema.Types[t.NamedType]; def.Kind {
	case ast.InputObject:
		return objectShape(schema, def)
	case ast.Enum:
		s := &shape{form: choice}
		for _, value := range def.EnumValues {
			s.choices = append(s.choices, strings.ToLower(value.Name))
		}
		return s
	default:
		if name == "outputSchema" || name == "audienceRows" {
			return &shape{form: orderedJSON}
		}
		kind := strings.TrimSuffix(strings.TrimSuffix(name, "Ids"), "Id")
		kind = cmp.Or(map[string]string{"summaryModel": "model", "fallbackModel": "model", "afterSchedule": "schedule"}[kind], kind)
		return &shape{form: scalars[def.Name], kind: kind}
	}
}

// keyOf turns modelId into model, and databaseIds into databases.
func keyOf(api string) string {
	if stem, ok := strings.CutSuffix(api, "Ids"); ok {
		return stem + "s"
	}
	return strings.TrimSuffix(api, "Id")
}

func (s *shape) keys() []string {
	keys := make([]string, len(s.fields))
	for i, f := range s.fields {
		keys[i] = f.key
	}
	return keys
}

// selection returns the GraphQL selection that reads s from an output type with the same field names.
func (s *shape) selection(schema *ast.Schema, def *ast.Definition) string {
	var parts []string
	for _, f := range s.fields {
		inner := f.shape
		if inner.form == list {
			inner = inner.item
		}
		if f.api == "secrets" {
			parts = append(parts, "secretNames") // all that can be read of them
		} else if inner.form == object {
			parts = append(parts, f.api+" { "+inner.selection(schema, schema.Types[def.Fields.ForName(f.api).Type.Name()])+" }")
		} else {
			parts = append(parts, f.api)
		}
	}
	return strings.Join(parts, " ")
}

// keep stores a field's value in an object, unless leaving it out says the same.
func (f field) keep(into map[string]any, value any) {
	switch v := value.(type) {
	case nil:
		return
	case []any:
		if len(v) == 0 && (f.form == list || f.key == "audienceRows") && !f.required {
			return
		}
	case map[string]any:
		if len(v) == 0 && (f.form == object || f.key == "config" || f.key == "parameters") && !f.required {
			return
		}
	default:
		if value == f.fallback {
			return
		}
	}
	into[f.key] = value
}

// dig returns what lies below value at a path of keys, or the zero T.
func dig[T any](value any, keys ...string) T {
	for _, key := range keys {
		object, _ := value.(map[string]any)
		value = object[key]
	}
	found, _ := value.(T)
	return found
}

// objects returns the objects of the list at a path of keys.
func objects(value any, keys ...string) []map[string]any {
	var found []map[string]any
	for _, item := range dig[[]any](value, keys...) {
		found = append(found, dig[map[string]any](item))
	}
	return found
}
