package manifest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"belfry/internal/client"
	"belfry/internal/trigger"
)

// listSchedules reads the schedules that a manifest covers, and the names of others that they follow.
func listSchedules(ctx context.Context, api client.API, selection, ownerID string, all bool) ([]map[string]any, error) {
	list := func(selection string, filter client.Vars) ([]map[string]any, error) {
		written, err := client.List[json.RawMessage](ctx, api, `query($first: Int, $after: Cursor, $filter: ScheduleFilter) {
			schedules(first: $first, after: $after, filter: $filter) { nodes { `+selection+` } pageInfo { hasNextPage endCursor } }
		}`, client.Vars{"filter": filter}, 0, nil)
		if err != nil {
			return nil, err
		}
		rows, err := decodeRows(written)
		for i, row := range rows {
			if audience := gjson.GetBytes(written[i], "input.audienceRows"); audience.IsArray() {
				dig[map[string]any](row, "input")["audienceRows"] = document(audience.Raw)
			}
		}
		return rows, err
	}
	if all {
		return list(selection, nil)
	}
	rows, err := list(selection, client.Vars{"ownerId": ownerID})
	if err != nil {
		return nil, err
	}
	foreign := map[string]bool{}
	for _, row := range rows {
		if _, id, ok := splitEvent(dig[string](row, "input", "trigger", "event", "name")); ok {
			foreign[id] = true
		}
		for _, id := range dig[[]any](row, "input", "afterScheduleIds") {
			foreign[dig[string](id)] = true
		}
	}
	for _, row := range rows {
		delete(foreign, dig[string](row, "id"))
	}
	if len(foreign) == 0 {
		return rows, nil
	}
	followed, err := list("id name", client.Vars{"ids": slices.Collect(maps.Keys(foreign))})
	return append(rows, followed...), err
}

// scheduleAsInput turns a schedule into the API's input. It leaves out what a file need not say, and marks the secrets.
func scheduleAsInput(row map[string]any, mask string) {
	maps.Copy(row, dig[map[string]any](row, "input"))
	if row["paused"] != true {
		delete(row, "paused")
	}
	trigger := dig[map[string]any](row, "trigger")
	policy := dig[map[string]any](row, "policy")
	if strings.ToLower(dig[string](policy, "overlap")) == usualOverlap(trigger["event"] != nil) {
		delete(policy, "overlap")
	}
	// An agent's autonomy is always written, since a new schedule's differs from what a stored one may have.
	if row["autonomy"] == "FULL" && dig[any](row, "target", "agentId") == nil && dig[any](row, "target", "watch") == nil {
		delete(row, "autonomy")
	}
	for _, kind := range trigger {
		if dig[any](kind, "timeZone") != nil {
			delete(row, "timeZone")
		}
	}
	headers := dig[map[string]any](row, "target", "handler", "config", "headers")
	for name, value := range headers {
		if value == mask {
			headers[name] = secret{}
		}
	}
	if config := dig[map[string]any](row, "target", "handler", "config"); config["signingSecret"] == mask {
		config["signingSecret"] = secret{}
	}
	if mailbox := dig[map[string]any](row, "target", "watch", "source", "mailbox"); mailbox != nil && mailbox["connection"] == nil {
		mailbox["password"] = secret{}
	}
	flowAsInput(row)
	for _, n := range objects(row, "notifications") {
		if n["channelId"] == nil {
			n["url"] = secret{}
		}
	}
}

func usualOverlap(onEvent bool) string {
	if onEvent {
		return "queue"
	}
	return "skip"
}

// settle completes an update's values with the fields that have no fixed default. A file that does not say
// paused or autonomy leaves them as they are, and the overlap that it leaves out depends on the trigger.
func settle(values, wanted map[string]any) {
	for _, key := range []string{"paused", "autonomy"} {
		if wanted[key] == nil {
			delete(values, key)
		}
	}
	usual := usualOverlap(dig[any](wanted, "trigger", "event") != nil)
	policy := dig[map[string]any](values, "policy")
	switch {
	case policy != nil && policy["overlap"] == nil:
		policy["overlap"] = usual
	case policy == nil && values["trigger"] != nil:
		values["policy"] = map[string]any{"overlap": cmp.Or(dig[string](wanted, "policy", "overlap"), usual)}
	}
}

// splitEvent splits an event of one schedule's runs after its colon.
func splitEvent(name string) (event, schedule string, ok bool) {
	event, schedule, ok = trigger.RunEvent(name)
	return event + ":", schedule, ok && schedule != ""
}

// follows splits the event of a schedule that follows another, as a manifest or the API's input has it.
func follows(schedule map[string]any) (event, followed string, ok bool) {
	return splitEvent(dig[string](schedule, "trigger", "event", "name"))
}

// continueNotifications gives the notifications of an update the ids of the stored ones that they
// continue, so that a direct address is kept and "on change" remembers its last result.
func continueNotifications(input map[string]any, e *entry, t *thing) error {
	inputs := objects(input, "notifications")
	wanted := objects(e.value, "notifications")
	rows := objects(t.row, "notifications")
	stored := objects(t.value, "notifications")
	taken := make([]bool, len(stored))
	match := func(same func(want, have int) bool) {
		for i, n := range inputs {
			for j := range stored {
				if n["id"] == nil && !taken[j] && same(i, j) {
					n["id"] = rows[j]["id"]
					taken[j] = true
				}
			}
		}
	}
	match(func(i, j int) bool {
		return wanted[i]["channel"] == stored[j]["channel"] && dig[secret](wanted[i], "url").env == dig[secret](stored[j], "url").env
	})
	// When the file names an address by another variable than an export would, only its place in the list can match it.
	match(func(i, j int) bool {
		return len(wanted) == len(stored) && i == j && wanted[i]["url"] != nil && stored[j]["url"] != nil
	})
	for i, n := range inputs {
		if url, ok := wanted[i]["url"].(secret); ok && !url.given && n["id"] == nil {
			return missingSecret(fmt.Sprintf("notifications.%d.url", i), url)
		}
	}
	return nil
}
