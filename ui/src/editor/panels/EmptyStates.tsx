/** The messages that replace the canvas when there is nothing to show. */

import { FileQuestionMark, TriangleAlert } from "lucide";
import { describeError, t } from "../../i18n/editor";
import { getDisplayName } from "../../model";
import type { RpcError } from "../../protocol/call";
import { getLastGoodRevision, promptCreateCanvas, restoreRevision } from "../actions/canvases";
import logoUrl from "../icon.svg";
import { canvasFilenames } from "../navigation";
import { startReview } from "../review/review";
import { loadError, openFilename, snapshot, workspace } from "../session";
import { displayedScene, review } from "../state";
import { unsentChanges } from "../unsent";
import { CopyChangesButton, Toasts } from "./Banners";
import { Icon, TextButton } from "./controls";

export function UnpairedState() {
  return (
    <main>
      <section class="empty-state">
        <img src={logoUrl} alt="" width="56" height="56" />
        <h1>{t("This tab is not paired")}</h1>
        <p>{t("Run this in your folder of canvases. It opens a link that pairs the browser, once and for all.")}</p>
        <code>canvasd open</code>
        <p class="hint">{t("A link works once, and only for a short while.")}</p>
        {unsentChanges.value.length > 0 && <CopyChangesButton />}
      </section>
      <Toasts />
    </main>
  );
}

function EmptyWorkspaceState() {
  const name = workspace.value?.name ?? "";
  return (
    <section class="empty-state">
      <img src={logoUrl} alt="" width="56" height="56" />
      <h1>{t("Welcome to canvasd")}</h1>
      <p>
        {t("There are no canvases in {name} yet. Start one, or ask your agent to draw one: it appears here at once.", {
          name,
        })}
      </p>
      <TextButton label="Create a canvas" isPrimary run={() => promptCreateCanvas()} />
      <p class="hint">{t("To connect an agent:")}</p>
      <code>canvasd setup claude-code</code>
    </section>
  );
}

function LoadErrorState({ error }: { error: RpcError }) {
  const revision = getLastGoodRevision();
  const isMissing = error.code === "NOT_FOUND";
  const name = getDisplayName(openFilename.value ?? "");
  return (
    <section class="empty-state">
      <Icon icon={isMissing ? FileQuestionMark : TriangleAlert} />
      <h1>{t(isMissing ? "There is no canvas “{name}”" : "“{name}” cannot be read", { name })}</h1>
      {!isMissing && <p class="error-detail">{describeError(error)}</p>}
      {!isMissing && <p class="hint">{t("The file is untouched. It opens here as soon as it is repaired.")}</p>}
      {revision !== undefined && (
        <footer>
          <TextButton label="View the last good revision" run={() => startReview(undefined, revision)} />
          <TextButton label="Restore the last good revision" isPrimary run={() => restoreRevision(revision)} />
        </footer>
      )}
    </section>
  );
}

export function EmptyState() {
  if (review.value) return null;
  if (!openFilename.value) return canvasFilenames.value?.length === 0 ? <EmptyWorkspaceState /> : null;
  if (!snapshot.value) return loadError.value ? <LoadErrorState error={loadError.value} /> : null;
  if (displayedScene.value.nodes.size) return null;
  return (
    <section class="empty-state empty-canvas">
      <h1>{t("Double-click anywhere to add a card")}</h1>
      <p>{t("Or drag one from the bar below, or paste some text.")}</p>
    </section>
  );
}
