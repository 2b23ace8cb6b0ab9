package audit

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"belfry/ent"
	"belfry/ent/rule"
	"belfry/internal/access/ownable"
	"belfry/internal/db"
	"belfry/internal/i18n"
)

// verbs and nouns give the sentence of an action whose name is a verb followed by a noun, such as deleteAgent.
var (
	verbs = map[string]string{
		"create": i18n.Mark("Created the %s “%s”"),
		"update": i18n.Mark("Changed the %s “%s”"),
		"delete": i18n.Mark("Deleted the %s “%s”"),
	}
	nouns = map[string]string{
		"Agent":             i18n.Mark("agent"),
		"AlertRoute":        i18n.Mark("alert route"),
		"ApiToken":          i18n.Mark("API token"),
		"Channel":           i18n.Mark("channel"),
		"Conversation":      i18n.Mark("conversation"),
		"Dashboard":         i18n.Mark("dashboard"),
		"Database":          i18n.Mark("database"),
		"DatabaseTable":     i18n.Mark("database table"),
		"Device":            i18n.Mark("device"),
		"Document":          i18n.Mark("document"),
		"Flow":              i18n.Mark("flow"),
		"Group":             i18n.Mark("group"),
		"KnowledgeBase":     i18n.Mark("knowledge base"),
		"LinkedTable":       i18n.Mark("linked table"),
		"EmptyDatabase":     i18n.Mark("database"),
		"MaintenanceWindow": i18n.Mark("maintenance window"),
		"McpServer":         i18n.Mark("MCP server"),
		"Memory":            i18n.Mark("memory"),
		"Model":             i18n.Mark("model"),
		"OrgUnit":           i18n.Mark("organisation unit"),
		"Pool":              i18n.Mark("pool"),
		"Provider":          i18n.Mark("provider"),
		"RunAsUser":         i18n.Mark("run-as user"),
		"Schedule":          i18n.Mark("schedule"),
		"Schedules":         i18n.Mark("schedule"),
		"SchedulerUser":     i18n.Mark("scheduler user"),
		"Script":            i18n.Mark("script"),
		"ScriptFolder":      i18n.Mark("script folder"),
		"User":              i18n.Mark("user"),
		"Variable":          i18n.Mark("variable"),
	}
)

// sentences has the sentences of the other actions. A %s stands for the name of the thing.
var sentences = map[string]string{
	"signIn":                 i18n.Mark("Signed in"),
	"signOut":                i18n.Mark("Signed out"),
	"setPassword":            i18n.Mark("Set a password"),
	"changePassword":         i18n.Mark("Set a password"),
	"createFirstAdmin":       i18n.Mark("Set up Belfry"),
	"updateProfile":          i18n.Mark("Changed their name"),
	"createPasswordLink":     i18n.Mark("Made a password link for %s"),
	"setBudgets":             i18n.Mark("Changed the budgets"),
	"setDefaultPermissions":  i18n.Mark("Changed the default permissions"),
	"updateDeviceSettings":   i18n.Mark("Changed the device settings"),
	"updateAlertSettings":    i18n.Mark("Changed their alert settings"),
	"applyManifest":          i18n.Mark("Applied a YAML file"),
	"pauseSchedule":          i18n.Mark("Paused “%s”"),
	"resumeSchedule":         i18n.Mark("Resumed “%s”"),
	"runNow":                 i18n.Mark("Ran “%s” by hand"),
	"testRun":                i18n.Mark("Started a test run of “%s”"),
	"backfill":               i18n.Mark("Backfilled “%s”"),
	"duplicateSchedule":      i18n.Mark("Duplicated “%s”"),
	"copySchedule":           i18n.Mark("Copied “%s” to other users"),
	"restoreScheduleVersion": i18n.Mark("Restored a version of “%s”"),
	"approveScheduleEdits":   i18n.Mark("Approved the changes to “%s”"),
	"approveEdits":           i18n.Mark("Approved the changes to “%s”"),
	"createInboundHook":      i18n.Mark("Gave “%s” a new webhook address"),
	"deleteInboundHook":      i18n.Mark("Removed the webhook address of “%s”"),
	"testChannel":            i18n.Mark("Sent a test to “%s”"),
	"cancelRun":              i18n.Mark("Cancelled a run"),
	"restartRun":             i18n.Mark("Restarted a run"),
	"setRecipientDomains":    i18n.Mark("Changed the recipients' domains"),
	"pinRun":                 i18n.Mark("Pinned a run as a flow"),
	"dropDelivery":           i18n.Mark("Dropped a held message"),
	"decideApproval":         i18n.Mark("Decided on an approval"),
	"resendDelivery":         i18n.Mark("Sent a message again"),
	"addDocument":            i18n.Mark("Added the document “%s”"),
	"draftSchedule":          i18n.Mark("Asked a model to draft a schedule"),
	"endMaintenanceWindow":   i18n.Mark("Ended the maintenance window “%s”"),
	"endSession":             i18n.Mark("Ended a session"),
	"enrollDevice":           i18n.Mark("Enrolled the device “%s”"),
	"importTables":           i18n.Mark("Imported tables into “%s”"),
	"linkTable":              i18n.Mark("Linked a table in “%s”"),
	"refreshLinkedTable":     i18n.Mark("Refreshed the linked table “%s”"),
	"rehearse":               i18n.Mark("Rehearsed a run"),
	"renewDeviceToken":       i18n.Mark("Gave the device “%s” a new token"),
	"replyToConversation":    i18n.Mark("Replied in a conversation"),
	"revokeDashboardLink":    i18n.Mark("Revoked the link to a dashboard"),
	"revokeReaderLink":       i18n.Mark("Revoked the links to a report"),
	"askAboutRun":            i18n.Mark("Asked a question about a report"),
	"revokeDeviceToken":      i18n.Mark("Revoked the token of the device “%s”"),
	"setMcpServerToken":      i18n.Mark("Set their own token for “%s”"),
	"signInToMcpServer":      i18n.Mark("Began a sign-in for “%s”"),
	"signInToVariable":       i18n.Mark("Began a sign-in for “%s”"),
	"suspendTokens":          i18n.Mark("Suspended the API tokens of “%s”"),
	"testProvider":           i18n.Mark("Tested a provider"),

	GroupsChanged:  i18n.Mark("Changed the groups of the user “%s”"),
	MembersChanged: i18n.Mark("Changed the members of the group “%s”"),
}

