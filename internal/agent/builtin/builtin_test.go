package builtin

import (
	"strings"
	"testing"

	"belfry/ent"
	entschedule "belfry/ent/schedule"
	"belfry/internal/llm/tool"
	"belfry/internal/target"
)

func TestCalculate(t *testing.T) {
	// An empty result stands for a refusal.
	for expression, want := range map[string]string{
		"0.1 + 0.2":                 "0.3",
		"7 / 2":                     "3.5",
		"(1 + 2) ^ 2":               "9",
		"10000000000 * 10000000000": "100000000000000000000",
		"1 / 0":                     "",
		"1,000 + 1":                 "",
		"1..5":                      "",
		"(1 + 2":                    "",
	} {
		got, err := calculate(expression)
		if got != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %q, error %v", expression, got, err)
		}
	}
}

func TestWhichSchedulesAnAgentMayCreate(t *testing.T) {
	parent := &ent.Schedule{Autonomy: entschedule.AutonomyASK, MaxCostPerRun: 2}
	job := &tool.Job{Agent: &ent.Agent{}, Attempt: &target.Attempt{Schedule: parent}}
	for _, c := range []struct {
		args    scheduleArguments
		refusal string
	}{
		{scheduleArguments{Cron: "0 9 * * *"}, ""},
		{scheduleArguments{Every: "1m"}, ""},
		{scheduleArguments{Once: "2027-03-01T09:00:00+01:00"}, ""},
		{scheduleArguments{Event: "order.created"}, ""},
		{scheduleArguments{}, "give one of"},
		{scheduleArguments{Cron: "0 9 * * *", Every: "1h"}, "give one of"},
		{scheduleArguments{Cron: "* * * * * *"}, "five fields"},
		{scheduleArguments{Every: "59s"}, "a minute or more"},
		{scheduleArguments{Once: "tomorrow"}, "once must be a time"},
		{scheduleArguments{Every: "1h", Prompt: "Say {{vars.salary}}"}, "may not name a variable"},
	} {
		in, err := definition(job, c.args)
		switch {
		case c.refusal != "":
			if err == nil || !strings.Contains(err.Error(), c.refusal) {
				t.Errorf("%+v: got %v, want %q", c.args, err, c.refusal)
			}
		case err != nil:
			t.Errorf("%+v: %v", c.args, err)
		case *in.Autonomy != parent.Autonomy || *in.Policy.MaxCostPerRun != parent.MaxCostPerRun:
			t.Errorf("%+v: the new schedule has other limits than its parent", c.args)
		}
	}
}
