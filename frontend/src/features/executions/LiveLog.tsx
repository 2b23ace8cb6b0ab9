import { Button, Group, Text } from "@mantine/core";
import { IconDownload } from "@tabler/icons-react";
import { useLayoutEffect, useRef, useState } from "react";
import { useTranslation } from "react-i18next";
import { graphql } from "@/api/graphql";
import { useLive } from "@/api/live";
import classes from "./LiveLog.module.css";
import { append, type Piece, tail } from "./log";

const Log = graphql(`subscription ExecutionLog($id: ID!) { executionLog(id: $id) { seq stderr text } }`);

// More than this makes the page slow to lay out, several times a second.
const shownCharacters = 200_000;

/** What a script prints, as it prints it. It follows the end until the reader scrolls up. */
export function LiveLog({ id, ended }: { id: string; ended: boolean }) {
  const { t } = useTranslation("executions");
  const [pieces, setPieces] = useState<Piece[]>([]);
  const [complete, setComplete] = useState(false);
  useLive(Log, complete ? null : { id }, ({ executionLog }) => {
    setPieces((known) => append(known, executionLog));
    // An empty batch marks the end of the log.
    setComplete(executionLog.length === 0);
  });

  const box = useRef<HTMLPreElement>(null);
  const following = useRef(true);
  useLayoutEffect(() => {
    if (following.current && pieces.length > 0) box.current?.scrollTo({ top: box.current.scrollHeight });
  }, [pieces]);

  function download() {
    const href = URL.createObjectURL(new Blob(pieces.map(({ text }) => text)));
    const link = document.createElement("a");
    link.href = href;
    link.download = `${id}.log`;
    link.click();
    URL.revokeObjectURL(href);
  }

  const { shown, cut } = tail(pieces, shownCharacters);
  return (
    <div>
      <pre
        ref={box}
        role="log"
        aria-label={t("log.label")}
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
        tabIndex={0}
        className={classes.log}
        onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
          following.current = scrollHeight - scrollTop - clientHeight < 24;
        }}
      >
        {shown.map(({ seq, stderr, text }) => (
          <span key={seq} data-stderr={stderr || undefined}>
            {text}
          </span>
        ))}
        {pieces.length === 0 && <i>{ended && complete ? t("log.silent") : t("log.waiting")}</i>}
      </pre>
      {pieces.length > 0 && (
        <Group justify="space-between" gap="xs" mt={4}>
          <Text size="xs" c="dimmed">
            {cut ? t("log.cut") : pieces.some(({ stderr }) => stderr) && t("log.stderr")}
          </Text>
          <Button variant="subtle" size="xs" leftSection={<IconDownload size={14} aria-hidden />} onClick={download}>
            {t("log.download")}
          </Button>
        </Group>
      )}
    </div>
  );
}
