import { Text, Tooltip } from "@mantine/core";
import { useTranslation } from "react-i18next";
import { formatExact, formatRelative } from "@/lib/format";
import { useNow } from "@/lib/useNow";

interface RelativeTimeProps {
  time: string | null | undefined;
  /** The word for no time; "Never" by default. */
  fallback?: string;
  /** The zone of the exact time; the browser's by default. */
  timeZone?: string;
}

/** "5 minutes ago", kept fresh, with the exact time on hover and focus. */
export function RelativeTime({ time, fallback, timeZone }: RelativeTimeProps) {
  const { t } = useTranslation();
  const text = useNow((now) => (time ? formatRelative(time, now) : ""));
  if (!time)
    return (
      <Text span inherit c="dimmed">
        {fallback ?? t("never")}
      </Text>
    );
  return (
    <Tooltip label={formatExact(time, timeZone)}>
      <Text component="time" inherit dateTime={time} tabIndex={0} style={{ whiteSpace: "nowrap" }}>
        {text}
      </Text>
    </Tooltip>
  );
}
