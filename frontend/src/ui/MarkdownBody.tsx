import { Typography } from "@mantine/core";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkCjkFriendly from "remark-cjk-friendly";
import remarkGfm from "remark-gfm";
import { faithful, mendSource } from "./faithful";
import classes from "./ui.module.css";

function isOwnOrigin(address: string) {
  return URL.canParse(address, location.href) && new URL(address, location.href).origin === location.origin;
}

const components: Components = {
  a: ({ href, children }) => (
    <a href={href} target="_blank" rel="noreferrer noopener">
      {children}
    </a>
  ),
  // Loading an image tells its host whatever a prompt injection put into the address.
  img: ({ src = "", alt = "" }) =>
    src && isOwnOrigin(src) ? (
      <img src={src} alt={alt} loading="lazy" />
    ) : (
      <a href={src || undefined} target="_blank" rel="noreferrer noopener">
        {alt || src}
      </a>
    ),
  // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
  pre: ({ children }) => <pre tabIndex={0}>{children}</pre>,
  // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
  table: ({ children }) => <table tabIndex={0}>{children}</table>,
  input: ({ checked }) => <span>{checked ? "☑" : "☐"}</span>,
};

export default function MarkdownBody({ text }: { text: string }) {
  return (
    <Typography className={classes.markdown}>
      <ReactMarkdown
        remarkPlugins={[[remarkGfm, { singleTilde: false }], remarkCjkFriendly, faithful]}
        components={components}
      >
        {mendSource(text)}
      </ReactMarkdown>
    </Typography>
  );
}
