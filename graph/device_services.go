package graph

import (
	"belfry/internal/device"
	"belfry/internal/history"
	"belfry/internal/script"
)

// DeviceServices are the services behind devices, scripts and a schedule's past.
type DeviceServices struct {
	Fleet   *device.Service
	Library *script.Service
	History *history.Service
}
