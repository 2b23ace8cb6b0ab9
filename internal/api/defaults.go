package api

import (
	"time"

	"belfry/ent/schedule"
)

// ScheduleDefaults is what a new schedule has where its input is silent, other than zeros. The server, the YAML
// format and the editor all read it. An event trigger and a target that asks then change the overlap and the autonomy.
func ScheduleDefaults() *CreateScheduleInput {
	return &CreateScheduleInput{
		TimeZone: new("UTC"), Effort: new(EffortAuto), Autonomy: new(schedule.AutonomyFULL), ConversationMode: new(schedule.ConversationModeOWN),
		FigureCheck: new(schedule.FigureCheckREPAIR), Language: new(schedule.LanguageEN),
		Policy: &PolicyInput{
			Overlap: new(schedule.OverlapSKIP), CatchUp: new(schedule.CatchUpLATEST), MaxRetries: new(2), RetryDelay: new(5 * time.Second),
			Timeout: new(10 * time.Minute), DeadLetterAfter: new(5), AutoResume: new(true),
		},
	}
}

// BudgetsID stands for the budgets where a thing is known by its id.
const BudgetsID = "budgets"
