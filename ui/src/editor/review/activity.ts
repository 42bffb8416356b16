/** The latest change to each canvas of the workspace, and its deleted canvases. */

import { signal } from "@preact/signals";
import type { ResponseOf } from "../../protocol/call";
import { call, connection, openFilename } from "../session";
import { getUnreviewedChanges, seenRevisions } from "./unseen";

type Activity = ResponseOf<"list_activity">;

/** The latest revision of each canvas that an author other than the editor made. */
const latestChanges = signal<ReadonlyMap<string, Activity["changed"][number]>>(new Map());
export const deletedCanvases = signal<Activity["deleted"]>([]);

/** Returns the author of a change to `filename` that the user has not seen or reviewed. */
export function getUnseenAuthor(filename: string): string | undefined {
  const change = filename === openFilename.value ? undefined : latestChanges.value.get(filename);
  return change && change.revision > (seenRevisions.get(filename) ?? 0)
    ? change.author
    : getUnreviewedChanges(filename)?.authors[0];
}

const REFRESH_DEBOUNCE_MS = 200;

export function watchActivity(): void {
  let timer: ReturnType<typeof setTimeout> | undefined;
  const refresh = async () => {
    const { changed, deleted } = await call("list_activity", {});
    latestChanges.value = new Map(
      changed.filter(({ author }) => author !== "editor").map((change) => [change.filename, change]),
    );
    deletedCanvases.value = deleted;
  };
  connection.listeners.add((event) => {
    if (event.type === "changed" && event.author !== "editor") {
      // A canvas that was never opened is compared with its state before this change.
      if (seenRevisions.get(event.filename) === undefined) seenRevisions.set(event.filename, event.revision - 1);
      latestChanges.value = new Map(latestChanges.peek()).set(event.filename, event);
    } else if (["welcome", "relist", "created", "deleted", "moved"].includes(event.type)) {
      clearTimeout(timer);
      // After a failure the sidebar keeps its marks until the next event.
      timer = setTimeout(() => void refresh().catch(() => undefined), REFRESH_DEBOUNCE_MS);
    }
  });
}
