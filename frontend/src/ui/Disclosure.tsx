import { Text } from "@mantine/core";
import { IconChevronRight } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import classes from "./ui.module.css";

interface DisclosureProps {
  title: string;
  hint?: string;
  defaultOpen?: boolean;
  /** Opens it, so that an error inside is seen. */
  reveal: boolean;
  children: ReactNode;
}

/** Fields that most people leave alone. They stay mounted while hidden. */
export function Disclosure({ title, hint, defaultOpen = false, reveal, children }: DisclosureProps) {
  const [open, setOpen] = useState(defaultOpen);
  if (reveal && !open) setOpen(true);
  return (
    <details open={open} onToggle={(event) => setOpen(event.currentTarget.open)} className={classes.disclosure}>
      <summary>
        <IconChevronRight size={16} aria-hidden />
        <Text span size="sm" fw={600}>
          {title}
        </Text>{" "}
        <Text span size="xs" c="dimmed" visibleFrom="xs">
          {hint}
        </Text>
      </summary>
      <div>{children}</div>
    </details>
  );
}
