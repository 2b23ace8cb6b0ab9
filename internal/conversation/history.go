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
// It leaves out runs with no result. It also leaves out tool calls and reasoning, so that shortening
// the history can never separate a call from its result.
func (l *Log) History(ctx context.Context) (turns []llm.Message, private bool, err error) {
	if l == nil {
		return nil, false, nil
	}
	d := l.Attempt.DB
	load := func(ctx context.Context, ids []string) (map[string][]exchange, error) {
		return latestExchanges(ctx, d.Conn, ids)
	}
	latest, err := db.Each(ctx, d, "exchanges", l.ConversationID, load)
	if err != nil {
		return nil, false, err
	}
	size := 0
	for _, e := range latest {
		// After a transfer, the former owner's private results are hidden from the new owner's runs.
		if e.privateTo != "" && e.privateTo != l.Attempt.Schedule.OwnerID {
			continue
		}
		prompt := tmpl.Shorten(cmp.Or(e.prompt, "Give the result of the scheduled run."), maxPromptSize)
		answer := tmpl.Shorten(e.answer, maxAnswerSize)
		size += utf8.RuneCountInString(prompt) + utf8.RuneCountInString(answer)
		if size > maxHistorySize {
			break
		}
		turns = append([]llm.Message{{Role: llm.RoleUser, Text: prompt}, {Role: llm.RoleAssistant, Text: answer}}, turns...)
		private = private || e.private
	}
	return turns, private, nil
}

// exchange is the prompt of one run and its result.
type exchange struct {
	conversationID, prompt, answer, privateTo string
	private                                   bool
}

// latestExchanges returns the latest exchanges of each conversation, the newest first.
func latestExchanges(ctx context.Context, c db.Conn, ids []string) (map[string][]exchange, error) {
	var rows db.Rows
	for _, id := range ids {
		rows.Add(id)
	}
	// The prompt is a run's first message in the user's role. Later ones ask the model to correct an answer.
	const prompt = `SELECT substr(p.text, 1, $4) FROM messages p
		WHERE p.run_id = m.run_id AND p.role = 'USER' ORDER BY p.id || '' LIMIT 1`
	const results = "conversation_id = v.id AND final AND NOT failed AND text NOT IN ('', $2) ORDER BY id DESC LIMIT $3"
	query := "SELECT m.conversation_id, COALESCE((" + prompt + "), ''), substr(m.text, 1, $4), m.private, m.private_to" +
		" FROM " + c.Table("$1", "id text") + " v " + c.EachOf("messages", "m", results) +
		" ORDER BY m.id DESC"
	columns := func(e *exchange) []any {
		return []any{&e.conversationID, &e.prompt, &e.answer, &e.private, &e.privateTo}
	}
	found, err := db.Collect(ctx, c, columns, query, rows, NothingToReport, maxExchanges, maxAnswerSize+1)
	return lo.GroupBy(found, func(e exchange) string { return e.conversationID }), err
}
