/** An object or a list, indented; null for any other text. Numbers stay as they are written, which parsing would not leave them. */
export function prettyJson(text: string): string | null {
  if (!/^\s*[[{]/.test(text)) return null;
  try {
    JSON.parse(text);
  } catch {
    return null;
  }
  let depth = 0;
  const newLine = (change: number) => {
    depth += change;
    return `\n${"  ".repeat(depth)}`;
  };
  // A token is a string, an empty list or object, a punctuation mark, or white space.
  return text.replace(/"(?:[^"\\]+|\\.)*"|\[\s*\]|\{\s*\}|[[\]{},:]|\s+/g, (token) => {
    if (token === "[" || token === "{") return token + newLine(1);
    if (token === "]" || token === "}") return newLine(-1) + token;
    if (token === ",") return `,${newLine(0)}`;
    return token === ":" ? ": " : token.trim();
  });
}

/** Whether two values are written the same in JSON. The order of their keys counts. */
export function sameJson(a: unknown, b: unknown): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}

/** The part of newer browsers' JSON that TypeScript does not describe yet. */
interface JsonWithSource {
  parse(text: string, reviver: (key: string, value: unknown, context?: { source?: string }) => unknown): unknown;
  rawJSON?(text: string): unknown;
}

/** Parses JSON that is to be sent on. A number that parsing would round is sent as it was typed. */
export function parseExactly(text: string): unknown {
  const json = JSON as JsonWithSource;
  return json.parse(text, (_key, value, context) => {
    const source = context?.source;
    const isChanged = typeof value === "number" && source !== undefined && source !== String(value);
    return isChanged && json.rawJSON ? json.rawJSON(source) : value;
  });
}
