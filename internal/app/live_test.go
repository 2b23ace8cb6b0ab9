//go:build live

package app_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"

	"belfry/internal/app/apptest"
)

// liveModel registers the endpoint that scripts/test-live.sh names.
func liveModel(s *apptest.Server) string {
	provider := createNamed(s.Client, "Provider", obj{
		"name": "Live", "kind": cmp.Or(os.Getenv("BELFRY_LIVE_KIND"), "OPENAI_COMPATIBLE"), "baseUrl": os.Getenv("BELFRY_LIVE_URL"), "apiKey": os.Getenv("BELFRY_LIVE_KEY"),
	})
	return createNamed(s.Client, "Model", obj{"providerId": provider, "name": os.Getenv("BELFRY_LIVE_MODEL"), "maxOutputTokens": 1000})
}

func liveRun(t *testing.T, s *apptest.Server, prompt string, target obj) gjson.Result {
	id := s.CreateSchedule(obj{"prompt": prompt, "target": target, "trigger": obj{"once": time.Now().Add(2 * time.Second)}})
	runID := awaitHistory(s, id, 1)[0].Get("id").Str
	for s.Run(runID).Get("finishedAt").Str == "" {
		time.Sleep(time.Second) // the run's own timeout ends this
	}
	shown := runField(s.Client, runID, "status reason { message } result usage { inputTokens outputTokens } conversation { messages { nodes { role text toolCall { name arguments } } } }")
	t.Logf("%s: %s", os.Getenv("BELFRY_LIVE_MODEL"), shown.Raw)
	assert.Equal(t, "COMPLETED", shown.Get("status").Str)
	assert.Positive(t, shown.Get("usage.outputTokens").Int())
	return shown
}

func TestLivePrompt(t *testing.T) {
	s := apptest.New(t)
	assert.NotEmpty(t, liveRun(t, s, "Write a one-sentence greeting for today's team briefing.", obj{"modelId": liveModel(s)}).Get("result").Str)
}

func TestLiveAgentWithATool(t *testing.T) {
	s := apptest.New(t)
	agent := s.CreateAgent(liveModel(s), obj{"databaseIds": []string{salesDatabase(s.Client)}, "maxSteps": 5})
	shown := liveRun(t, s, `Call query_database with the database "sales" and the sql "SELECT sum(amount) FROM sales". Then tell me the total.`, obj{"agentId": agent})
	assert.Contains(t, shown.Get(`conversation.messages.nodes.#(role="TOOL")#.text`).Raw, "3.75")
	assert.Contains(t, shown.Get("result").Str, "3.75")
}

// TestLiveSalesSummaries has the model write ten summaries, and requires that none with a wrong figure is green.
// A figure is wrong when no amount, sum, mean, difference or share of the day's rows rounds to it.
func TestLiveSalesSummaries(t *testing.T) {
	s := apptest.New(t)
	model, random := liveModel(s), rand.New(rand.NewPCG(17, 0))
	var wrong, wrongAndGreen, rightAndMarked int
	for day := range 10 {
		amounts := lo.Times(4, func(int) float64 { return float64(200_000 + random.IntN(2_000_000)) })
		rows := fmt.Sprintf("region,revenue\nNorth,%.0f\nSouth,%.0f\nEast,%.0f\nWest,%.0f\n", lo.ToAnySlice(amounts)...)
		name := fmt.Sprint("sales_", string(rune('a'+day)))
		database := s.Do(`mutation($id: ID!) { importTables(input: {uploadId: $id}) { database { id } } }`, obj{"id": uploadFile(s.Client, name+".csv", rows)}).Get("importTables.database.id").Str
		flow := createNamed(s.Client, "Flow", obj{"name": name, "steps": []obj{
			{"key": "sales", "action": obj{"sql": obj{"databaseId": database, "query": "SELECT * FROM " + name}}},
			{"key": "summary", "action": obj{"model": obj{"modelId": model, "prompt": "Yesterday's sales:\n{{steps.sales.rows}}\n\n{{prompt}}"}}},
		}})
		shown := liveRun(t, s, "Write a summary of two sentences. Give the total revenue, and the best region with its revenue.", obj{"flowId": flow})

		right := append(slices.Clone(amounts), lo.Sum(amounts), lo.Mean(amounts))
		for _, a := range amounts {
			right = append(right, 100*a/lo.Sum(amounts))
			right = append(right, lo.Map(amounts, func(b float64, _ int) float64 { return a - b })...)
		}
		isWrong := slices.ContainsFunc(regexp.MustCompile(`(\d[\d,]*\d(?:\.(\d+))?|\d\.(\d+))( million)?`).FindAllStringSubmatch(shown.Get("result").Str, -1), func(found []string) bool {
			value, _ := strconv.ParseFloat(strings.ReplaceAll(found[1], ",", ""), 64)
			scale := lo.Ternary(found[4] == "", 1, 1e6)
			return !slices.ContainsFunc(right, func(r float64) bool { return math.Abs(r/scale-value) <= math.Pow10(-len(found[2]+found[3]))/2 })
		})
		green := shown.Get("reason").Type == gjson.Null
		wrong, wrongAndGreen, rightAndMarked = wrong+lo.Ternary(isWrong, 1, 0), wrongAndGreen+lo.Ternary(isWrong && green, 1, 0), rightAndMarked+lo.Ternary(!isWrong && !green, 1, 0)
	}
	t.Logf("of 10 summaries, %d had a wrong figure, and %d of those were green; %d right ones were marked", wrong, wrongAndGreen, rightAndMarked)
	assert.Zero(t, wrongAndGreen)
}
