import { diffWords } from "diff";
import { fieldName, fieldValue } from "@/lib/fields";
import classes from "./changes.module.css";

/** The fields that an edit changed, each old beside new. */
export function Changes({ changes }: { changes: { field: string; before: string | null; after: string | null }[] }) {
  return (
    <dl className={classes.changes}>
      {changes.map(({ field, before, after }) => (
        <div key={field}>
          <dt>{fieldName(field)}</dt>
          <dd>
            <Difference before={fieldValue(field, before ?? "")} after={fieldValue(field, after ?? "")} />
          </dd>
        </div>
      ))}
    </dl>
  );
}

/** A short value reads best as old beside new; in a long one, only the words that changed are marked. */
function Difference({ before, after }: { before: string; after: string }) {
  const parts = before.length > 40 && after.length > 40 ? diffWords(before, after, { timeout: 200 }) : undefined;
  if (!parts) {
    return (
      <>
        {before && <del>{before}</del>} {after && <ins>{after}</ins>}
      </>
    );
  }
  return parts.map(({ value, added, removed }, position) => {
    if (added) return <ins key={position}>{value}</ins>;
    if (removed) return <del key={position}>{value}</del>;
    return <span key={position}>{value}</span>;
  });
}
