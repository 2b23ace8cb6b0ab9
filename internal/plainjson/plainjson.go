// Package plainjson writes JSON that keeps <, > and & as they are. The standard encoder escapes them for HTML,
// which makes a payload longer and a prompt harder to read.
package plainjson

import (
	"bytes"
	"encoding/json"
)

// Marshal is json.Marshal without the escapes for HTML.
func Marshal(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), nil
}

// Encode is Marshal for a value that JSON is known to hold. Any other value, such as NaN, gives null.
func Encode(value any) json.RawMessage {
	encoded, err := Marshal(value)
	if err != nil {
		return json.RawMessage("null")
	}
	return encoded
}
