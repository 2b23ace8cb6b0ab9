/** Reads a number as people type it: 1,000 and 2,500.00 in English, 2.500,00 in German, and 0,5 or 0.5 in both. */
export function parseNumber(typed: string, locale: string, whole = false): number | undefined {
  const text = typed.replace(/[\s'’]/g, "").replace("−", "-");
  const own = (0.5).toLocaleString(locale).includes(",") ? "," : ".";
  const other = own === "," ? "." : ",";
  const read = (point: string, group: string) => {
    const fraction = whole ? "" : `([${point}]\\d*)?`;
    const fits = new RegExp(`^-?(\\d*|[1-9]\\d{0,2}([${group}]\\d{3})+)${fraction}$`).test(text) && /\d/.test(text);
    return fits ? Number(text.replaceAll(group, "").replace(point, ".")) : undefined;
  };
  return read(own, other) ?? read(other, own);
}
