//go:build unix

package runner

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"strconv"
	"syscall"
)

// openFlags keep a named pipe in the output folder from blocking the runner.
const openFlags = os.O_RDONLY | syscall.O_NONBLOCK

// account is an operating-system account to switch to. Nil stands for the runner's own.
type account struct {
	*user.User
	ids syscall.Credential
}

func lookUpAccount(name string) (*account, error) {
	if name == "" {
		return nil, nil
	}
	u, err := user.Lookup(name)
	if _, unknown := errors.AsType[user.UnknownUserError](err); unknown {
		return nil, fmt.Errorf("the device has no account named %q", name)
	}
	if err != nil {
		return nil, fmt.Errorf("look up account %q: %w", name, err)
	}
	if u.Uid == strconv.Itoa(os.Geteuid()) {
		return nil, nil
	}
	if os.Geteuid() != 0 {
		return nil, fmt.Errorf("the runner may not switch to account %q: start it as root, or as that account", name)
	}
	groups, err := u.GroupIds()
	if err != nil {
		return nil, fmt.Errorf("look up the groups of account %q: %w", name, err)
	}
	var ids []uint32
	for _, text := range append([]string{u.Uid, u.Gid}, groups...) {
		id, err := strconv.ParseInt(text, 10, 64) // macOS writes nobody's id as -2
		if err != nil {
			return nil, fmt.Errorf("read the ids of account %q: %w", name, err)
		}
		ids = append(ids, uint32(id))
	}
	return &account{User: u, ids: syscall.Credential{Uid: ids[0], Gid: ids[1], Groups: ids[2:]}}, nil
}

// give hands a file or folder over to the account.
func (a *account) give(path string) error {
	if a == nil {
		return nil
	}
	return os.Lchown(path, int(a.ids.Uid), int(a.ids.Gid))
}

// owns reports whether a file is the account's. The runner reads output with rights that the script
// lacks, so a hard link to someone else's file must not become an attachment.
func (a *account) owns(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return a == nil || (ok && stat.Uid == a.ids.Uid)
}
