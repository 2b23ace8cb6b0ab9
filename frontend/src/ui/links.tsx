import { Anchor, type AnchorProps, Button, type ButtonProps } from "@mantine/core";
import { createLink } from "@tanstack/react-router";
import type { Ref } from "react";

type WithRef = { ref?: Ref<HTMLAnchorElement> };

/** A link inside the app, with the router's typed `to`, `params` and `search`. */
export const TextLink = createLink((props: AnchorProps & WithRef) => <Anchor inherit {...props} />);

/** The same, looking like a button. */
export const ButtonLink = createLink((props: ButtonProps & WithRef) => <Button component="a" {...props} />);
