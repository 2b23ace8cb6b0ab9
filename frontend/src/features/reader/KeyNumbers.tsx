import { useTranslation } from "react-i18next";
import type { KeyNumber } from "./queries";
import classes from "./report.module.css";

/** Key numbers side by side, each on a card. */
export function KeyNumbers({ numbers }: { numbers: readonly KeyNumber[] }) {
  return (
    <dl className={classes.numbers}>
      {numbers.map((number, place) => (
        <div key={place} className={classes.card}>
          <dt className={classes.aside}>{number.label}</dt>
          <dd>
            <Amount {...number} />
          </dd>
        </div>
      ))}
    </dl>
  );
}

// A change has no colour, since nobody has said whether more is better.
const arrows = { UP: "▲", DOWN: "▼" };

/** A key number with its unit, and below it how it has changed. */
export function Amount({ value, unit, change, before, trend }: Omit<KeyNumber, "label">) {
  const { t } = useTranslation("reader");
  let comparison = change;
  if (before) comparison = change ? t("changeFrom", { change, before }) : t("before", { before });
  return (
    <>
      <div className={classes.value}>
        {value}&nbsp;<small>{value ? unit : t("noData")}</small>
      </div>
      {comparison && (
        <div className={classes.aside}>
          {trend && <span aria-hidden>{arrows[trend]} </span>}
          {comparison}
        </div>
      )}
    </>
  );
}
