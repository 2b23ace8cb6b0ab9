package cli_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAnImportWithNoPoolSaysThatItCannotRun(t *testing.T) {
	t.Parallel()
	sh := shell{t: t}.given("@daily pg_dump app\n")
	yaml, notes := sh.exits(0, "import", "crontab", "--yaml")
	assert.Contains(t, yaml, "pg_dump app")
	assert.Contains(t, notes, "No pool is given")

	_, notes = sh.exits(0, "import", "crontab", "--yaml", "--pool", "Servers")
	assert.NotContains(t, notes, "No pool is given")
}
