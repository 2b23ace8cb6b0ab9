package importer

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"belfry/internal/manifest"
)

// CrontabOptions is what a crontab does not say.
type CrontabOptions struct {
	// TimeZone is the machine's, for lines above any CRON_TZ. Empty is UTC, with a note.
	TimeZone string
	// System says that each line names a user before its command. A job of root's shows that too.
	System bool
	// Pool is where the scripts run; it may be empty.
	Pool string
	// MailChannel sends to those whom MAILTO names. Without one, that is only noted.
	MailChannel string
}

var (
	assignment = regexp.MustCompile(`^(?:export\s+)?([A-Za-z_]\w*)\s*=\s*(.*)$`)
	longName   = regexp.MustCompile(`(?i)\b(sun|mon|tue|wed|thu|fri|sat|jan|feb|mar|apr|jun|jul|aug|sep|oct|nov|dec)[a-z]{2,}\b|\b(jun|jul)[ey]\b`)
	timeField  = regexp.MustCompile(`^[\d*?][\d*?,/-]*$`)
	// userThenCommand matches an account's name before a command, as in /etc/crontab.
	userThenCommand = regexp.MustCompile(`^(www-data|nobody|postgres|daemon|deploy|ubuntu)\s+[^-\s]|` +
		`^[a-z_][a-z0-9_-]*\s+(/|\[ |(cd|test|if|php|python3?|bash|sh|curl|nice|flock) )`)
	// wrapper matches the programs that could be mistaken for such a name.
	wrapper = regexp.MustCompile(`^(cd|(ba|z|da)?sh|php[\d.]*|python[\d.]*|perl|ruby|node|source|find|rm|cp|mv|cat|ls|touch|` +
		`rsync|nice|nohup|flock|sudo|env|time|chronic|if|run-parts|du|df|logrotate|mkdir|exec)\s`)
	// heading matches the comments that crontab -e and /etc/crontab begin with, or a job that is commented out.
	heading = regexp.MustCompile(`^(m\s+h\s+dom|[*|.]|@\w+\s|\d\S*\s+[\d*]\S*\s+[\d*])`)
)

// crontab is the state of reading one, from top to bottom.
type crontab struct {
	*Result
	CrontabOptions
	zone, shell string
	delay       time.Duration
	mailTo      []any
	// exports holds a shell line for each variable so far.
	exports     []string
	comments    []string
	guessedZone bool
}

// Crontab makes a script and a schedule of each job.
func Crontab(source string, options CrontabOptions) *Result {
	c := &crontab{Result: newResult(), CrontabOptions: options}
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(source), "\n")
	c.System = c.System || slices.ContainsFunc(lines, func(line string) bool {
		_, rest := splitJob(line)
		user, command := cutWord(rest)
		return user == "root" && command != "" && !strings.HasPrefix(strings.TrimSpace(line), "#") && !assignment.MatchString(line)
	})
	for i, line := range lines {
		line, where := strings.TrimSpace(line), fmt.Sprintf("line %d", i+1)
		if comment, ok := strings.CutPrefix(line, "#"); ok {
			comment = strings.Trim(comment, "# \t")
			if comment != "" && !heading.MatchString(comment) {
				c.comments = append(c.comments, comment)
			} else {
				c.comments = nil
			}
			continue
		}
		if m := assignment.FindStringSubmatch(line); m != nil {
			c.variable(where, m[1], unquote(m[2]))
		} else if line != "" {
			c.job(where, line)
		}
		c.comments = nil
	}
	if c.guessedZone {
		c.note("", "No time zone is given, so times are taken as UTC; --tz names the machine's.")
	}
	return c.Result
}

func unquote(value string) string {
	if n := len(value); n >= 2 && value[0] == value[n-1] && (value[0] == '"' || value[0] == '\'') {
		return value[1 : n-1]
	}
	return value
}

func shellQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

var secretName = regexp.MustCompile(`(?i)pass|secret|token|key`)

func (c *crontab) variable(where, name, value string) {
	switch name {
	case "CRON_TZ":
		c.zone = value
		return
	case "MAILTO":
		c.mailTo = nil
		for _, to := range strings.FieldsFunc(value, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
			switch {
			case c.MailChannel == "":
				c.note(where, "MAILTO %s is not carried over, as there is no mail channel; add one, or name it with --mail-channel.", to)
			case !strings.Contains(to, "@"):
				c.note(where, "MAILTO %s is not carried over: it is an account on the machine, and no mail address.", to)
			default:
				c.mailTo = append(c.mailTo, to)
			}
		}
		return
	case "MAILFROM":
		c.note(where, "MAILFROM is not carried over; the mail channel sets the sender.")
		return
	case "RANDOM_DELAY":
		if minutes, err := strconv.ParseUint(value, 10, 10); err == nil {
			c.delay = time.Duration(minutes) * time.Minute
		} else {
			c.note(where, "RANDOM_DELAY is not carried over: %q is not a number of minutes up to 1023.", value)
		}
		return
	case "SHELL":
		c.shell = value
	case "TZ":
		c.note(where, "TZ is set for the commands but, as in cron, does not move their times; CRON_TZ or --tz does.")
	}
	if secretName.MatchString(name) {
		c.note(where, "%s is now in the scripts' text; if it is a secret, move it to their secrets.", name)
	}
	// cron expands nothing in a value.
	prefix := "export " + name + "="
	c.exports = append(slices.DeleteFunc(c.exports, func(line string) bool { return strings.HasPrefix(line, prefix) }), prefix+shellQuote(value))
}

