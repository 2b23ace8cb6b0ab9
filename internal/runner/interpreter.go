package runner

import (
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"

	"belfry/internal/runner/wire"
)

// interpreter says how the scripts of one language are run.
type interpreter struct {
	// programs are looked for on PATH, in order.
	programs []string
	args     []string
	file     string
	// prefix is written before the source.
	prefix string
}

var interpreters = map[string]interpreter{
	wire.Sh:   {programs: []string{"sh"}, file: "script.sh"},
	wire.Bash: {programs: []string{"bash"}, file: "script.sh"},
	// Unbuffered, so that output is live, and UTF-8 whatever the locale.
	wire.Python: {programs: []string{"python3", "python"}, args: []string{"-u", "-X", "utf8"}, file: "script.py"},
	wire.PowerShell: {
		programs: []string{"pwsh", "powershell"},
		args:     []string{"-NoLogo", "-NoProfile", "-NonInteractive", "-ExecutionPolicy", "Bypass", "-File"},
		file:     "script.ps1",
		// Without a byte order mark, Windows PowerShell reads a file in the legacy code page.
		prefix: "\uFEFF",
	},
}

func (i interpreter) find() (string, error) {
	for _, program := range i.programs {
		if path, err := exec.LookPath(program); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is not on the runner's PATH", strings.Join(i.programs, " or "))
}

func installedInterpreters() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(interpreters)), func(name string) bool {
		_, err := interpreters[name].find()
		return err != nil
	})
}
