package api

import (
	"encoding/json"
	"reflect"
	"strconv"
	"strings"
	"time"
)

// Copy sets each field of the struct behind to from the field of the same name behind from, where their types
// are equal but for a pointer. A nil sets nothing. Inputs and rows share their names, so a new field needs no line.
func Copy[To, From any](to *To, from *From) {
	if from == nil {
		return
	}
	fields := reflect.ValueOf(to).Elem()
	for field, value := range reflect.ValueOf(from).Elem().Fields() {
		if kind := value.Kind(); !field.IsExported() || (kind == reflect.Pointer || kind == reflect.Slice) && value.IsNil() {
			continue
		}
		switch same := fields.FieldByName(field.Name); {
		case !same.IsValid():
		case same.Type() == field.Type:
			same.Set(value)
		case reflect.PointerTo(same.Type()) == field.Type:
			same.Set(value.Elem())
		case same.Type() == reflect.PointerTo(field.Type):
			same.Set(reflect.New(field.Type))
			same.Elem().Set(value)
		}
	}
}

// Plain turns an input of the API into the maps, lists and scalars that a client would send for it.
// Unlike encoding/json, it gives durations in milliseconds, and keeps a list that is empty but not nil.
func Plain(input any) any {
	value := reflect.Indirect(reflect.ValueOf(input))
	if !value.IsValid() || value.Kind() == reflect.Slice && value.IsNil() {
		return nil
	}
	switch v := value.Interface().(type) {
	case time.Duration:
		return json.Number(strconv.FormatInt(v.Milliseconds(), 10))
	case time.Time:
		return v.UTC().Format(time.RFC3339Nano)
	case json.RawMessage:
		var decoded any
		decoder := json.NewDecoder(strings.NewReader(string(v)))
		decoder.UseNumber()
		_ = decoder.Decode(&decoded) // the API took it as JSON, and an empty one is null
		return decoded
	}
	switch value.Kind() {
	case reflect.String:
		return value.String()
	case reflect.Int:
		return json.Number(strconv.FormatInt(value.Int(), 10))
	case reflect.Slice:
		items := make([]any, value.Len())
		for i := range items {
			items[i] = Plain(value.Index(i).Interface())
		}
		return items
	case reflect.Struct:
		fields := map[string]any{}
		for field, member := range value.Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
				if plain := Plain(member.Interface()); plain != nil {
					fields[name] = plain
				}
			}
		}
		return fields
	default:
		return value.Interface()
	}
}