func cutWord(text string) (word, rest string) {
	text = strings.TrimSpace(text)
	if i := strings.IndexFunc(text, unicode.IsSpace); i >= 0 {
		return text[:i], strings.TrimSpace(text[i:])
	}
	return text, ""
}

// splitJob cuts a line after its five fields, or its one shorthand.
func splitJob(line string) (fields []string, rest string) {
	// A leading - only keeps a job out of cron's log.
	rest = strings.TrimPrefix(strings.TrimSpace(line), "-")
	count := 5
	if strings.HasPrefix(rest, "@") {
		count = 1
	}
	for range count {
		var field string
		field, rest = cutWord(rest)
		fields = append(fields, field)
	}
	return fields, rest
}

func (c *crontab) job(where, line string) {
	fields, command := splitJob(line)
	var user string
	if c.System {
		user, command = cutWord(command)
	}
	if first, _ := cutWord(cmp.Or(user, command)); command == "" || timeField.MatchString(first) && strings.ContainsAny(first, "*?-,") {
		c.skip(where, "It is not five time fields, %sand a command.", map[bool]string{true: "a user "}[c.System])
		return
	}
	if !c.System && userThenCommand.MatchString(command) && !wrapper.MatchString(command) {
		first, _ := cutWord(command)
		c.note(where, "It runs %q as its command. If that is a user, as in a file of /etc/cron.d, import it with --system.", first)
	}
	when, why := c.trigger(fields)
	if why != "" {
		c.skip(where, "%s.", why)
		return
	}
	c.guessedZone = c.guessedZone || c.zone == "" && c.TimeZone == ""
	if user != "" {
		c.note(where, "It ran as the user %s; choose a run-as user with that account.", user)
	}
	command, input, hasInput := splitInput(command)
	name := c.name(cmp.Or(command, "Empty command"))
	schedule := object{
		"name": name, "trigger": when, "target": c.addScript(c.script(name, command, input, hasInput), c.Pool),
		// As cron does: no waiting, no catching up, no second try, and no giving up.
		"policy": object{"overlap": "allow", "catchUp": "none", "maxRetries": number(0), "timeout": "1d", "deadLetterAfter": number(0)},
	}
	if len(c.comments) > 0 {
		schedule["description"] = strings.Join(c.comments[max(len(c.comments)-10, 0):], "\n")
	}
	if c.mailTo != nil {
		schedule["notifications"] = []any{object{"channel": c.MailChannel, "recipients": c.mailTo}}
	}
	if c.delay > 0 {
		schedule["calendar"] = object{"jitter": manifest.FormatDuration(c.delay)}
	}
	c.addSchedule(schedule, "crontab")
}

func (c *crontab) trigger(fields []string) (when object, why string) {
	if strings.EqualFold(fields[0], "@reboot") {
		return nil, "@reboot has no counterpart: Belfry does not know when a machine starts"
	}
	if len(fields) == 5 && fields[2] != "*" && fields[4] != "*" && (strings.HasPrefix(fields[2], "*") || strings.HasPrefix(fields[4], "*")) {
		return nil, fmt.Sprintf("With the days %q and %q cron needs both to match, but Belfry either", fields[2], fields[4])
	}
	expression := longName.ReplaceAllString(strings.ToLower(strings.Join(fields, " ")), "$1$2")
	return cronTrigger(expression, cmp.Or(c.zone, c.TimeZone, "UTC"))
}

// splitInput applies cron's rule: the first % ends the command and begins its standard input, in
// which each further % is a line break. \% is a percent sign.
func splitInput(text string) (command, input string, hasInput bool) {
	text = strings.NewReplacer(`\\`, `\\`, `\%`, "%", "%", "\n").Replace(text)
	command, input, hasInput = strings.Cut(text, "\n")
	return strings.TrimSpace(command), strings.TrimSuffix(input, "\n"), hasInput && input != ""
}

func (c *crontab) script(name, command, input string, hasInput bool) object {
	script := object{"name": name}
	switch path.Base(c.shell) {
	case ".", "sh":
	case "bash":
		script["interpreter"] = "bash"
	default:
		command = shellQuote(c.shell) + " -c " + shellQuote(command)
	}
	if hasInput {
		command = "printf '%s\\n' " + shellQuote(input) + " | {\n" + command + "\n}"
	}
	// cron starts a job in its user's home.
	script["source"] = strings.Join(append(slices.Clone(c.exports), `cd "${HOME:-.}"`, command), "\n") + "\n"
	return script
}
