//go:build unix

// Package pgtemp runs a throw-away PostgreSQL on loopback, for tests and benchmarks.
package pgtemp

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// ErrNotInstalled says that this machine has no PostgreSQL server.
var ErrNotInstalled = errors.New("PostgreSQL is not installed")

// nobody runs the server for root, whom PostgreSQL refuses.
const nobody = 65534

// Server is a running PostgreSQL.
type Server struct {
	// URL is its database "postgres", as a superuser.
	URL               string
	bin, dir, options string
}

// Start makes and starts a server. One that is not durable never waits for the disk.
func Start(durable bool) (s *Server, err error) {
	s = &Server{}
	s.bin, err = programs()
	if err != nil {
		return nil, err
	}
	address, err := FreeAddress()
	if err != nil {
		return nil, err
	}
	_, port, _ := net.SplitHostPort(address)
	s.URL = "postgres://postgres@" + address + "/postgres?sslmode=disable"
	s.options = fmt.Sprintf("-p %s -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c max_connections=500 -c fsync=%t", port, durable)
	// The temporary folder of the caller may be closed to other users.
	s.dir, err = os.MkdirTemp("/tmp", "belfry-postgres-")
	if err != nil {
		return nil, err
	}
	if err := s.create(); err != nil {
		return nil, errors.Join(err, os.RemoveAll(s.dir))
	}
	return s, nil
}

// FreeAddress returns a loopback address on which nothing listens at present.
func FreeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

func programs() (string, error) {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb") // Debian keeps them off the PATH
	if path, err := exec.LookPath("initdb"); err == nil {
		found = append(found, path)
	}
	if len(found) == 0 {
		return "", ErrNotInstalled
	}
	path, err := filepath.EvalSymlinks(found[len(found)-1])
	return filepath.Dir(path), err
}

func (s *Server) run(program string, args ...string) error {
	cmd := exec.Command(filepath.Join(s.bin, program), append([]string{"--pgdata", s.dir}, args...)...)
	cmd.Dir = "/"
	if os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, output)
	}
	return nil
}

// Crash stops the server with no checkpoint, and keeps its files.
func (s *Server) Crash() error { return s.run("pg_ctl", "stop", "--mode=immediate") }

// Resume starts the server on its files.
func (s *Server) Resume() error {
	return s.run("pg_ctl", "start", "--options", s.options, "--log", filepath.Join(s.dir, "log"))
}

// Remove stops the server and deletes its files.
func (s *Server) Remove() error { return errors.Join(s.Crash(), os.RemoveAll(s.dir)) }

// create fills the empty folder, and starts the server for the first time.
func (s *Server) create() error {
	if os.Geteuid() == 0 {
		if err := os.Chown(s.dir, nobody, nobody); err != nil {
			return err
		}
	}
	if err := s.run("initdb", "--auth=trust", "--username=postgres", "--encoding=UTF8", "--locale=C.UTF-8", "--no-sync"); err != nil {
		return err
	}
	return s.Resume()
}
