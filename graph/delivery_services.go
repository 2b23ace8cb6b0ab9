package graph

// DeliveryServices are the services behind the delivery fields.
type DeliveryServices struct{}
