import { NativeSelect } from "@mantine/core";
import { type ReactNode, useState } from "react";
import { useTranslation } from "react-i18next";
import { day, hour, minute, second } from "@/lib/format";
import { keysOf } from "@/lib/search";
import { NumberField } from "@/ui/NumberField";

const units = { days: day, hours: hour, minutes: minute, seconds: second };

interface DurationInputProps {
  label: string;
  description?: ReactNode;
  placeholder?: string;
  error?: ReactNode;
  /** Milliseconds; null while empty. */
  value?: number | null;
  onChange(value: number | null): void;
}

function largestUnitOf(milliseconds: number | null | undefined): number {
  if (!milliseconds) return minute;
  return Object.values(units).find((unit) => milliseconds % unit === 0) ?? second;
}

/** A number with its unit. It opens in the largest unit that divides the value. */
export function DurationInput({ value, onChange, ...input }: DurationInputProps) {
  const { t } = useTranslation();
  const [size, setSize] = useState(() => largestUnitOf(value));
  return (
    <NumberField
      {...input}
      min={0}
      value={value == null ? "" : value / size}
      onChange={(amount) => onChange(amount === "" ? null : Math.round(Number(amount) * size))}
      rightSectionWidth={108}
      rightSectionPointerEvents="all"
      rightSection={
        <NativeSelect
          aria-label={t("unitOf", { label: input.label })}
          variant="unstyled"
          w={100}
          rightSectionWidth={24}
          styles={{ wrapper: { margin: 0 } }}
          value={size}
          data={keysOf(units).map((unit) => ({ value: String(units[unit]), label: t(`unit.${unit}`) }))}
          onChange={(event) => {
            const next = Number(event.currentTarget.value);
            setSize(next);
            if (value != null) onChange(Math.round((value / size) * next));
          }}
        />
      }
    />
  );
}
