/** The sidebar's list of the canvases that link to the open one, and of its broken links. */

import { useSignal } from "@preact/signals";
import { CornerDownRight, Unlink } from "lucide";
import { useEffect, useState } from "preact/hooks";
import { t, translateFileError } from "../../i18n/editor";
import { getDisplayName } from "../../model";
import type { ResponseOf } from "../../protocol/call";
import { call, connection, openFilename, snapshot } from "../session";
import { canEdit } from "../state";
import { showError, showToast } from "../toasts";
import { openFromSidebar } from "./CanvasTree";
import { Icon, TextButton } from "./controls";

const REFRESH_DEBOUNCE_MS = 400;

/** Repairs the missing files that have one candidate, and offers to undo that. */
async function repairLinks(): Promise<void> {
  const { relinked, notice } = await call("relink_files", {});
  if (notice) showToast(notice, "error");
  if (relinked.length === 0) return showToast(t("No missing file has exactly one candidate."));
  const undoAll = () => void Promise.all(relinked.map((filename) => call("undo", { filename }))).catch(showError);
  showToast(t("Canvases with repaired links: {count}", { count: relinked.length }), "info", {
    label: t("Undo"),
    run: undoAll,
  });
}

export function Links() {
  const [links, setLinks] = useState<ResponseOf<"list_canvas_links"> & { filename: string }>();
  const fileChangeCount = useSignal(0);
  const filename = openFilename.value;
  useEffect(() => {
    const countChange = ({ type }: { type: string }) => {
      if (["welcome", "file_changed", "created", "deleted", "moved", "relist"].includes(type)) fileChangeCount.value++;
    };
    connection.listeners.add(countChange);
    return () => void connection.listeners.delete(countChange);
  }, []);
  useEffect(() => {
    if (filename === undefined) return;
    let isCurrent = true;
    const refresh = async () => {
      const response = await call("list_canvas_links", { filename }).catch(() => undefined);
      if (isCurrent) setLinks(response && { ...response, filename });
    };
    const timer = setTimeout(() => void refresh(), REFRESH_DEBOUNCE_MS);
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [filename, snapshot.value?.revision, fileChangeCount.value]);

  if (!links || links.filename !== filename || links.backlinks.length + links.broken_links.length === 0) return null;
  const { backlinks, broken_links: brokenLinks } = links;
  return (
    <div class="list links">
      {backlinks.length > 0 && (
        <section aria-label={t("Linked from")}>
          <h2>{t("Linked from")}</h2>
          {backlinks.map(({ filename, ids }) => (
            <button
              type="button"
              class="row"
              title={filename}
              onClick={(event) => openFromSidebar(event, filename, ids)}
            >
              <Icon icon={CornerDownRight} />
              <span>{getDisplayName(filename)}</span>
            </button>
          ))}
        </section>
      )}
      {brokenLinks.length > 0 && (
        <section aria-label={t("Broken links")}>
          <h2>{t("Broken links")}</h2>
          {brokenLinks.map(({ id, path, subpath, reason, likely_file, likely_subpath }) => {
            const target = likely_file ?? likely_subpath;
            const title = translateFileError(reason) + (target ? `\n${t("Probably {target}", { target })}` : "");
            return (
              <button
                type="button"
                class="row"
                title={title}
                onClick={(event) => openFromSidebar(event, filename, [id])}
              >
                <Icon icon={Unlink} />
                <span>{path + subpath}</span>
              </button>
            );
          })}
          {canEdit.value && brokenLinks.some((link) => link.likely_file) && (
            <TextButton label="Repair links in all canvases" run={() => repairLinks().catch(showError)} />
          )}
        </section>
      )}
    </div>
  );
}
