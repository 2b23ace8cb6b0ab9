package app_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"belfry/internal/app/apptest"
	"belfry/internal/llm/llmtest"
)

func TestPagesThatAreTooLargeTogetherFailTheirOwnCheck(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	for want, page := range map[string]string{
		"over 10000 items": "[" + strings.Repeat("0,", 3_900_000) + "0]",
		"32 MiB together":  `["PAGE` + strings.Repeat("a", 7<<20) + `"]`,
	} {
		source := apptest.NewReceiver(t, func(n int, w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Link", fmt.Sprintf(`</?page=%d>; rel="next"`, n))
			_, _ = io.WriteString(w, strings.Replace(page, "PAGE", fmt.Sprint(n), 1))
		})
		id := s.CreateSchedule(watching(obj{"source": obj{"http": obj{"method": "GET", "url": source.URL}}}))
		reason := s.AwaitRun(s.RunNow(id), "FAILED").Get("reason")
		assert.Equal(t, "source_unreadable", reason.Get("code").Str)
		assert.Contains(t, reason.Get("message").Str, want)
	}
}

// patientChildren counts this process's children that read large sources.
func patientChildren() (count int) {
	lists, _ := filepath.Glob("/proc/self/task/*/children")
	for _, list := range lists {
		ids, _ := os.ReadFile(list)
		for id := range strings.FieldsSeq(string(ids)) {
			environment, _ := os.ReadFile("/proc/" + id + "/environ")
			if strings.Contains(string(environment), "BELFRY_CONFINED=large sources") {
				count++
			}
		}
	}
	return count
}

// It is not parallel, since it counts the children of the whole process.
func TestAnEndlessSelectorEndsWithItsRun(t *testing.T) {
	if lists, _ := filepath.Glob("/proc/self/task/*/children"); runtime.GOOS != "linux" || len(lists) == 0 {
		t.Skip("it needs the list of children in /proc")
	}
	s := apptest.New(t)
	source, set := changing(t, "text/html")
	set(strings.Repeat("<div>", 60))
	watch := obj{"source": obj{"http": obj{"method": "GET", "url": source.URL}}, "selector": ".absent" + strings.Repeat(" div", 10)}
	begin := func(policy obj) (schedule, run string) {
		schedule = s.CreateSchedule(watching(watch, obj{"policy": policy}))
		run = s.RunNow(schedule)
		s.Until("a patient child is at work", func() bool { return patientChildren() == 1 })
		return schedule, run
	}
	ended := func() { s.Until("the child has ended", func() bool { return patientChildren() == 0 }) }

	_, run := begin(obj{"maxRetries": 0, "timeout": 8000})
	assert.Equal(t, "timeout", s.AwaitRun(run, "FAILED").Get("reason.code").Str)
	assert.Zero(t, patientChildren())

	_, run = begin(obj{"maxRetries": 0})
	s.Do(`mutation($id: ID!) { cancelRun(id: $id) { id } }`, obj{"id": run})
	s.AwaitRun(run, "CANCELLED")
	ended()

	schedule, _ := begin(obj{"maxRetries": 0})
	s.Do(`mutation($id: ID!) { deleteSchedule(id: $id) }`, obj{"id": schedule})
	ended()
}

func TestAFigureAfterTooMuchDataIsNotPassedAsChecked(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	source, set := changing(t, "application/json")
	set("[" + strings.Repeat(`{"a":{"b":{"c":1},"d":2}},`, 30_000) + `{"total":5850222}]`)
	var steps []obj
	var reads []string
	for i := range 14 {
		reads = append(reads, fmt.Sprint("read", i))
		steps = append(steps, obj{"key": reads[i], "action": obj{"http": obj{"method": "GET", "url": source.URL}}})
	}
	model := llmtest.Script(t, llmtest.Say("The total is 5,850,222."))
	steps = append(steps, obj{"key": "write", "after": reads, "action": obj{"model": obj{"modelId": s.CreateModel(model), "prompt": "Sum up"}}})
	flow := createNamed(s.Client, "Flow", obj{"name": "Nested", "steps": steps})
	id := s.CreateSchedule(obj{"target": obj{"flowId": flow}, "figureCheck": "REPAIR"})
	reason := s.AwaitRun(s.RunNow(id), "COMPLETED").Get("reason")
	assert.Equal(t, "figures_untraced", reason.Get("code").Str)
	assert.Equal(t, "There is too much data to check these figures: 5,850,222", reason.Get("message").Str)
	assert.Len(t, model.Requests(), 1, "no model can mend that")
}
