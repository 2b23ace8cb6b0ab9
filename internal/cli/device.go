package cli

type deviceCommands struct{}
