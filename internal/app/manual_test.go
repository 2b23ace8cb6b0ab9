package app_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/app/apptest"
	"belfry/internal/channel/channeltest"
	"belfry/internal/llm/llmtest"
)

func readPage(t *testing.T, path string) string {
	page, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(page)
}

func TestTheExampleThatOpensAPageRuns(t *testing.T) {
	t.Parallel()
	for _, page := range []string{"schedules", "triggers", "agents", "flows", "data", "reports", "watches"} {
		t.Run(page, func(t *testing.T) {
			example := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(readPage(t, "../../docs/reference/"+page+".md"))
			require.NotNil(t, example)
			s := apptest.New(t)
			s.CreateModel(llmtest.Script(t, llmtest.Say("Süd sold most.")))
			salesDatabase(s.Client)
			mailChannel(s)
			createChannel(s, "Team", obj{"slack": obj{"url": channeltest.Start(t, chatRules["slack"]).URL}})
			s.Do(`mutation($yaml: String!) { applyManifest(input: {yaml: $yaml}) { __typename } }`, obj{"yaml": strings.ReplaceAll(example[1], "llama3.2", llmtest.Model)})
			id := s.Do(`{ schedules { nodes { id source } } }`).Get(`schedules.nodes.#(source!="SYSTEM").id`).Str
			assert.NotEmpty(t, s.AwaitRun(s.RunNow(id), "COMPLETED").Get("result").Str)
		})
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	link, heading := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`), regexp.MustCompile(`(?m)^#+ (.*)$`)
	code, dropped := regexp.MustCompile("(?s)```.*?```|`[^`\n]*`"), regexp.MustCompile(`[^\pL\pN_ -]`)
	for _, pattern := range []string{"../../*.md", "../../docs/*.md", "../../docs/*/*.md", "../../frontend/*.md"} {
		pages, err := filepath.Glob(pattern)
		require.NoError(t, err)
		require.NotEmpty(t, pages)
		for _, page := range pages {
			for _, found := range link.FindAllStringSubmatch(code.ReplaceAllString(readPage(t, page), ""), -1) {
				path := page
				if found[1] != "" {
					path = filepath.Join(filepath.Dir(page), found[1])
				}
				if _, err := os.Stat(path); !assert.NoError(t, err, page) || found[2] == "" {
					continue
				}
				var anchors []string
				for _, title := range heading.FindAllStringSubmatch(readPage(t, path), -1) {
					anchors = append(anchors, strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-"))
				}
				assert.Contains(t, anchors, found[2], "%s links to %s", page, found[0])
			}
		}
	}
}

func TestTheManualsAPIExamplesRun(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	variables := obj{"modelId": s.CreateModel(llmtest.Script(t, llmtest.Say("Hello")))}
	examples := regexp.MustCompile("(?s)```graphql\n(.*?)```").FindAllStringSubmatch(readPage(t, "../../docs/reference/api.md"), -1)
	require.NotEmpty(t, examples)
	for _, example := range examples {
		if strings.HasPrefix(example[1], "subscription") {
			changes := s.Subscribe(example[1], variables)
			s.RunNow(variables["id"].(string))
			changes.Await("runChanged.status", "COMPLETED")
		} else if id := s.Do(example[1], variables).Get("createSchedule.id").Str; id != "" {
			variables["id"] = id
		}
	}
}
