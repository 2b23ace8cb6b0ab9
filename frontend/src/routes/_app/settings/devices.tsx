import { createFileRoute } from "@tanstack/react-router";
import { DeviceSettingsPage } from "@/features/devices/DeviceSettingsPage";

export const Route = createFileRoute("/_app/settings/devices")({ component: DeviceSettingsPage });
