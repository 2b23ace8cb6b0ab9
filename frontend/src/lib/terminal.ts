// biome-ignore lint/suspicious/noControlCharactersInRegex: a terminal's codes start with ESC
const terminalCodes = /\x1b\[[0-?]*[ -/]*[@-~]/g;

/** Removes a terminal's colour and cursor codes. */
export function withoutTerminalCodes(text: string): string {
  return text.replace(terminalCodes, "");
}
