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
	"belfry/internal/i18n"
)

// nouns and verbs make the sentence of an action that is the one followed by the other, such as deleteAgent.
var (
	verbs = map[string]string{"create": i18n.Mark("Created the %s “%s”"), "update": i18n.Mark("Changed the %s “%s”"), "delete": i18n.Mark("Deleted the %s “%s”")}
	nouns = map[string]string{"Schedules": "schedule", "McpServer": "MCP server", "ApiToken": "API token", "OrgUnit": "organisation unit", "RunAsUser": "run-as user"}
)

// sentences are those of the other actions, each for the name of its thing if it takes one.
var sentences = map[string]string{
	"signIn": i18n.Mark("Signed in"), "signOut": i18n.Mark("Signed out"), "setPassword": i18n.Mark("Set a password"),
	"changePassword": i18n.Mark("Set a password"), "createFirstAdmin": i18n.Mark("Set up Belfry"), "updateProfile": i18n.Mark("Changed their name"),
	"createPasswordLink": i18n.Mark("Made a password link for %s"), "setBudgets": i18n.Mark("Changed the budgets"),
	"setDefaultPermissions": i18n.Mark("Changed the default permissions"), "updateDeviceSettings": i18n.Mark("Changed the device settings"),
	"updateAlertSettings": i18n.Mark("Changed their alert settings"), "applyManifest": i18n.Mark("Applied a YAML file"),
	"pauseSchedule": i18n.Mark("Paused “%s”"), "resumeSchedule": i18n.Mark("Resumed “%s”"), "runNow": i18n.Mark("Ran “%s” by hand"),
	"testRun": i18n.Mark("Started a test run of “%s”"), "backfill": i18n.Mark("Backfilled “%s”"), "duplicateSchedule": i18n.Mark("Duplicated “%s”"),
	"copySchedule": i18n.Mark("Copied “%s” to other users"), "restoreScheduleVersion": i18n.Mark("Restored a version of “%s”"),
	"approveScheduleEdits": i18n.Mark("Approved the changes to “%s”"), "approveEdits": i18n.Mark("Approved the changes to “%s”"),
	"createInboundHook": i18n.Mark("Gave “%s” a new webhook address"), "deleteInboundHook": i18n.Mark("Removed the webhook address of “%s”"),
	"testChannel": i18n.Mark("Sent a test to “%s”"), "cancelRun": i18n.Mark("Cancelled a run"), "restartRun": i18n.Mark("Restarted a run"),
	"setRecipientDomains": i18n.Mark("Changed the recipients' domains"), "pinRun": i18n.Mark("Pinned a run as a flow"), "dropDelivery": i18n.Mark("Dropped a held message"),
	"decideApproval": i18n.Mark("Decided on an approval"), "resendDelivery": i18n.Mark("Sent a message again"),

	GroupsChanged:  i18n.Mark("Changed the groups of the user “%s”"),
	MembersChanged: i18n.Mark("Changed the members of the group “%s”"),
}

var capital = regexp.MustCompile(`\B[A-Z]`)

func spaced(name string) string { return strings.ToLower(capital.ReplaceAllString(name, " $0")) }

// Sentence says in English what an entry records. The ids in it are yet to be replaced by names.
func Sentence(e Entry) string {
	name, given := cmp.Or(e.ResourceName, e.ResourceID), gjson.ParseBytes(e.Details)
	switch input := given.Get("input"); {
	case e.Action == "transferOwnership" && given.Get("resourceIds").IsArray():
		return i18n.Say("Transferred %s from %s to %s", listed(given.Get("resourceIds")), name, given.Get("toUserId").Str)
	case e.Action == "transferOwnership":
		return i18n.Say("Transferred all that %s owns to %s", name, given.Get("toUserId").Str)
	case e.Action == "setGrants" && len(given.Get("grants").Array()) == 0:
		return i18n.Say("Stopped sharing “%s”", name)
	case e.Action == "setGrants":
		return i18n.Say("Shared “%s” with %s", name, listed(given.Get("[grants.#.userId,grants.#.groupId,grants.#.orgUnitId]|@flatten")))
	case e.Action != "updateUser":
	case input.Get("disabled").Type == gjson.True:
		return i18n.Say("Disabled the user “%s”", name)
	case input.Get("disabled").Type == gjson.False:
		return i18n.Say("Enabled the user “%s”", name)
	case input.Get("admin").Type == gjson.True:
		return i18n.Say("Made “%s” an admin", name)
	case input.Get("admin").Type == gjson.False:
		return i18n.Say("Took the admin right from “%s”", name)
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
