package app_test

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"

	"belfry/internal/app/apptest"
)

const importTables = `mutation($input: ImportTablesInput!) { importTables(input: $input) { tables { name part sums notes } } }`

func TestASecondFileOfTheSameNameReplacesNothingUnasked(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		input := obj{"databaseId": salesDatabase(s.Client), "uploadId": uploadFile(s.Client, "sales.csv", "Region,Amount\nWest,7\n")}
		assert.Equal(t, "onConflict", s.Refused(importTables, obj{"input": input}).Field)
		input["onConflict"] = "REPLACE"
		assert.Equal(t, "It replaces the earlier table sales.", s.Do(importTables, obj{"input": input}).Get("importTables.tables.0.notes.0").Str)
	})
}

func TestAnImportsQuestionsAndNotesComeInTheCallersLanguage(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	input := obj{"uploadId": uploadFile(s.Client, "sales.csv", "Region,Amount\nNorth,10\nSouth,ca. 20\nTotal,30\n\n\nProduct,Units\nTea,5\n")}
	preview := func(language string) gjson.Result {
		const query = `query($input: ImportTablesInput!) { previewImport(input: $input) { name part sums notes question { field column message } } }`
		body := lo.Must(json.Marshal(obj{"query": query, "variables": obj{"input": input}}))
		_, answer := s.Request(http.MethodPost, "/graphql", body, "Content-Type", "application/json", "Belfry-Language", language)
		return gjson.GetBytes(answer, "data.previewImport")
	}
	assert.Contains(t, preview("de").Get("0.question.message").Str, `eine Summe in Zeile 4 ("Total | 30")`)
	assert.Equal(t, "summaryRows", s.Refused(importTables, obj{"input": input}).Field)

	input["summaryRows"] = "LEAVE_OUT"
	asked := preview("de")
	assert.Equal(t, `["columns","amount"]`, asked.Get("0.question.[field,column]").Raw)
	assert.Contains(t, asked.Get("0.question.message").Str, `Zeile 3, Spalte amount: "ca. 20" ist keine Zahl`)
	assert.Equal(t, `["sales_table_2",2,[null,"5"]]`, asked.Get("1.[name,part,sums]").Raw)
	assert.Equal(t, "columns", s.Refused(importTables, obj{"input": input}).Field)

	input["sheets"] = []obj{{"sheet": "", "part": 1, "columns": []obj{{"name": "Amount", "readAs": "NUMBERS"}}}, {"sheet": "", "part": 2, "skip": true}}
	assert.Contains(t, preview("de").Get("0.notes").String(), "Wie gewünscht ausgelassen: Zeile 4.")
	assert.Contains(t, preview("ko").Get("0.notes").String(), "숫자가 아닌 값 1개는 빈 값으로 저장합니다")
	assert.Equal(t, `[[null,"10"]]`, s.Do(importTables, obj{"input": input}).Get("importTables.tables.#.sums").Raw)
}
