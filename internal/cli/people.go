package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"belfry/internal/api"
	"belfry/internal/app"
)

type peopleCommands struct {
	User struct {
		Create userCreateCommand `cmd:"" help:"Create a user."`
		Reset  userResetCommand  `cmd:"" help:"Print a link with which a user sets a new password."`
	} `cmd:"" help:"Manage users."`
	Token struct {
		Create tokenCreateCommand `cmd:"" help:"Print a new API token."`
	} `cmd:"" help:"Manage API tokens."`
}

type userCreateCommand struct {
	Email         string `required:"" help:"The address to sign in with."`
	Name          string `required:"" help:"The name that others see."`
	Admin         bool   `help:"Make the user an admin."`
	PasswordStdin bool   `help:"Read the password from standard input."`
}

func (c userCreateCommand) Run(ctx context.Context, console *Console) error {
	in := api.CreateUserInput{Email: c.Email, Name: c.Name, Admin: &c.Admin}
	if c.PasswordStdin {
		typed, err := io.ReadAll(io.LimitReader(console.In, 64<<10))
		if err != nil {
			return err
		}
		in.Password = new(strings.TrimRight(string(typed), "\r\n"))
	}
	return console.direct(ctx, func(a *app.App) error {
		created, err := a.Resolver.Accounts.CreateUserByCommand(ctx, in)
		if err == nil {
			_, err = fmt.Fprintln(console.Out, "Created", created.Email)
		}
		return err
	})
}

type tokenCreateCommand struct {
	Email string `required:"" help:"The user whose rights it has."`
	Name  string `required:"" help:"What it is for."`
}

func (c tokenCreateCommand) Run(ctx context.Context, console *Console) error {
	return console.installed(ctx, func(a *app.App) error {
		issued, err := a.Resolver.Accounts.CreateAPITokenByCommand(ctx, c.Email, api.CreateAPITokenInput{Name: c.Name})
		if err == nil {
			_, err = fmt.Fprintln(console.Out, issued.Token)
		}
		return err
	})
}

type userResetCommand struct {
	Email string `required:"" help:"The user's address."`
}

func (c userResetCommand) Run(ctx context.Context, console *Console) error {
	return console.installed(ctx, func(a *app.App) error {
		link, err := a.Resolver.Accounts.CreatePasswordLinkByCommand(ctx, c.Email)
		if err != nil {
			return err
		}
		return console.say(link.URL)
	})
}
