/** The dialog content for a note, a PDF, or an audio or video file. */

import { useEffect, useMemo } from "preact/hooks";
import { followLink } from "../../render";
import type { Dialog } from "../dialogs";
import { view } from "../state";
import { DomContent } from "./controls";

export function NotePreview({ content }: Extract<Dialog, { kind: "note" }>) {
  const handleClick = (event: MouseEvent) => {
    // Checkboxes are read-only, because the editor never writes notes.
    if (!followLink(event, view.host) && event.target instanceof HTMLInputElement) event.preventDefault();
  };
  return (
    <DomContent class="note-preview" tabIndex={0} render={() => content} inputs={[content]} onClick={handleClick} />
  );
}

/** `fragment` selects a position, as in `#page=3` or `#t=20`. */
export function MediaPreview({ title, mediaKind, blob, fragment }: Extract<Dialog, { kind: "media" }>) {
  const url = useMemo(() => URL.createObjectURL(blob), [blob]);
  useEffect(() => () => URL.revokeObjectURL(url), [url]);
  if (mediaKind === "pdf") return <iframe src={url + fragment} title={title} />;
  return mediaKind === "audio" ? <audio src={url + fragment} controls /> : <video src={url + fragment} controls />;
}
