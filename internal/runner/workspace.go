package runner

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"belfry/internal/runner/wire"
)

// The variables that the runner adds to those of the job.
const (
	executionVariable = "BELFRY_EXECUTION_ID"
	outputVariable    = "BELFRY_OUTPUT_DIR"
)

// workspace is the fresh folder of one execution. It holds the script, and the folder "work" in which
// the script starts, with "output" inside it. Only those are the account's to change.
type workspace struct {
	dir string
	who *account
}

type outputFile struct {
	name string
	data []byte
}

func newWorkspace(parent string, who *account) (*workspace, error) {
	dir, err := os.MkdirTemp(parent, "belfry-script-")
	if err != nil {
		return nil, fmt.Errorf("make the script's folder: %w", err)
	}
	dir, err = filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	return &workspace{dir: dir, who: who}, nil
}

// fill writes the script and makes the folders, and hands them to the account.
func (w *workspace) fill(script, source, work, output string) error {
	if err := os.WriteFile(script, []byte(source), 0o600); err != nil {
		return err
	}
	if err := os.MkdirAll(output, 0o700); err != nil {
		return err
	}
	for _, path := range []string{script, output, work} {
		if err := w.who.give(path); err != nil {
			return err
		}
	}
	return os.Chmod(w.dir, 0o711)
}

// command fills the folder and returns the command that runs the job in it.
func (w *workspace) command(job *wire.Job) (*exec.Cmd, error) {
	language, known := interpreters[job.Interpreter]
	if !known {
		return nil, fmt.Errorf("this runner is too old for the interpreter %s", job.Interpreter)
	}
	program, err := language.find()
	if err != nil {
		return nil, err
	}
	script := filepath.Join(w.dir, language.file)
	work := filepath.Join(w.dir, "work")
	output := filepath.Join(work, "output")
	if err := w.fill(script, language.prefix+job.Source, work, output); err != nil {
		return nil, fmt.Errorf("fill the script's folder: %w", err)
	}

	cmd := exec.Command(program, slices.Concat(language.args, []string{script})...)
	cmd.Dir = work
	cmd.Env = inheritedEnvironment(w.who)
	for _, variables := range []map[string]string{job.Env, job.Secrets, {executionVariable: job.ID, outputVariable: output}} {
		for name, value := range variables {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	return cmd, nil
}

// inheritedEnvironment is the runner's environment without Belfry's own settings, which hold the
// token. Another account gets only the search path, the locale and the time zone.
func inheritedEnvironment(who *account) []string {
	inherited := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(entry), "=")
		if who == nil {
			return strings.HasPrefix(name, "BELFRY_")
		}
		return name != "PATH" && name != "LANG" && name != "TZ" && !strings.HasPrefix(name, "LC_")
	})
	if who == nil {
		return inherited
	}
	return append(inherited, "HOME="+who.HomeDir, "USER="+who.Username, "LOGNAME="+who.Username)
}

// collect reads the output folder, and names what it had to leave out.
func (w *workspace) collect() (files []outputFile, notes []string) {
	const folder, maxNotes = "work/output", 10
	// The root keeps a link that the script planted from leading the runner out of the folder.
	root, err := os.OpenRoot(w.dir)
	if err != nil {
		return nil, []string{"The output folder could not be read: " + err.Error() + "."}
	}
	defer func() { _ = root.Close() }()

	room := int64(wire.MaxFileBytes)
	_ = fs.WalkDir(root.FS(), folder, func(path string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) || (err == nil && entry.IsDir()) {
			return nil
		}
		if len(files) == wire.MaxFiles {
			notes = append(notes, fmt.Sprintf("Only the first %d output files are attached.", wire.MaxFiles))
			return fs.SkipAll
		}
		file := outputFile{name: strings.TrimPrefix(path, folder+"/")}
		if err == nil {
			file.data, err = w.read(root, path, room)
		}
		if err == nil {
			files = append(files, file)
			room -= int64(len(file.data))
		} else if len(notes) < maxNotes {
			notes = append(notes, fmt.Sprintf("The file %q is not attached: %v.", file.name, err))
		}
		return nil
	})
	return files, notes
}

func (w *workspace) read(root *os.Root, path string, room int64) ([]byte, error) {
	f, err := root.OpenFile(path, openFlags, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	info, err := f.Stat()
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	case !w.who.owns(info):
		return nil, errors.New("it belongs to another account")
	case info.Size() > room:
		return nil, fmt.Errorf("output files are limited to %d MiB in all", wire.MaxFileBytes>>20)
	}
	data := make([]byte, info.Size())
	_, err = io.ReadFull(f, data)
	return data, err
}

func (w *workspace) remove() error {
	return os.RemoveAll(w.dir)
}
