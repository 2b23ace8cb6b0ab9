package conversation

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/samber/lo"

	"belfry/ent/run"
	"belfry/internal/db"
	"belfry/internal/figure"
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

// History is what a model sees of a conversation's earlier runs.
type History struct {
	// Turns are prompts with their results, the oldest first.
	Turns []llm.Message
	// Results are the same results, as evidence.
	Results []figure.Source
	// Private says that one of them is private.
	Private bool
}

// History returns the latest prompts with their results. The schedule's last result is among them, however many follow-ups came after it.
// It leaves out runs with no result. It also leaves out tool calls and reasoning, so that shortening
// the history can never separate a call from its result.
func (l *Log) History(ctx context.Context) (History, error) {
	if l == nil {
		return History{}, nil
	}
	latest, err := l.exchanges(ctx, anyRun)
	if err == nil && len(latest) == maxExchanges && lo.EveryBy(latest, func(e exchange) bool { return e.isFollowUp }) {
		var scheduled []exchange
		scheduled, err = l.exchanges(ctx, noFollowUp)
		latest = append(latest, lo.Slice(scheduled, 0, 1)...)
	}
	// After a transfer, the former owner's private results are hidden from the new owner's runs.
	latest = lo.Filter(latest, func(e exchange, _ int) bool { return e.privateTo == "" || e.privateTo == l.Attempt.Schedule.OwnerID })

	var history History
	for _, e := range slices.Backward(fitting(latest)) {
		history.Turns = append(history.Turns, llm.Message{Role: llm.RoleUser, Text: e.prompt}, llm.Message{Role: llm.RoleAssistant, Text: e.answer})
		history.Private = history.Private || e.private
		if strings.ContainsAny(e.answer, "0123456789") {
			history.Results = append(history.Results, e.asEvidence(l.Attempt.Run.Origin == run.OriginFOLLOW_UP))
		}
	}
	return history, err
}

// fitting shortens exchanges, the newest first, and keeps as many as there is room for. The last result has its room before any other.
func fitting(latest []exchange) (kept []exchange) {
	for i, e := range latest {
		latest[i].prompt = tmpl.Shorten(cmp.Or(e.prompt, "Give the result of the scheduled run."), maxPromptSize)
		latest[i].answer = tmpl.Shorten(e.answer, maxAnswerSize)
	}
	last, lastAt, _ := lo.FindIndexOf(latest, func(e exchange) bool { return !e.isFollowUp })
	room := maxHistorySize - last.size()
	for i, e := range latest {
		if i != lastAt {
			room -= e.size()
		}
		// A follow-up makes no sense without the answer just before it.
		if room >= 0 || i == lastAt || i == 0 {
			kept = append(kept, e)
		}
	}
	return kept
}

// exchange is the prompt of one run and its result.
type exchange struct {
	conversationID, prompt, answer, privateTo string
	private, isFollowUp                       bool
	// wasChecked says that the result had figures that were checked. figures has them as JSON, if one of them was in doubt.
	wasChecked bool
	figures    string
}

func (e exchange) size() int {
	return utf8.RuneCountInString(e.prompt) + utf8.RuneCountInString(e.answer)
}

// asEvidence makes a source of the result. A follow-up is about a result, and so is checked against it if that was checked itself.
func (e exchange) asEvidence(forFollowUp bool) figure.Source {
	var figures []*figure.Figure
	_ = json.Unmarshal([]byte(e.figures), &figures) // most runs have none that are in doubt
	return figure.Source{Name: "earlier result", Text: e.answer, Report: true, Doubted: figure.Missing(figures), Current: forFollowUp && e.wasChecked}
}

// The conditions by which exchanges are chosen.
const (
	anyRun     = ""
	noFollowUp = "EXISTS (SELECT 1 FROM runs WHERE runs.id = run_id AND origin <> 'FOLLOW_UP') AND "
)

func (l *Log) exchanges(ctx context.Context, condition string) ([]exchange, error) {
	d := l.Attempt.DB
	return db.Each(ctx, d, "exchanges "+condition, l.ConversationID, func(ctx context.Context, ids []string) (map[string][]exchange, error) {
		return latestExchanges(ctx, d.Conn, ids, condition)
	})
}

// latestExchanges returns the latest exchanges of each conversation, the newest first.
func latestExchanges(ctx context.Context, c db.Conn, ids []string, condition string) (map[string][]exchange, error) {
	var rows db.Rows
	for _, id := range ids {
		rows.Add(id)
	}
	// The prompt is a run's first message in the user's role. Later ones ask the model to correct an answer.
	const prompt = `SELECT substr(p.text, 1, $4) FROM messages p
		WHERE p.run_id = m.run_id AND p.role = 'USER' ORDER BY p.id || '' LIMIT 1`
	const results = "conversation_id = v.id AND final AND NOT failed AND text NOT IN ('', $2) ORDER BY id DESC LIMIT $3"
	ofRun := func(value, otherwise string) string {
		return "COALESCE((SELECT " + value + " FROM runs r WHERE r.id = m.run_id), " + otherwise + ")"
	}
	aboutRun := ofRun("r.origin = 'FOLLOW_UP'", "FALSE") + ", " + ofRun("r.figure_count > 0", "FALSE") + ", " +
		ofRun("CASE WHEN r.figures_traced < r.figure_count THEN CAST(r.figures AS text) END", "''")
	query := "SELECT m.conversation_id, COALESCE((" + prompt + "), ''), substr(m.text, 1, $4), m.private, m.private_to, " + aboutRun +
		" FROM " + c.Table("$1", "id text") + " v " + c.EachOf("messages", "m", condition+results) +
		" ORDER BY m.id DESC"
	columns := func(e *exchange) []any {
		return []any{&e.conversationID, &e.prompt, &e.answer, &e.private, &e.privateTo, &e.isFollowUp, &e.wasChecked, &e.figures}
	}
	found, err := db.Collect(ctx, c, columns, query, rows, NothingToReport, maxExchanges, maxAnswerSize+1)
	return lo.GroupBy(found, func(e exchange) string { return e.conversationID }), err
}
