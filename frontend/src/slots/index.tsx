import { type ReactNode, Suspense } from "react";
import type { Viewer } from "@/api/viewer";
import { agents } from "./agents";
import { data } from "./data";
import { delivery } from "./delivery";
import { devices } from "./devices";
import { flows } from "./flows";
import { integrations } from "./integrations";
import { scheduler } from "./scheduler";
import { teams } from "./teams";
import type { Part, Slots, TargetKind } from "./types";

const areas: Slots[] = [scheduler, agents, flows, data, delivery, devices, teams, integrations];

type Entry<Name extends keyof Slots> = NonNullable<Slots[Name]>[number];

export const defaultOrder = 50;

/** What all areas put into a slot, in order. */
export function slot<Name extends keyof Slots>(name: Name): Entry<Name>[] {
  const entries = areas.flatMap<Entry<Name>>((area) => area[name] ?? []);
  return entries.sort((a, b) => (a.order ?? defaultOrder) - (b.order ?? defaultOrder));
}

export function visibleTo<Name extends "navigation" | "settings" | "targets" | "scheduleTabs">(
  viewer: Viewer,
  name: Name,
) {
  return slot(name).filter((entry) => viewer.admin || !entry.adminOnly);
}

export function appliesTo(kind: TargetKind) {
  return (entry: { targets?: TargetKind[] }) => !entry.targets || entry.targets.includes(kind);
}

interface SlottedProps<Props> {
  entries: Part<Props>[];
  props: Props;
  fallback?: ReactNode;
}

/** Renders the parts of a slot, each as soon as its own code has arrived. */
export function Slotted<Props extends object>({ entries, props, fallback }: SlottedProps<Props>) {
  return entries.map(({ id, Component }) => (
    <Suspense key={id} fallback={fallback}>
      <Component {...props} />
    </Suspense>
  ));
}
