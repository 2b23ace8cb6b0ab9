import { Group, TextInput } from "@mantine/core";
import { type ReactNode, useEffect, useRef } from "react";
import { useTranslation } from "react-i18next";

interface WallTimeFieldProps {
  label: string;
  /** Like 2027-01-31T09:00, or a date alone. */
  value: string;
  onChange(value: string): void;
  error?: ReactNode;
}

/** A date with a time that may be left out. */
export function WallTimeField({ label, value, onChange, error }: WallTimeFieldProps) {
  const { t } = useTranslation();
  const [date = "", time = ""] = value.split("T");
  const dateInput = useRef<HTMLInputElement>(null);
  const change = (newDate: string, newTime: string) => onChange(newTime ? `${newDate}T${newTime}` : newDate);

  function changeDate(input: HTMLInputElement) {
    // A date that is half typed is empty too. Only one that was really cleared takes the time with it.
    const cleared = !input.value && !input.validity.badInput;
    change(input.value, cleared ? "" : time);
  }
  useEffect(() => dateInput.current?.setCustomValidity(time && !date ? t("dateMissing") : ""), [date, time, t]);
  return (
    <TextInput
      ref={dateInput}
      type="date"
      // Without it the year takes six digits, and swallows what is typed next.
      max="9999-12-31"
      label={label}
      value={date}
      error={error}
      onChange={(event) => changeDate(event.currentTarget)}
      inputContainer={(input) => (
        <Group gap={6} wrap="nowrap" align="flex-start">
          <div style={{ flex: 1 }}>{input}</div>
          <TextInput
            type="time"
            aria-label={t("timeOf", { label })}
            value={time}
            onChange={(event) => change(date, event.currentTarget.value)}
          />
        </Group>
      )}
    />
  );
}
