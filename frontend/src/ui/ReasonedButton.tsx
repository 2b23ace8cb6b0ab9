import { Button, type ButtonProps, Tooltip } from "@mantine/core";

interface ReasonedButtonProps extends Omit<ButtonProps, "disabled"> {
  /** Disables the button and says why. It stays focusable, so that the keyboard reaches the reason too. */
  disabledReason?: string | null;
  onClick(): void;
}

export function ReasonedButton({ disabledReason, onClick, ...button }: ReasonedButtonProps) {
  const off = disabledReason ? true : undefined;
  return (
    <Tooltip label={disabledReason} disabled={!off}>
      <Button {...button} data-disabled={off} aria-disabled={off} onClick={off ? undefined : onClick} />
    </Tooltip>
  );
}
