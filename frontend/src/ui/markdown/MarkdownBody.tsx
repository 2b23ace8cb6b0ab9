import { Typography } from "@mantine/core";
import { createContext, type ReactNode, use } from "react";
import type { ExtraProps } from "react-markdown";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkCjkFriendly from "remark-cjk-friendly";
import remarkGfm from "remark-gfm";
import classes from "../ui.module.css";
import { keepAsWritten } from "./keepAsWritten";
import { type Marks, marking } from "./marks";
import { prepareSource } from "./prepareSource";

function isOwnOrigin(address: string) {
  return URL.canParse(address, location.href) && new URL(address, location.href).origin === location.origin;
}

const MarksContext = createContext<Marks | undefined>(undefined);

function Mark({ node, children }: ExtraProps & { children?: ReactNode }) {
  return use(MarksContext)?.render(Number(node?.properties["data-index"]), children);
}

function Picture({ src = "", alt = "" }: { src?: string; alt?: string }) {
  // A model may name a chart within a sentence or a list, where none can stand.
  if (src === "chart") return alt;
  if (src && isOwnOrigin(src)) return <img src={src} alt={alt} loading="lazy" />;
  // An image from elsewhere is only linked: a prompt injection could put data into its address, and loading would send it.
  return (
    <a href={src || undefined} target="_blank" rel="noreferrer noopener">
      {alt || src}
    </a>
  );
}

const components: Components = {
  mark: Mark,
  a: ({ href, children }) => (
    <a href={href} target="_blank" rel="noreferrer noopener">
      {children}
    </a>
  ),
  img: Picture,
  // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
  pre: ({ children }) => <pre tabIndex={0}>{children}</pre>,
  // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
  table: ({ children }) => <table tabIndex={0}>{children}</table>,
  input: ({ checked }) => <span>{checked ? "☑" : "☐"}</span>,
};

export default function MarkdownBody({ text, marks }: { text: string; marks?: Marks }) {
  return (
    <Typography className={classes.markdown}>
      <MarksContext value={marks}>
        <ReactMarkdown
          remarkPlugins={[
            [remarkGfm, { singleTilde: false }],
            remarkCjkFriendly,
            keepAsWritten,
            [marking, marks?.pieces ?? []],
          ]}
          components={components}
        >
          {prepareSource(text)}
        </ReactMarkdown>
      </MarksContext>
    </Typography>
  );
}
