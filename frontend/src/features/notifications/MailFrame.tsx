import { type SyntheticEvent, useState } from "react";
import { useTranslation } from "react-i18next";
import classes from "./MessageView.module.css";

/** A mail as it is sent. It runs no script; it has the app's origin so that its charts load and its height can be read. */
export function MailFrame({ subject, mail }: { subject: string; mail: string }) {
  const { t } = useTranslation("notifications");
  const [height, setHeight] = useState(240);

  function fit({ currentTarget: { contentDocument } }: SyntheticEvent<HTMLIFrameElement>) {
    if (!contentDocument) return;
    setHeight(Math.ceil(contentDocument.body.getBoundingClientRect().height));
    for (const link of contentDocument.links) {
      link.target = "_blank";
      link.rel = "noreferrer noopener";
    }
  }

  return (
    <iframe
      // A frame that got a new document would add an entry to the browser's history.
      key={mail}
      title={t("mailOf", { subject })}
      sandbox="allow-same-origin allow-popups allow-popups-to-escape-sandbox"
      srcDoc={mail}
      className={classes.mail}
      height={height}
      onLoad={fit}
    />
  );
}
