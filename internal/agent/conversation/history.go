package conversation

import (
	"cmp"
	"context"
	"unicode/utf8"

	"belfry/ent"
	"belfry/ent/message"
	"belfry/internal/llm"
	"belfry/internal/tmpl"
)

// NothingToReport is the message of a run that ended without a result, on purpose.
const NothingToReport = "Nothing to report."

// What a model sees of earlier runs. The sizes are in characters, and leave room in a context of 4,000 tokens.
const (
	maxExchanges   = 5
	maxPromptSize  = 1_000
	maxAnswerSize  = 6_000
	maxHistorySize = 10_000
)

// History returns the latest prompts with their results, oldest first, and whether one of them is private.
// Tool calls and reasoning stay out, so no cut can part a call from its result. So do runs with no result.
func (l *Log) History(ctx context.Context) (turns []llm.Message, private bool, err error) {
	if l == nil {
		return nil, false, nil
	}
	c := l.Attempt.DB.Read
	results, err := c.Message.Query().
		Where(message.ConversationID(l.ConversationID), message.Final(true), message.Failed(false), message.TextNotIn("", NothingToReport)).
		Order(ent.Desc(message.FieldID)).Limit(maxExchanges).All(ctx)
	if err != nil || len(results) == 0 {
		return nil, false, err
	}
	runIDs := make([]string, len(results))
	for i, result := range results {
		runIDs[i] = result.RunID
	}
	asked, err := c.Message.Query().Where(message.RunIDIn(runIDs...), message.RoleEQ(message.RoleUSER)).Order(message.ByID()).All(ctx)
	if err != nil {
		return nil, false, err
	}
	// A run's later messages in the user's role send an answer back; its first is the prompt.
	prompts := map[string]string{}
	for _, m := range asked {
		prompts[m.RunID] = cmp.Or(prompts[m.RunID], m.Text)
	}
	size := 0
	for _, result := range results {
		prompt := tmpl.Shorten(cmp.Or(prompts[result.RunID], "Give the result of the scheduled run."), maxPromptSize)
		answer := tmpl.Shorten(result.Text, maxAnswerSize)
		if size += utf8.RuneCountInString(prompt) + utf8.RuneCountInString(answer); size > maxHistorySize {
			break
		}
		turns = append([]llm.Message{{Role: llm.RoleUser, Text: prompt}, {Role: llm.RoleAssistant, Text: answer}}, turns...)
		private = private || result.Private
	}
	return turns, private, nil
}
