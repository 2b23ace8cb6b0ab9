// Belfry is a self-hosted scheduler for AI work and automation.
package main

import (
	"os"
	_ "time/tzdata" // zones work on a machine that has none

	"belfry/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
