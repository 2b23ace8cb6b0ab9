import { ActionIcon, type ActionIconProps, Tooltip } from "@mantine/core";
import type { Icon } from "@tabler/icons-react";
import type { MouseEvent, Ref } from "react";

interface IconButtonProps extends Omit<ActionIconProps, "disabled"> {
  icon: Icon;
  label: string;
  /** Disables the button and says why. It stays focusable, so that the keyboard reaches the reason too. */
  disabledReason?: string | null;
  onClick?(event: MouseEvent<HTMLButtonElement>): void;
  ref?: Ref<HTMLButtonElement>;
}

export function IconButton({ icon: Glyph, label, disabledReason, onClick, ref, ...button }: IconButtonProps) {
  return (
    <Tooltip label={disabledReason ?? label}>
      <ActionIcon
        ref={ref}
        variant="subtle"
        color="gray"
        aria-label={label}
        aria-disabled={disabledReason ? true : undefined}
        onClick={disabledReason ? undefined : onClick}
        {...button}
        {...(disabledReason && { opacity: 0.35, style: { cursor: "not-allowed" } })}
      >
        <Glyph size={18} stroke={1.7} aria-hidden />
      </ActionIcon>
    </Tooltip>
  );
}
