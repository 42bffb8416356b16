/** Sends the daemon the state that `get_state` and `list_sessions` return to agents. */

import { effect, signal } from "@preact/signals";
import { deferredShowRequest } from "./navigation";
import { connection, openFilename, snapshot } from "./session";
import { currentCamera, review, selection, view } from "./state";

const VIEWPORT_THROTTLE_MS = 120;

export function startReportingTabState(): void {
  const hasFocus = signal(document.hasFocus());
  for (const type of ["focus", "blur"]) addEventListener(type, () => (hasFocus.value = document.hasFocus()));
  const sendState = () => {
    const { visibleRect, zoom } = view.targetCamera;
    const viewport = {
      x: Math.round(visibleRect.x),
      y: Math.round(visibleRect.y),
      width: Math.round(visibleRect.width),
      height: Math.round(visibleRect.height),
      zoom: Number(zoom.toPrecision(3)),
    };
    connection.sendNotification({
      type: "state",
      filename: openFilename.value ?? null,
      revision: (review.value?.after ?? snapshot.value)?.revision ?? null,
      previewed_revision: review.value?.after.revision,
      is_focused: hasFocus.value,
      offered: deferredShowRequest.value && true,
      selection: [...selection.value],
      viewport: snapshot.value ? viewport : null,
    });
  };
  effect(() => void (connection.status.value === "online" && sendState()));
  let timer: ReturnType<typeof setTimeout> | undefined;
  currentCamera.subscribe(() => {
    timer ??= setTimeout(() => {
      timer = undefined;
      sendState();
    }, VIEWPORT_THROTTLE_MS);
  });
}
