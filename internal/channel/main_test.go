package channel_test

import (
	"flag"
	"os"
	"testing"
)

// TestMain fixes the seed of the property tests. Pass -rapid.seed=0 for a new one.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}
