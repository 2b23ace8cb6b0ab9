package runner

import (
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"strings"
)

const openFlags = os.O_RDONLY

// account is always nil on Windows, where scripts run under the runner's own account.
type account struct {
	*user.User
}

func lookUpAccount(name string) (*account, error) {
	if name == "" {
		return nil, nil
	}
	self, err := user.Current()
	if err != nil {
		return nil, fmt.Errorf("look up the runner's account: %w", err)
	}
	_, withoutDomain, _ := strings.Cut(self.Username, `\`)
	if strings.EqualFold(name, self.Username) || strings.EqualFold(name, withoutDomain) {
		return nil, nil
	}
	return nil, fmt.Errorf("on Windows the runner cannot switch to account %q: start it as that account, not as %q", name, self.Username)
}

func (*account) give(string) error { return nil }

func (*account) owns(fs.FileInfo) bool { return true }