var capital = regexp.MustCompile(`\B[A-Z]`)

func spaced(name string) string { return strings.ToLower(capital.ReplaceAllString(name, " $0")) }

// Sentence says what an entry records. The ids in it are yet to be replaced by names.
func Sentence(e Entry) i18n.Text {
	name := cmp.Or(e.ResourceName, e.ResourceID)
	args := gjson.ParseBytes(e.Details)
	switch e.Action {
	case "transferOwnership":
		return transferSentence(name, args)
	case "setGrants":
		return grantsSentence(name, args)
	case "updateUser":
		if sentence, ok := userRightsSentence(name, args.Get("input")); ok {
			return sentence
		}
	}
	if format, ok := sentences[e.Action]; ok {
		return i18n.Say(format, name)
	}
	for verb, format := range verbs {
		if noun, ok := strings.CutPrefix(e.Action, verb); ok {
			return i18n.Say(format, i18n.Word(cmp.Or(nouns[noun], spaced(noun))), name)
		}
	}
	return i18n.Plain(strings.TrimSuffix(spaced(e.Action)+": "+name, ": "))
}

func transferSentence(from string, args gjson.Result) i18n.Text {
	to := args.Get("toUserId").Str
	if chosen := args.Get("resourceIds"); chosen.IsArray() {
		return i18n.Say("Transferred %s from %s to %s", listed(chosen), from, to)
	}
	return i18n.Say("Transferred all that %s owns to %s", from, to)
}

func grantsSentence(name string, args gjson.Result) i18n.Text {
	if len(args.Get("grants").Array()) == 0 {
		return i18n.Say("Stopped sharing “%s”", name)
	}
	grantees := args.Get("[grants.#.userId,grants.#.groupId,grants.#.orgUnitId]|@flatten")
	return i18n.Say("Shared “%s” with %s", name, listed(grantees))
}

// userRightsSentence reports false for an edit that neither enables nor disables a user, nor changes the admin right.
func userRightsSentence(name string, input gjson.Result) (i18n.Text, bool) {
	switch {
	case input.Get("disabled").Type == gjson.True:
		return i18n.Say("Disabled the user “%s”", name), true
	case input.Get("disabled").Type == gjson.False:
		return i18n.Say("Enabled the user “%s”", name), true
	case input.Get("admin").Type == gjson.True:
		return i18n.Say("Made “%s” an admin", name), true
	case input.Get("admin").Type == gjson.False:
		return i18n.Say("Took the admin right from “%s”", name), true
	}
	return "", false
}

// listed joins the first few ids of a JSON array.
func listed(ids gjson.Result) i18n.Text {
	const most = 10
	var all []i18n.Text
	for _, id := range ids.Array() {
		if id.Str == rule.EveryoneID {
			all = append(all, i18n.Say("everyone"))
		} else {
			all = append(all, i18n.Plain(id.Str))
		}
	}
	if len(all) > most {
		all = append(all[:most], i18n.Plain("…"))
	}
	return i18n.Join(all, ", ")
}

// namedSentence is Sentence with today's names in place of the ids.
func namedSentence(ctx context.Context, c db.Conn, e Entry) (i18n.Text, error) {
	var failure error
	sentence := Sentence(e).Map(func(text string) string {
		named, err := ownable.WithNames(ctx, c, text)
		failure = errors.Join(failure, err)
		return named
	})
	return sentence, failure
}

// SentenceOf returns the sentence of a stored entry. One that has none gets today's names.
func (l *Log) SentenceOf(ctx context.Context, e *ent.AuditEntry) (i18n.Text, error) {
	if e.Sentence != "" {
		return e.Sentence, nil
	}
	entry := Entry{Action: e.Action, ResourceID: e.ResourceID, ResourceName: e.ResourceName, Details: e.Details}
	return namedSentence(ctx, l.DB.Conn, entry)
}
