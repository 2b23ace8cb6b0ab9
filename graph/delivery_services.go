package graph

import (
	"belfry/internal/inbox"
	"belfry/internal/notify"
)

// DeliveryServices are the services behind the delivery fields.
type DeliveryServices struct {
	Notify *notify.Service
	Inbox  *inbox.Service
}
