package rule

import (
	"belfry/ent"
	"belfry/ent/inboundhook"
	"belfry/ent/schedule"
)

var automationRules = Table{
	ent.TypeInboundHook: ChildOf(inboundhook.FieldScheduleID, schedule.Table, scheduleRule),
}
