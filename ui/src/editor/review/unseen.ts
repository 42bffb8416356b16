/** Tracks the last revision of each canvas that the user had on screen, to offer a review of what came after. */

import { effect, signal, untracked } from "@preact/signals";
import { isNarrowWindow } from "../preferences";
import { call, isSubscribed, openFilename, snapshot } from "../session";
import { showsHistory } from "../state";
import { CanvasMap } from "../storage";
import { startReview } from "./review";

const MAX_SCANNED_REVISIONS = 500;

export const seenRevisions = new CanvasMap<number>("canvasd.seenRevisions", localStorage);
/** For each canvas with changes that the user has neither reviewed nor dismissed, the revision before them. */
const unreviewed = new CanvasMap<{ baseRevision: number; authors: string[] }>("canvasd.unreviewed", localStorage);

export const getUnreviewedChanges = (filename = openFilename.value) => unreviewed.get(filename);

async function recordUnseenChanges(filename: string, seenRevision: number): Promise<void> {
  const { revisions } = await call("canvas_history", { filename, limit: MAX_SCANNED_REVISIONS });
  const authors = revisions
    .filter(({ revision, author }) => revision > seenRevision && author !== "editor")
    .map(({ author }) => author);
  // The seen revision may have expired from the history.
  const base = revisions.find(({ revision }) => revision <= seenRevision) ?? revisions.at(-1);
  if (!authors.length || !base || base === revisions[0]) return;
  const previousRecord = unreviewed.get(filename);
  unreviewed.set(filename, {
    baseRevision: previousRecord?.baseRevision ?? base.revision,
    authors: [...new Set([...(previousRecord?.authors ?? []), ...authors])],
  });
}

export function trackSeenRevisions(): void {
  const isPageVisible = signal(!document.hidden);
  document.addEventListener("visibilitychange", () => (isPageVisible.value = !document.hidden));
  let watchedFilename: string | undefined;
  effect(() => {
    const current = isPageVisible.value && isSubscribed.value ? snapshot.value : undefined;
    const wasWatched = watchedFilename === current?.filename;
    watchedFilename = current?.filename;
    if (!current) return;
    untracked(() => {
      const seenRevision = seenRevisions.get(current.filename) ?? Infinity;
      // Without history there is nothing to compare.
      if (!wasWatched && seenRevision < current.revision)
        recordUnseenChanges(current.filename, seenRevision).catch(() => undefined);
      seenRevisions.set(current.filename, current.revision);
    });
  });
}

export function dismissUnreviewedChanges(): void {
  unreviewed.set(openFilename.peek()!, undefined);
}

export async function reviewUnseenChanges(): Promise<void> {
  await startReview(getUnreviewedChanges()!.baseRevision, snapshot.peek()!.revision);
  if (!isNarrowWindow.peek()) showsHistory.value = true;
  dismissUnreviewedChanges();
}
