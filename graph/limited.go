package graph

import (
	"context"
	"slices"
	"strings"

	"github.com/99designs/gqlgen/graphql"

	"belfry/internal/access"
	"belfry/internal/apperr"
)

// What an API token may ask for when it is limited: to running, or to a tag, which may also manage those schedules.
var (
	forRunning = strings.Fields("viewer schedule schedules scheduleByKey run runs failureCauses health runChanged scheduleChanged runNow restartRun cancelRun publishEvent")
	forTag     = strings.Fields("createSchedule createSchedules updateSchedule pauseSchedule resumeSchedule deleteSchedule testRun backfill backfillCount previewTrigger scheduleDefaults")
)

// withinLimits refuses a root field that the viewer's token does not reach.
func withinLimits(ctx context.Context, field *graphql.FieldContext) error {
	v, name := access.From(ctx), field.Field.Name
	if v == nil || !v.Limited() || !slices.Contains([]string{"Query", "Mutation", "Subscription"}, field.Object) || strings.HasPrefix(name, "__") ||
		slices.Contains(forRunning, name) || !v.RunOnly && slices.Contains(forTag, name) {
		return nil
	}
	return apperr.Forbidden("this API token is limited, and does not reach %s", name)
}
