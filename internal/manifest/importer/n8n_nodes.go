package importer

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/tidwall/gjson"
)

// ruleReader gives a node's rules, each as the JSON of a Schedule Trigger's. An export leaves out each value that is at its default.
type ruleReader func(parameters gjson.Result) ([]string, error)

var ruleReaders = map[string]ruleReader{"scheduleTrigger": scheduleRules, "cron": cronRules, "interval": intervalRules}

func scheduleRules(parameters gjson.Result) (rules []string, err error) {
	list := parameters.Get("rule.interval")
	if !list.Exists() {
		return []string{"{}"}, nil
	} else if !list.IsArray() {
		return nil, errors.New("its rules cannot be read")
	}
	for _, rule := range list.Array() {
		rules = append(rules, rule.Raw)
	}
	return rules, nil
}

func cronRules(parameters gjson.Result) (rules []string, err error) {
	for _, item := range parameters.Get("triggerTimes.item").Array() {
		get := func(name, fallback string) string { return cmp.Or(item.Get(name).String(), fallback) }
		minute := get("minute", "0")
		hour := get("hour", "14")
		mode := get("mode", "everyDay")
		if mode == "everyX" {
			mode = get("unit", "hours")
		}
		expression, known := map[string]string{
			"everyMinute": "* * * * *",
			"everyHour":   minute + " * * * *",
			"everyDay":    minute + " " + hour + " * * *",
			"everyWeek":   minute + " " + hour + " * * " + get("weekday", "1"),
			"everyMonth":  minute + " " + hour + " " + get("dayOfMonth", "1") + " * *",
			"minutes":     "*/" + get("value", "2") + " * * * *",
			"hours":       "0 */" + get("value", "2") + " * * *",
			"custom":      get("cronExpression", "* * * * * *"),
		}[mode]
		if !known {
			return nil, fmt.Errorf("its mode %q is not known", mode)
		}
		// A step that spans its field leaves only the field's start.
		if n := item.Get("value").Int(); mode == "minutes" && n >= 60 {
			expression = "0 * * * *"
		} else if mode == "hours" && n >= 24 {
			expression = "0 0 * * *"
		}
		encoded, _ := json.Marshal(object{"field": "cronExpression", "expression": expression}) // strings always encode
		rules = append(rules, string(encoded))
	}
	if len(rules) == 0 {
		return nil, errors.New("it has no times")
	}
	return rules, nil
}

func intervalRules(parameters gjson.Result) ([]string, error) {
	name := cmp.Or(parameters.Get("unit").Str, "seconds")
	unit, known := map[string]time.Duration{"seconds": time.Second, "minutes": time.Minute, "hours": time.Hour}[name]
	if !known {
		return nil, fmt.Errorf("its unit %q is not known", name)
	}
	return []string{fmt.Sprintf(`{"field":"elapsed","unit":%d,"secondsInterval":%s}`, unit, cmp.Or(parameters.Get("interval").Raw, "1"))}, nil
}
