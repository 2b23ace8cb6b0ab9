package graph

// DeviceServices are the services behind the device fields.
type DeviceServices struct{}
