//go:build unix

// Command with runs its arguments with BELFRY_TEST_DATABASE_URL set to a throw-away PostgreSQL, unless it is set already.
package main

import (
	"errors"
	"log"
	"os"
	"os/exec"
	"os/signal"

	"belfry/internal/db/pgtemp"
)

const setting = "BELFRY_TEST_DATABASE_URL"

func main() {
	log.SetFlags(0)
	// An interrupt ends the command, and leaves this process to clean up.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	if err := run(os.Args[1], os.Args[2:]); err != nil {
		log.Fatal(err)
	}
}

func run(program string, args []string) (err error) {
	cmd := exec.Command(program, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if os.Getenv(setting) != "" {
		return cmd.Run()
	}
	server, err := pgtemp.Start(false)
	if errors.Is(err, pgtemp.ErrNotInstalled) && os.Getenv("CI") == "" {
		log.Printf("SKIPPING what needs PostgreSQL: it is not installed, and %s is not set.", setting)
		return cmd.Run()
	} else if err != nil {
		return err
	}
	cmd.Env = append(os.Environ(), setting+"="+server.URL)
	err = cmd.Run()
	return errors.Join(err, server.Remove())
}
