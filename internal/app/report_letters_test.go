package app_test

import (
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"

	"belfry/internal/app/apptest"
	"belfry/internal/llm/llmtest"
)

// noLetter is a number that Unicode has not given to any letter, so that no font has it.
const noLetter = "\U00050000"

func TestARunWarnsOfLettersThatItsPDFLacks(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	_, mail := mailChannel(s)
	reasonOf := func(target obj, attach ...string) string {
		notification := lo.Assign(mail, obj{"recipients": []string{"bo@example.org"}, "attach": attach})
		runID := s.RunNow(s.CreateSchedule(obj{"prompt": "Report.", "target": target, "notifications": []obj{notification}}))
		s.AwaitRun(runID, "COMPLETED")
		return runField(s.Client, runID, "reason { code message }").Get("reason").Raw
	}
	agent := func(replies ...llmtest.Reply) obj {
		return obj{"agentId": s.CreateAgent(s.CreateModel(llmtest.Script(t, replies...)), obj{"charts": true})}
	}
	const warning = `{"code":"letters_missing","message":"The PDF shows boxes for letters that no font on the server has: ` + noLetter + `"}`

	assert.JSONEq(t, warning, reasonOf(agent(llmtest.Say("Sales in "+noLetter)), "PDF"))
	assert.Equal(t, "null", reasonOf(agent(llmtest.Say("Sales in "+noLetter)), "CSV"))
	assert.Equal(t, "null", reasonOf(agent(llmtest.Say("✅ Sales in 서울 and Київ rose in ₹")), "PDF"))

	drawn := llmtest.Call("create_chart", `{"kind":"bar","title":"Sales","columns":["town","n"],"rows":[["`+noLetter+`",1]]}`)
	assert.JSONEq(t, warning, reasonOf(agent(drawn, llmtest.Say("See the chart.")), "PDF"))
	assert.JSONEq(t, warning, reasonOf(tableOf(s.Client, regionsDatabase(s.Client), "SELECT '"+noLetter+"' AS town"), "PDF"))
}
