// Package lifesign lets the instances on one machine know for certain that one of them has died.
//
// Each instance keeps a file locked for as long as it runs. Only the end of its process frees the lock
// and leaves the file, so a process that is frozen or cut off from the database never looks dead.
package lifesign

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

// Signs is the files of the instances on this machine.
type Signs struct {
	folders []string
	// suffix ends the names of this machine's files. A shared folder may not pass locks between machines.
	suffix string
}

// In returns the signs that are kept in a data folder, which outlasts a container, and in the
// temporary folder, which instances with different data folders share.
func In(dataDir string) Signs {
	temporary := filepath.Join(os.TempDir(), fmt.Sprint("belfry-instances-", os.Getuid()))
	machine := sha256.Sum256([]byte(machineName()))
	return Signs{
		folders: []string{filepath.Join(dataDir, "instances"), temporary},
		suffix:  fmt.Sprintf("@%x", machine[:8]),
	}
}

// machineName names the running kernel on Linux, which all its containers share, and elsewhere the host.
func machineName() string {
	bootID, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	if err == nil {
		return string(bootID)
	}
	host, _ := os.Hostname() // with no name, the folder alone tells the machine
	return host
}

// Hold locks an instance's files until release is called or the process ends. It fails only when no folder can be used.
func (s Signs) Hold(instance string) (release func(), err error) {
	var held []*flock.Flock
	var errs []error
	for _, folder := range s.folders {
		lock, err := hold(folder, instance+s.suffix)
		if err != nil {
			errs = append(errs, err)
			continue
		}
		held = append(held, lock)
	}
	release = func() {
		for _, lock := range held {
			_ = lock.Unlock()
			_ = os.Remove(lock.Path()) // a later sweep takes what is left
		}
	}
	if len(held) == 0 {
		return release, errors.Join(errs...)
	}
	return release, nil
}

func hold(folder, name string) (*flock.Flock, error) {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(folder, name))
	if err := lock.Lock(); err != nil {
		// A file with no lock would say that the instance is dead.
		return nil, errors.Join(err, os.RemoveAll(lock.Path()))
	}
	return lock, nil
}

// Died reports whether an instance that has called Hold is certainly dead. Of one on another machine, nothing is certain.
func (s Signs) Died(instance string) bool {
	for _, folder := range s.folders {
		if abandoned(filepath.Join(folder, instance+s.suffix)) {
			return true
		}
	}
	return false
}

// abandoned reports whether a file is there, and nobody holds its lock.
func abandoned(path string) bool {
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	defer func() { _ = lock.Close() }()
	free, err := lock.TryRLock()
	return err == nil && free
}

// Forget removes the files of a dead instance.
func (s Signs) Forget(instance string) {
	for _, folder := range s.folders {
		_ = os.Remove(filepath.Join(folder, instance+s.suffix)) // it may be in one folder only
	}
}

// Sweep removes the files of all dead instances.
func (s Signs) Sweep() {
	for _, folder := range s.folders {
		entries, _ := os.ReadDir(folder) // a folder that cannot be read has nothing to remove
		for _, entry := range entries {
			path := filepath.Join(folder, entry.Name())
			if strings.HasSuffix(path, s.suffix) && abandoned(path) {
				_ = os.Remove(path)
			}
		}
	}
}
