interface Separators {
  decimal: string;
  thousands: string;
}

const decimalPoint: Separators = { decimal: ".", thousands: "," };
const decimalComma: Separators = { decimal: ",", thousands: "." };

/** Reads a number as people type it: 1,000 and 2,500.00 in English, 2.500,00 in German, and 0,5 or 0.5 in both. */
export function parseNumber(typed: string, locale: string, whole = false): number | undefined {
  const text = typed.replace(/[\s'’]/g, "").replace("−", "-");
  const usesComma = (0.5).toLocaleString(locale).includes(",");
  const own = usesComma ? decimalComma : decimalPoint;
  const foreign = usesComma ? decimalPoint : decimalComma;
  return readWith(own, text, whole) ?? readWith(foreign, text, whole);
}

function readWith({ decimal, thousands }: Separators, text: string, whole: boolean): number | undefined {
  if (!/\d/.test(text)) return undefined;
  const grouped = `[1-9]\\d{0,2}([${thousands}]\\d{3})+`;
  const fraction = whole ? "" : `([${decimal}]\\d*)?`;
  if (!new RegExp(`^-?(\\d*|${grouped})${fraction}$`).test(text)) return undefined;
  return Number(text.replaceAll(thousands, "").replace(decimal, "."));
}
