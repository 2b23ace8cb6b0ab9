package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"belfry/ent/message"
	entprovider "belfry/ent/provider"
	"belfry/ent/run"
	"belfry/internal/conversation"
	"belfry/internal/db"
	"belfry/internal/figure"
	"belfry/internal/i18n"
	"belfry/internal/llm"
	"belfry/internal/llm/inference"
	"belfry/internal/llm/provider"
	"belfry/internal/private"
	"belfry/internal/target"
)

// brief is the first request of a job. It is journaled, because a provider ties a model's reasoning to all that
// came before it, and would refuse a later attempt whose instructions, tools or history had changed.
type brief struct {
	ModelID  string          `json:"modelId"`
	System   string          `json:"system"`
	Messages []llm.Message   `json:"messages"`
	Tools    []llm.Tool      `json:"tools,omitempty"`
	Schema   json.RawMessage `json:"schema,omitempty"`
	Effort   llm.Effort      `json:"effort,omitempty"`
	// Cites says that the model is told to cite, and Earlier are the results among the messages, as evidence.
	Cites   bool            `json:"cites,omitempty"`
	Earlier []figure.Source `json:"earlier,omitempty"`
}

// begin returns the job's brief, from the journal if an earlier attempt stored one.
func (j *job) begin(ctx context.Context) (brief, error) {
	prepare := func(ctx context.Context) (brief, error) {
		history, err := j.log.History(ctx)
		if err != nil {
			return brief{}, err
		}
		if history.Private {
			if err := private.Read(ctx, j.Attempt, i18n.Say("An earlier result")); err != nil {
				return brief{}, err
			}
		}
		return j.brief(ctx, history)
	}
	return target.StepThen(ctx, j.Attempt, j.briefEntry(), prepare, func(ctx context.Context, tx *db.Tx, b brief) error {
		if j.Attempt.Run.RestartOf != "" {
			// The restart starts over, so it drops the charts that it inherited.
			_, err := tx.Exec(ctx, "DELETE FROM attachments WHERE run_id = $1 AND name LIKE $2", j.Attempt.Run.ID, j.ChartPrefix()+"%")
			if err != nil {
				return err
			}
		}
		return j.log.Append(ctx, tx, conversation.Entry{Role: message.RoleUSER, Text: b.Messages[len(b.Messages)-1].Text})
	})
}

// briefEntry is the brief's entry in the journal. A restart reuses the brief only if its Input is unchanged.
func (j *job) briefEntry() target.Entry {
	s := j.Attempt.Schedule
	input := []any{j.Key, executed(j.Agent), j.Agent.Effort, j.Prompt, s.Effort, s.Autonomy, j.Memory}
	return target.Entry{Key: j.Key + "/brief", Kind: "prompt", Name: "Prompt", Free: true, Input: input}
}

func (j *job) brief(ctx context.Context, history conversation.History) (brief, error) {
	b := brief{ModelID: j.Agent.ModelID, Effort: provider.Effort(j.model.Model, j.Attempt.Schedule.Effort, j.Agent.Effort)}
	prompt := llm.Message{Role: llm.RoleUser, Text: cmp.Or(j.Prompt, "Follow your instructions.")}
	system := []string{j.Agent.Instructions}
	// A person who asks a follow-up question is present, and wants an answer in words, not in JSON.
	followUp := j.Attempt.Run.Origin == run.OriginFOLLOW_UP
	if !followUp {
		system = append(system, unattended)
		b.Schema = j.Agent.OutputSchema
	}
	if len(j.tools) > 0 {
		system = append(system, aboutTools)
	}
	if j.Attempt.ChecksFigures() {
		_, instruction := inference.Citable(ctx, j.shownAtStart())
		if instruction == "" && len(j.tools) > 0 && j.HasData() {
			instruction = figure.Instruction
		}
		b.Cites = instruction != ""
		system = append(system, instruction)
	}
	b.Earlier = history.Results
	for _, offer := range j.offers {
		system = append(system, offer.Context)
		if j.Images {
			prompt.Images = append(prompt.Images, offer.Images...)
		}
		for _, t := range offer.Tools {
			listed := slices.ContainsFunc(b.Tools, func(other llm.Tool) bool { return other.Name == t.Name })
			if t, allowed := j.tools[t.Name]; allowed && !listed {
				b.Tools = append(b.Tools, llm.Tool{Name: t.Name, Description: t.Description, Schema: t.Schema})
			}
		}
	}
	if !j.bare && !followUp {
		b.Tools = append(b.Tools, nothingToReport)
	}
	if len(b.Tools) > maxTools && j.model.Provider.Kind != entprovider.KindANTHROPIC {
		return b, target.Fail(target.InvalidConfig,
			"The agent %s has %d tools, and its provider takes %d. Choose among its MCP servers' tools in the agent's editor.",
			j.Agent.Name, len(b.Tools), maxTools)
	}
	output, err := inference.NewOutput(b.Schema)
	// The clock comes last, so that a provider can cache what is the same in every run.
	b.System = inference.Paragraphs(append(system, output.Instruction(), inference.Clock(j.Attempt))...)
	b.Messages = append(history.Turns, prompt)
	return b, err
}
