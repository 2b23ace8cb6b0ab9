package account

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestThrottle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var limiter throttle
		for _, try := range []struct {
			name, account     string
			after             time.Duration
			succeeds, refused bool
		}{
			{name: "a success is not counted", account: "ada", succeeds: true},
			{name: "the first failure", account: "ada"},
			{name: "the second failure", account: "ada"},
			{name: "the account's tries are spent", account: "ada", refused: true},
			{name: "another account, as the refusal was not counted", account: "bob"},
			{name: "the address's tries are spent", account: "bob", refused: true},
			{name: "just before the window ends", account: "ada", after: throttleWindow - time.Second, refused: true},
			{name: "in the next window", account: "ada", after: time.Second},
		} {
			time.Sleep(try.after)
			forgive, err := limiter.take(allowance{try.account, 2}, allowance{"address", 3})
			if (err != nil) != try.refused {
				t.Fatalf("%s: got %v", try.name, err)
			}
			if try.succeeds {
				forgive()
			}
		}
	})
}
