// Package i18n holds Belfry's own sentences as a key and values, and words them in English, German or Korean.
//
// Code makes a sentence from its English format, as it would with fmt.Sprintf. The catalog gives each format a key that
// never changes. Only the key and the values are stored, so a sentence is worded when it is read.
package i18n

import (
	"database/sql/driver"
	"encoding/json"
	"strings"
)

// Text is something for people to read: one of Belfry's sentences, or plain text, which is never translated.
// The zero Text is empty, and equal sentences compare as equal.
//
// Its content is the form in which it is stored and sent between processes. Plain text stands as it is, and a sentence
// is JSON, such as {"key":"step","values":["ask",{"key":"no_answer_came_in_time"}]}. So do not convert between a Text
// and a string: make one with Say, Plain or Of, and read it with In or String.
type Text string

// SentencePrefix begins the stored form of every sentence, and of no plain text.
const SentencePrefix = `{"key":`

// joinedKey is the key of a sentence that has no words of its own. Its values follow each other.
const joinedKey = "joined"

// sentence is a Text taken apart. Each value is a string, a number or another sentence.
type sentence struct {
	Key    string `json:"key"`
	Values []any  `json:"values,omitempty"`
}

// Plain returns text that is not Belfry's own, such as a name or another service's words.
func Plain(text string) Text {
	text = storable(text)
	if strings.HasPrefix(text, SentencePrefix) {
		return sentence{Key: joinedKey, Values: []any{text}}.encode()
	}
	return Text(text)
}

// storable replaces what PostgreSQL cannot store.
func storable(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "\uFFFD"), "\uFFFD")
}

// Join puts a separator between texts.
func Join(texts []Text, separator string) Text {
	var parts []any
	for i, text := range texts {
		if i > 0 {
			parts = append(parts, separator)
		}
		parts = append(parts, text.decode())
	}
	return joined(parts)
}

// joined makes one Text of values that follow each other. It is plain unless one of them is a sentence.
func joined(parts []any) Text {
	var merged []any
	var plain strings.Builder
	for _, part := range parts {
		inner, isSentence := part.(sentence)
		if !isSentence {
			plain.WriteString(word(part, english))
			continue
		}
		if plain.Len() > 0 {
			merged = append(merged, plain.String())
			plain.Reset()
		}
		merged = append(merged, inner)
	}
	if len(merged) == 0 {
		return Plain(plain.String())
	}
	if plain.Len() > 0 {
		merged = append(merged, plain.String())
	}
	if len(merged) == 1 {
		return merged[0].(sentence).encode()
	}
	return sentence{Key: joinedKey, Values: merged}.encode()
}

// Map changes the plain text in a Text, at every depth, and keeps Belfry's own words. It serves to mask secrets and to
// shorten what others wrote. A number is offered as its digits.
func (t Text) Map(change func(string) string) Text {
	changed := mapValue(t.decode(), change)
	return joined([]any{changed})
}

func mapValue(value any, change func(string) string) any {
	if s, isSentence := value.(sentence); isSentence {
		for i := range s.Values {
			s.Values[i] = mapValue(s.Values[i], change)
		}
		return s
	}
	before := word(value, english)
	after := change(before)
	if after == before {
		return value
	}
	return storable(after)
}

// Value hands a database driver the stored form. Without it, a driver might store what String returns.
func (t Text) Value() (driver.Value, error) { return string(t), nil }

func (s sentence) encode() Text {
	encoded, _ := json.Marshal(s) // strings, numbers and sentences always can be
	return Text(encoded)
}

// decode returns a Text as a value: a sentence, or else a string.
func (t Text) decode() any {
	if !strings.HasPrefix(string(t), SentencePrefix) {
		return string(t)
	}
	decoder := json.NewDecoder(strings.NewReader(string(t)))
	decoder.UseNumber()
	var document any
	if err := decoder.Decode(&document); err != nil {
		return string(t)
	}
	return fromJSON(document)
}

func fromJSON(value any) any {
	switch value := value.(type) {
	case json.Number:
		if whole, err := value.Int64(); err == nil {
			return number(whole)
		}
		return value.String()
	case map[string]any:
		var s sentence
		s.Key, _ = value["key"].(string)
		values, _ := value["values"].([]any)
		for _, inner := range values {
			s.Values = append(s.Values, fromJSON(inner))
		}
		return s
	}
	text, _ := value.(string)
	return text
}
