package cli

type automationCommands struct{}
