import { useClickOutside } from "@mantine/hooks";
import { type PointerEvent, useMemo, useState } from "react";
import { useTranslation } from "react-i18next";
import classes from "./Chart.module.css";

interface ChartProps {
  title: string;
  /** The server writes every tag of it, and escapes all text. */
  svg?: string | null;
  /** Serves where there is no SVG. */
  imageUrl?: string;
}

/** A chart in the colours of the theme. */
export function Chart({ title, svg, imageUrl }: ChartProps) {
  const { t } = useTranslation("reader");
  const label = title ? t("chartOf", { title }) : t("chart");
  if (svg) return <Drawing key={svg} svg={svg} label={label} />;
  return (
    <div className={classes.chart}>
      <img src={imageUrl} alt={label} loading="lazy" />
    </div>
  );
}

/** Moves each mark's title into an attribute, or the browser would add its own late tooltip to ours. */
function prepare(svg: string, label: string): string {
  const template = document.createElement("template");
  template.innerHTML = svg;
  template.content.firstElementChild?.setAttribute("aria-label", label);
  for (const title of template.content.querySelectorAll("title")) {
    title.parentElement?.setAttribute("data-hint", title.textContent);
    title.remove();
  }
  return template.innerHTML;
}

interface Hint {
  text: string;
  /** From the chart's left edge, in percent of its width. */
  across: number;
  /** From the chart's top, in pixels. */
  down: number;
}

function Drawing({ svg, label }: { svg: string; label: string }) {
  const markup = useMemo(() => ({ __html: prepare(svg, label) }), [svg, label]);
  const [hint, setHint] = useState<Hint | null>(null);
  const frame = useClickOutside<HTMLDivElement>(() => setHint(null));

  function point({ target, currentTarget, clientX, clientY }: PointerEvent) {
    const text = target instanceof Element && target.getAttribute("data-hint");
    const { left, top, width } = currentTarget.getBoundingClientRect();
    setHint(text ? { text, across: ((clientX - left) / width) * 100, down: clientY - top } : null);
  }

  function leave({ pointerType }: PointerEvent) {
    // A finger leaves as soon as it is lifted, which is when its owner starts to read.
    if (pointerType !== "touch") setHint(null);
  }

  return (
    <div ref={frame} className={classes.chart} onPointerMove={point} onPointerDown={point} onPointerLeave={leave}>
      <div dangerouslySetInnerHTML={markup} />
      {hint && (
        <div
          role="tooltip"
          className={classes.hint}
          // Shifting it by the same share of its own width keeps it within the chart at both edges.
          style={{ left: `${hint.across}%`, top: hint.down - 14, translate: `${-hint.across}% -100%` }}
        >
          {hint.text}
        </div>
      )}
    </div>
  );
}
