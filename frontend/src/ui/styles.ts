/** The `styles` of a text field that holds code. */
export const monospaceInput = { input: { fontFamily: "var(--mantine-font-family-monospace)" } };
