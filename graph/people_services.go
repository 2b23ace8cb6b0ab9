package graph

import "belfry/internal/account"

// PeopleServices are the services behind the people fields.
type PeopleServices struct {
	Accounts *account.Service
}
