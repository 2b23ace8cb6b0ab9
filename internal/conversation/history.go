package conversation

import (
	"cmp"
	"context"
	"unicode/utf8"

	"github.com/samber/lo"

	"belfry/internal/db"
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
	d := l.Attempt.DB
	latest, err := db.Each(ctx, d, "exchanges", l.ConversationID, func(ctx context.Context, ids []string) (map[string][]exchange, error) {
		return latestExchanges(ctx, d.Conn, ids)
	})
	size := 0
	for _, e := range latest {
		// What stayed with an earlier owner is not for this one's model.
		if e.privateTo != "" && e.privateTo != l.Attempt.Schedule.OwnerID {
			continue
		}
		prompt := tmpl.Shorten(cmp.Or(e.prompt, "Give the result of the scheduled run."), maxPromptSize)
		answer := tmpl.Shorten(e.answer, maxAnswerSize)
		if size += utf8.RuneCountInString(prompt) + utf8.RuneCountInString(answer); size > maxHistorySize {
			break
		}
		turns = append([]llm.Message{{Role: llm.RoleUser, Text: prompt}, {Role: llm.RoleAssistant, Text: answer}}, turns...)
		private = private || e.private
	}
	return turns, private, err
}

type exchange struct {
	conversationID, prompt, answer, privateTo string
	private                                   bool
}

// latestExchanges returns those of each conversation, the newest first.
func latestExchanges(ctx context.Context, c db.Conn, ids []string) (map[string][]exchange, error) {
	var rows db.Rows
	for _, id := range ids {
		rows.Add(id)
	}
	// A run's later messages in the user's role send an answer back; its first is the prompt.
	found, err := db.Collect(ctx, c, func(e *exchange) []any {
		return []any{&e.conversationID, &e.prompt, &e.answer, &e.private, &e.privateTo}
	},
		`SELECT m.conversation_id, COALESCE((SELECT substr(p.text, 1, $4) FROM messages p WHERE p.run_id = m.run_id AND p.role = 'USER' ORDER BY p.id || '' LIMIT 1), ''),
		substr(m.text, 1, $4), m.private, m.private_to FROM `+c.Table("$1", "id text")+" v "+
			c.EachOf("messages", "m", "conversation_id = v.id AND final AND NOT failed AND text NOT IN ('', $2) ORDER BY id DESC LIMIT $3")+" ORDER BY m.id DESC",
		rows, NothingToReport, maxExchanges, maxAnswerSize+1)
	return lo.GroupBy(found, func(e exchange) string { return e.conversationID }), err
}
