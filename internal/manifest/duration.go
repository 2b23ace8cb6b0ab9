package manifest

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

var leadingDays = regexp.MustCompile(`^(\d{1,5})d(.*)$`)

// parseDuration reads Go's form, days such as 7d12h, or a bare number of seconds.
func parseDuration(text string) (time.Duration, bool) {
	text = strings.ToLower(strings.ReplaceAll(text, " ", ""))
	var days int
	if m := leadingDays.FindStringSubmatch(text); m != nil {
		days, _ = strconv.Atoi(m[1])
		text = cmp.Or(m[2], "0s")
	} else if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	d, err := time.ParseDuration(text)
	total := time.Duration(days)*day + d
	return total, err == nil && d >= 0 && total >= d && total%time.Millisecond == 0
}

// FormatDuration writes a duration as a manifest has it, such as 1h30m or 7d.
func FormatDuration(d time.Duration) string {
	var text string
	for _, unit := range []struct {
		size time.Duration
		name string
	}{{day, "d"}, {time.Hour, "h"}, {time.Minute, "m"}, {time.Second, "s"}, {time.Millisecond, "ms"}} {
		if d >= unit.size {
			text += strconv.Itoa(int(d/unit.size)) + unit.name
			d %= unit.size
		}
	}
	if text == "" {
		return "0s"
	}
	return text
}
