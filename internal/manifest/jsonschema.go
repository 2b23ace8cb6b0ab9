package manifest

import "encoding/json"

type keywords = map[string]any

// JSONSchema returns the format as a JSON Schema, for editors.
func (f *Format) JSONSchema() ([]byte, error) {
	sections := keywords{
		"version": keywords{"const": 1, "description": "The version of the format."},
		"owner":   keywords{"type": []string{"string", "object"}, "description": "The mail address of the user who owns the things, whoever applies the file."},
	}
	for _, k := range f.kinds {
		sections[k.plural()] = keywords{"type": "array", "items": k.shape.jsonSchema()}
	}
	return json.MarshalIndent(keywords{
		"$schema": "http://json-schema.org/draft-07/schema#", "title": "Belfry manifest",
		"type": "object", "properties": sections, "patternProperties": keywords{"^x-": keywords{}}, "additionalProperties": false,
	}, "", "  ")
}

var jsonTypes = map[form]any{
	text: "string", integer: "integer", number: "number", boolean: "boolean", instant: "string", reference: "string",
	duration: []string{"string", "number"},
}

func (s *shape) jsonSchema() keywords {
	if s.mayBeFile {
		return textOr("file")
	}
	switch s.form {
	case object:
		properties := keywords{}
		required := []string{}
		for _, f := range s.fields {
			property := f.jsonSchema()
			property["description"] = f.description()
			if f.fallback != nil {
				property["default"] = f.fallback
			}
			properties[f.key] = property
			if f.required {
				required = append(required, f.key)
			}
		}
		schema := keywords{"type": "object", "properties": properties, "required": required, "additionalProperties": false}
		if s.oneOf {
			schema["minProperties"], schema["maxProperties"] = 1, 1
		}
		return schema
	case list:
		return keywords{"type": "array", "items": s.item.jsonSchema()}
	case choice:
		return keywords{"enum": s.choices}
	case secretText:
		return textOr("env")
	case anyJSON:
		return keywords{}
	default:
		return keywords{"type": jsonTypes[s.form]}
	}
}

// textOr is a text, or an object whose one key says where to find it.
func textOr(key string) keywords {
	return keywords{
		"type": []string{"string", "object"}, "properties": keywords{key: keywords{"type": "string"}},
		"required": []string{key}, "additionalProperties": false,
	}
}

func (f field) description() string {
	switch {
	case f.form == duration:
		return f.doc + " Written as a duration, such as 90s, 10m or 7d."
	case f.form == reference || f.form == list && f.item.form == reference:
		return f.doc + " Written by name."
	case f.mayBeFile:
		return f.doc + " {file: PATH} takes it from a file beside this one."
	case f.form == secretText:
		return f.doc + " {env: NAME} takes it from the environment."
	default:
		return f.doc
	}
}
