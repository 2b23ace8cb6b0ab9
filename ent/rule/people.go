package rule

import (
	"belfry/ent"
	"belfry/ent/revision"
	"belfry/ent/schedule"
	"belfry/ent/token"
)

// Grants and the audit log have no rule: a service reads a thing's grants once it knows the viewer as its owner.
var peopleRules = Table{
	ent.TypeUser:     {Read: Everyone},
	ent.TypeGroup:    {Read: Everyone},
	ent.TypeOrgUnit:  {Read: Everyone},
	ent.TypeToken:    Own(token.FieldUserID),
	ent.TypeRevision: {Read: Through(revision.FieldScheduleID, schedule.Table, scheduleRule.Read)},
}
