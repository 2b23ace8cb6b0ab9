import { Input, Skeleton } from "@mantine/core";
import { lazy, type ReactNode, Suspense } from "react";
import type { CodeMirrorProps } from "./CodeMirror";
import classes from "./ui.module.css";

const CodeMirror = lazy(() => import("./CodeMirror"));

interface CodeEditorProps extends CodeMirrorProps {
  description?: ReactNode;
  error?: ReactNode;
}

/** A labelled code field that takes `form.getInputProps(…)`. The editor loads when first shown. */
export function CodeEditor({ description, error, minHeight = 120, ...editor }: CodeEditorProps) {
  return (
    <Input.Wrapper label={editor.label} labelElement="div" description={description} error={error}>
      <div className={classes.editor} data-error={error ? true : undefined}>
        <Suspense fallback={<Skeleton height={minHeight} />}>
          <CodeMirror minHeight={minHeight} {...editor} />
        </Suspense>
      </div>
    </Input.Wrapper>
  );
}
