import { effect } from "@preact/signals";
import type { Edit, Patch } from "../model";
import { call, connection, openFilename, outbox } from "./session";

/**
 * Asks the daemon what its layout would make of `edit` once the queued writes are saved. Resolves with the resulting
 * geometry, or with undefined if the daemon is offline or rejects the edit.
 */
export async function previewLayout(
  edit: Pick<Edit, "add_nodes" | "update_nodes" | "add_edges">,
): Promise<Edit | undefined> {
  await new Promise<void>((resolve) => {
    const stop = effect(() => {
      if (outbox.writes.value.length && connection.status.value === "online" && !outbox.errors.value.size) return;
      resolve();
      queueMicrotask(() => stop());
    });
  });
  const response = await call("preview_edit", { filename: openFilename.peek()!, ...edit }).catch(() => undefined);
  return response && { update_nodes: response.nodes as Patch[], update_edges: response.edges as Patch[] };
}
