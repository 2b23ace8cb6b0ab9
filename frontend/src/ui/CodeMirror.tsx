import { autocompletion } from "@codemirror/autocomplete";
import { json } from "@codemirror/lang-json";
import { python } from "@codemirror/lang-python";
import { sql } from "@codemirror/lang-sql";
import { HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { powerShell } from "@codemirror/legacy-modes/mode/powershell";
import { shell } from "@codemirror/legacy-modes/mode/shell";
import { EditorView } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import ReactCodeMirror from "@uiw/react-codemirror";
import { useMemo } from "react";
import { sqlDialects } from "./sqlDialects";

const languages = {
  json,
  sql,
  python,
  shell: () => StreamLanguage.define(shell),
  powershell: () => StreamLanguage.define(powerShell),
  text: () => [],
};

export interface CodeMirrorProps {
  label: string;
  language: keyof typeof languages;
  /** The kind of database that SQL is written for. */
  dialect?: keyof typeof sqlDialects;
  value?: string;
  onChange?(value: string): void;
  placeholder?: string;
  readOnly?: boolean;
  minHeight?: number;
}

// The app's own colours, which follow its light and dark theme and keep their contrast.
const color = (name: string) => `var(--mantine-color-${name})`;
const look = [
  EditorView.lineWrapping,
  EditorView.theme({
    "&": { fontSize: "13px" },
    "&.cm-focused": { outline: "none" },
    ".cm-scroller": { fontFamily: "var(--mantine-font-family-monospace)" },
    ".cm-content": { caretColor: color("text") },
    ".cm-gutters": { background: "var(--belfry-canvas)", color: color("dimmed"), border: "none" },
    ".cm-placeholder": { color: color("placeholder") },
    ".cm-tooltip": { background: color("body"), borderColor: color("default-border") },
  }),
  syntaxHighlighting(
    HighlightStyle.define([
      { tag: [tags.keyword, tags.propertyName], color: color("anchor") },
      { tag: tags.string, color: color("green-text") },
      { tag: [tags.number, tags.bool, tags.null, tags.atom], color: color("orange-text") },
      {
        tag: [tags.typeName, tags.definition(tags.variableName), tags.standard(tags.variableName)],
        color: color("blue-text"),
      },
      { tag: tags.comment, color: color("dimmed"), fontStyle: "italic" },
    ]),
  ),
];
const typing = [
  // No suggestion is chosen until an arrow key chooses it, so Enter is a new line and leaves the typed word alone.
  autocompletion({ selectOnOpen: false }),
  // Escape closes the suggestions. Mantine would also close the dialog around the editor, with all that was typed.
  EditorView.contentAttributes.of({ "data-mantine-stop-propagation": "true" }),
];
const setup = {
  autocompletion: false,
  foldGutter: false,
  highlightActiveLine: false,
  highlightActiveLineGutter: false,
  drawSelection: false,
};

export default function CodeMirror({
  label,
  language,
  dialect,
  value,
  onChange,
  placeholder,
  readOnly,
  minHeight,
}: CodeMirrorProps) {
  const extensions = useMemo(
    () => [
      dialect ? sql({ dialect: sqlDialects[dialect] }) : languages[language](),
      look,
      typing,
      EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
    ],
    [language, dialect, label],
  );
  return (
    <ReactCodeMirror
      theme="none"
      value={value}
      onChange={(text) => onChange?.(text)}
      placeholder={placeholder}
      readOnly={readOnly}
      minHeight={`${minHeight}px`}
      maxHeight="60vh"
      indentWithTab={false}
      basicSetup={setup}
      extensions={extensions}
    />
  );
}
