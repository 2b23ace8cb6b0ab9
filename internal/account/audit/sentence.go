package audit

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"belfry/ent"
	"belfry/ent/rule"
	"belfry/internal/access/ownable"
	"belfry/internal/tmpl/words"
)

// nouns and verbs make the sentence of an action that is the one followed by the other, such as deleteAgent.
var (
	verbs = map[string]string{"create": words.Mark("Created the %s “%s”"), "update": words.Mark("Changed the %s “%s”"), "delete": words.Mark("Deleted the %s “%s”")}
	nouns = map[string]string{"Schedules": "schedule", "McpServer": "MCP server", "ApiToken": "API token", "OrgUnit": "organisation unit", "RunAsUser": "run-as user"}
)

// sentences are those of the other actions, each for the name of its thing if it takes one.
var sentences = map[string]string{
	"signIn": words.Mark("Signed in"), "signOut": words.Mark("Signed out"), "setPassword": words.Mark("Set a password"),
	"changePassword": words.Mark("Set a password"), "createFirstAdmin": words.Mark("Set up Belfry"), "updateProfile": words.Mark("Changed their name"),
	"createPasswordLink": words.Mark("Made a password link for %s"), "setBudgets": words.Mark("Changed the budgets"),
	"setDefaultPermissions": words.Mark("Changed the default permissions"), "updateDeviceSettings": words.Mark("Changed the device settings"),
	"updateAlertSettings": words.Mark("Changed their alert settings"), "applyManifest": words.Mark("Applied a YAML file"),
	"pauseSchedule": words.Mark("Paused “%s”"), "resumeSchedule": words.Mark("Resumed “%s”"), "runNow": words.Mark("Ran “%s” by hand"),
	"testRun": words.Mark("Started a test run of “%s”"), "backfill": words.Mark("Backfilled “%s”"), "duplicateSchedule": words.Mark("Duplicated “%s”"),
	"copySchedule": words.Mark("Copied “%s” to other users"), "restoreScheduleVersion": words.Mark("Restored a version of “%s”"),
	"approveScheduleEdits": words.Mark("Approved the changes to “%s”"), "approveEdits": words.Mark("Approved the changes to “%s”"),
	"createInboundHook": words.Mark("Gave “%s” a new webhook address"), "deleteInboundHook": words.Mark("Removed the webhook address of “%s”"),
	"testChannel": words.Mark("Sent a test to “%s”"), "cancelRun": words.Mark("Cancelled a run"), "restartRun": words.Mark("Restarted a run"),
	"setRecipientDomains": words.Mark("Changed the recipients' domains"), "pinRun": words.Mark("Pinned a run as a flow"), "dropDelivery": words.Mark("Dropped a held message"),
	"decideApproval": words.Mark("Decided on an approval"), "resendDelivery": words.Mark("Sent a message again"),

	GroupsChanged:  words.Mark("Changed the groups of the user “%s”"),
	MembersChanged: words.Mark("Changed the members of the group “%s”"),
}

var capital = regexp.MustCompile(`\B[A-Z]`)

func spaced(name string) string { return strings.ToLower(capital.ReplaceAllString(name, " $0")) }

// Sentence says in English what an entry records. The ids in it are yet to be replaced by names.
func Sentence(e Entry) string {
	name, given := cmp.Or(e.ResourceName, e.ResourceID), gjson.ParseBytes(e.Details)
	switch input := given.Get("input"); {
	case e.Action == "transferOwnership" && given.Get("resourceIds").IsArray():
		return words.Say("Transferred %s from %s to %s", listed(given.Get("resourceIds")), name, given.Get("toUserId").Str)
	case e.Action == "transferOwnership":
		return words.Say("Transferred all that %s owns to %s", name, given.Get("toUserId").Str)
	case e.Action == "setGrants" && len(given.Get("grants").Array()) == 0:
		return words.Say("Stopped sharing “%s”", name)
	case e.Action == "setGrants":
		return words.Say("Shared “%s” with %s", name, listed(given.Get("[grants.#.userId,grants.#.groupId,grants.#.orgUnitId]|@flatten")))
	case e.Action != "updateUser":
	case input.Get("disabled").Type == gjson.True:
		return words.Say("Disabled the user “%s”", name)
	case input.Get("disabled").Type == gjson.False:
		return words.Say("Enabled the user “%s”", name)
	case input.Get("admin").Type == gjson.True:
		return words.Say("Made “%s” an admin", name)
	case input.Get("admin").Type == gjson.False:
		return words.Say("Took the admin right from “%s”", name)
	}
	if format, ok := sentences[e.Action]; ok {
		return strings.Replace(format, "%s", name, 1)
	}
	for verb, format := range verbs {
		if noun, ok := strings.CutPrefix(e.Action, verb); ok {
			return fmt.Sprintf(format, cmp.Or(nouns[noun], spaced(noun)), name)
		}
	}
	return strings.TrimSuffix(spaced(e.Action)+": "+name, ": ")
}

// listed names the first few.
func listed(ids gjson.Result) string {
	const most = 10
	var all []string
	for _, id := range ids.Array() {
		all = append(all, strings.Replace(id.Str, rule.EveryoneID, "everyone", 1))
	}
	if len(all) > most {
		all = append(all[:most], "…")
	}
	return strings.Join(all, ", ")
}

// SentenceOf returns the sentence of a stored entry. One that has none gets today's names.
func (l *Log) SentenceOf(ctx context.Context, e *ent.AuditEntry) (string, error) {
	if e.Sentence != "" {
		return e.Sentence, nil
	}
	return ownable.WithNames(ctx, l.DB.Conn, Sentence(Entry{Action: e.Action, ResourceID: e.ResourceID, ResourceName: e.ResourceName, Details: e.Details}))
}
