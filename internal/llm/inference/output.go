package inference

import (
	"context"
	"encoding/json"
	"fmt"

	"belfry/internal/i18n"
	"belfry/internal/llm"
	"belfry/internal/llm/structured"
	"belfry/internal/target"
	"belfry/internal/tmpl"
)

// Output is the form that an answer must have: free text, or JSON that fits a schema.
type Output struct {
	source json.RawMessage
	schema *structured.Schema
}

// NewOutput takes a stored JSON Schema, or nil for free text.
func NewOutput(schema json.RawMessage) (Output, error) {
	if len(schema) == 0 || string(schema) == "null" {
		return Output{}, nil
	}
	compiled, err := structured.Compile("outputSchema", schema)
	if err != nil {
		return Output{}, target.Fail(target.InvalidConfig, "%v", err)
	}
	return Output{source: schema, schema: compiled}, nil
}

// Instruction is the part of a system prompt that asks for the form. Providers enforce only part of a schema.
func (o Output) Instruction() string {
	if o.schema == nil {
		return ""
	}
	return "Your final answer is one JSON value and nothing else. It must fit this JSON Schema:\n" + string(o.source)
}

// Read returns the answer in text, or what is wrong with it.
func (o Output) Read(text string) (answer Answer, fault error) {
	answer.Text = text
	if o.schema != nil {
		answer.Data, fault = o.schema.Parse(text)
	}
	return answer, fault
}

// Accept fails the run over an answer of the wrong form.
func (o Output) Accept(_ context.Context, m llm.Message) error {
	if _, fault := o.Read(m.Text); fault != nil {
		misfit := i18n.Of(fault).Map(func(text string) string { return tmpl.Shorten(text, 1000) })
		return target.Fail(InvalidOutput, "The answer does not fit the output schema, even after a repair: %s.", misfit)
	}
	return nil
}

// Repair is the message that sends an answer back over its form.
func Repair(fault error) string {
	return fmt.Sprintf("That answer does not fit the JSON Schema: %v. Give the whole answer again, as JSON alone.", fault)
}
