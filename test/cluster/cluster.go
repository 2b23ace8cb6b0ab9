// Package cluster runs the built binary as real processes on loopback, for the benchmarks and the chaos test.
package cluster

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"belfry/internal/client"
	"belfry/internal/db"
	"belfry/internal/db/pgtemp"
)

// Installation is one database with an admin.
type Installation struct {
	Binary string
	At     db.Location
	Token  string
	env    []string
}

// Install creates the admin. Each setting is written as in the environment.
func Install(binary string, at db.Location, settings ...string) (*Installation, error) {
	in := &Installation{Binary: binary, At: at, env: append([]string{
		"BELFRY_DATA_DIR=" + at.Dir, "BELFRY_DATABASE_URL=" + at.URL, "BELFRY_LOG_LEVEL=warn", "BELFRY_SECRET_KEY=a key for measuring, of 32 characters",
	}, settings...)}
	for _, args := range [][]string{{"user", "create", "--admin"}, {"token", "create"}} {
		out, err := in.command(append(args, "--email", "admin@example.com", "--name", "Admin")...).Output()
		if err != nil {
			return nil, fmt.Errorf("%s (run make build first): %w", binary, err)
		}
		in.Token = strings.TrimSpace(string(out))
	}
	return in, nil
}

func (in *Installation) command(args ...string) *exec.Cmd {
	cmd := exec.Command(in.Binary, args...)
	cmd.Env, cmd.Stderr = slices.Clone(in.env), os.Stderr
	return cmd
}

// Instance is a server at an address that it keeps across restarts.
type Instance struct {
	client.HTTP
	// Process is the present one.
	Process      *os.Process
	installation *Installation
	settings     []string
}

// Serve starts an instance, with settings of its own over the installation's.
func (in *Installation) Serve(settings ...string) (*Instance, error) {
	address, err := pgtemp.FreeAddress()
	if err != nil {
		return nil, err
	}
	instance := &Instance{HTTP: client.HTTP{URL: "http://" + address, Token: in.Token}, installation: in, settings: settings}
	return instance, instance.Start()
}

// Another starts one more instance of the same installation.
func (i *Instance) Another() (*Instance, error) { return i.installation.Serve() }

// Start returns once a new process is ready.
func (i *Instance) Start() error {
	cmd := i.installation.command("serve")
	cmd.Env = append(cmd.Env, i.settings...)
	cmd.Env = append(cmd.Env, "BELFRY_LISTEN="+strings.TrimPrefix(i.URL, "http://"))
	if err := cmd.Start(); err != nil {
		return err
	}
	i.Process = cmd.Process
	for began := time.Now(); time.Since(began) < time.Minute; time.Sleep(10 * time.Millisecond) {
		if res, err := http.Get(i.URL + "/readyz"); err == nil && res.Body.Close() == nil && res.StatusCode == http.StatusOK {
			return nil
		}
	}
	i.Kill()
	return fmt.Errorf("%s did not become ready", i.URL)
}

// Kill sends SIGKILL, and waits for the end.
func (i *Instance) Kill() {
	_ = i.Process.Kill() // it may have ended already
	_, _ = i.Process.Wait()
}

// Create makes n schedules, by default ones that call an address, and returns their ids. more gives the rest of each one's input.
func (i *Instance) Create(ctx context.Context, n int, address string, more func(n int) client.Vars) (ids []string, err error) {
	for len(ids) < n {
		inputs := make([]client.Vars, min(1000, n-len(ids)))
		for k := range inputs {
			inputs[k] = more(len(ids) + k)
			inputs[k]["name"] = fmt.Sprintf("Report %d", len(ids)+k)
			if inputs[k]["target"] == nil {
				inputs[k]["target"] = client.Vars{"handler": client.Vars{"name": "http", "config": client.Vars{"url": address}}}
			}
		}
		made, err := client.Get[[]struct{ ID string }](ctx, i, `mutation($inputs: [CreateScheduleInput!]!) { createSchedules(inputs: $inputs) { id } }`, client.Vars{"inputs": inputs})
		if err != nil {
			return nil, err
		}
		for _, row := range made {
			ids = append(ids, row.ID)
		}
	}
	return ids, nil
}
