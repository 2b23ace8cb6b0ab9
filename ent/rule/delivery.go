package rule

import (
	"belfry/ent"
	"belfry/ent/alert"
	"belfry/ent/delivery"
	"belfry/ent/notification"
	"belfry/ent/run"
	"belfry/ent/schedule"
)

var deliveryRules = Table{
	ent.TypeChannel:      {Read: Everyone},
	ent.TypeNotification: ChildOf(notification.FieldScheduleID, schedule.Table, scheduleRule),
	ent.TypeDelivery:     ChildOf(delivery.FieldRunID, run.Table, runRule),
	ent.TypeAlert:        {Read: Mine(alert.FieldUserID), Write: Mine(alert.FieldUserID)},
}
