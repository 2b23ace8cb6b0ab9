package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/app/apptest"
	"belfry/internal/cli"
)

// TestMain lets the test binary act as the belfry command, so that a real shell can run the commands of a guide.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "belfry" {
		os.Exit(cli.Main(os.Args[1:]))
	}
	os.Exit(m.Run())
}

var (
	codeBlock = regexp.MustCompile("(?s)```(\\w+)\n(.*?)```")
	// A block that the reader saves begins with a comment that holds the file's name.
	savedAs = regexp.MustCompile(`^# (\S+\.\w+)\n`)
	// An address or a mail server that a test has not replaced with a stand-in.
	outsideAddress = regexp.MustCompile(`https://|[a-z]\.example\.com`)
)

// step is one numbered section of a guide.
type step struct {
	title string
	// files are the blocks to save, by name.
	files map[string]string
	// commands are its sh blocks. A console block needs root or systemd, and is not run.
	commands string
}

// reader follows a guide as a person does: in an empty folder, saving its files and typing its commands.
type reader struct {
	t       *testing.T
	folder  string
	environ []string
	// steps are those that have not been followed yet.
	steps []step
	// standIns maps a text of the guide, such as an example address, to what the test has in its place.
	standIns map[string]string
}

// readGuide opens a page of docs/guides. The test fails unless it follows each step that has a file or a command.
func readGuide(t *testing.T, name string, standIns map[string]string) *reader {
	page, err := os.ReadFile("../../docs/guides/" + name + ".md")
	require.NoError(t, err)
	for text := range standIns {
		require.Contains(t, string(page), text, "the guide no longer has the text that a stand-in replaces")
	}
	self, err := os.Executable()
	require.NoError(t, err)
	programs := t.TempDir()
	require.NoError(t, os.Symlink(self, filepath.Join(programs, "belfry")))

	r := &reader{t: t, folder: t.TempDir(), steps: stepsOf(string(page)), standIns: standIns}
	r.export("PATH="+programs+string(os.PathListSeparator)+os.Getenv("PATH"), "HOME="+r.folder, "TMPDIR="+os.TempDir())
	t.Cleanup(func() {
		if !t.Failed() {
			assert.Empty(t, r.steps, "the test did not follow these steps")
		}
	})
	return r
}

func stepsOf(page string) []step {
	var steps []step
	for section := range strings.SplitSeq(page, "\n## ") {
		title, _, _ := strings.Cut(section, "\n")
		found := step{title: title, files: map[string]string{}}
		for _, block := range codeBlock.FindAllStringSubmatch(section, -1) {
			language, code := block[1], block[2]
			if name := savedAs.FindStringSubmatch(code); name != nil {
				found.files[name[1]] = code
			} else if language == "sh" {
				found.commands += code
			}
		}
		if len(found.files) > 0 || found.commands != "" {
			steps = append(steps, found)
		}
	}
	return steps
}

// export sets variables, written NAME=value, for the commands that follow.
func (r *reader) export(variables ...string) { r.environ = append(r.environ, variables...) }

// connect gives the commands a server's settings, its address and its admin's token.
func (r *reader) connect(s *apptest.Server) { r.export(shellOf(r.t, s).environ...) }

// follow does the next step, whose title must contain these words, and returns what its commands printed.
func (r *reader) follow(title string) string {
	r.t.Helper()
	return r.run(r.next(title))
}

// run runs commands until one fails. What they export stays set, as in a terminal.
func (r *reader) run(commands string) string {
	r.t.Helper()
	output, err := r.shell(commands + "\nenv -0 > \"$HOME/.environ\"").CombinedOutput()
	require.NoError(r.t, err, "%s\n%s", commands, output)
	r.environ = strings.FieldsFunc(r.file(".environ"), func(c rune) bool { return c == 0 })
	return string(output)
}

// leaveRunning starts a command that does not end by itself, and stops it when the test ends.
func (r *reader) leaveRunning(command string) {
	r.t.Helper()
	var output strings.Builder
	process := r.shell(command)
	process.Stdout = &output
	process.Stderr = &output
	process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	require.NoError(r.t, process.Start())
	r.t.Cleanup(func() {
		_ = syscall.Kill(-process.Process.Pid, syscall.SIGTERM)
		_ = process.Wait()
		if r.t.Failed() {
			r.t.Logf("%s\n%s", command, output.String())
		}
	})
}

// next saves the files of the next step, and returns its commands.
func (r *reader) next(title string) string {
	r.t.Helper()
	require.NotEmpty(r.t, r.steps, "the guide has no step %q", title)
	current := r.steps[0]
	r.steps = r.steps[1:]
	require.Contains(r.t, current.title, title)
	for name, content := range current.files {
		require.NoError(r.t, os.WriteFile(filepath.Join(r.folder, name), []byte(r.withStandIns(content)), 0o600))
	}
	return r.withStandIns(current.commands)
}

func (r *reader) withStandIns(text string) string {
	r.t.Helper()
	var pairs []string
	for written, standIn := range r.standIns {
		pairs = append(pairs, written, standIn)
	}
	replaced := strings.NewReplacer(pairs...).Replace(text)
	require.NotRegexp(r.t, outsideAddress, replaced, "this would reach outside the test")
	return replaced
}

func (r *reader) shell(commands string) *exec.Cmd {
	process := exec.Command("bash", "-euo", "pipefail", "-c", commands)
	process.Dir = r.folder
	process.Env = slices.Clone(r.environ)
	return process
}

func (r *reader) file(name string) string {
	r.t.Helper()
	content, err := os.ReadFile(filepath.Join(r.folder, name))
	require.NoError(r.t, err)
	return string(content)
}
