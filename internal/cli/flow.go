package cli

type flowCommands struct{}
