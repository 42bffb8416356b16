/** Banners, which stay as long as their cause does, and toasts. */

import { CloudOff, Eye, GitCompareArrows, TriangleAlert, X, type IconNode } from "lucide";
import type { ComponentChildren } from "preact";
import { describeError, formatAuthor, language, t } from "../../i18n/editor";
import { getDisplayName } from "../../model";
import type { RpcError } from "../../protocol/call";
import { getLastGoodRevision, restoreRevision } from "../actions/canvases";
import { describeElement } from "../describe";
import { acceptShowRequest, deferredShowRequest } from "../navigation";
import { dismissUnreviewedChanges, getUnreviewedChanges, reviewUnseenChanges } from "../review/unseen";
import { call, connection, loadError, openFilename, outbox, snapshot } from "../session";
import { dismissStaleSaves, restoreStaleSaves, staleSaveRevisions } from "../stale-saves";
import { baseScene, canEdit, review, selection } from "../state";
import { dismissToast, showToast, toasts } from "../toasts";
import { exportUnsentChanges, unsentChanges, unsentStore } from "../unsent";
import { Icon, IconButton, TextButton } from "./controls";

interface BannerProps {
  icon: IconNode;
  title: string;
  detail?: string;
  children?: ComponentChildren;
}

function Banner({ icon, title, detail, children }: BannerProps) {
  const isWarning = icon === TriangleAlert || icon === CloudOff;
  return (
    <div class={isWarning ? "panel banner warning" : "panel banner"} role={isWarning ? "alert" : "status"}>
      <Icon icon={icon} />
      <p>
        <strong>{title}</strong> {detail}
      </p>
      {children}
    </div>
  );
}

export function CopyChangesButton() {
  const copyChanges = () => {
    const handleCopy = (event: ClipboardEvent) => {
      event.clipboardData?.setData("text/plain", exportUnsentChanges());
      event.preventDefault();
    };
    // Unlike `navigator.clipboard`, this also works outside a secure context.
    addEventListener("copy", handleCopy, { once: true, capture: true });
    document.execCommand("copy");
    showToast(t("Copied. Paste onto the canvas in a connected tab to save the changes there."));
  };
  return <TextButton label="Copy the changes" run={copyChanges} />;
}

function OfflineBanner() {
  const count = unsentChanges.value.length;
  const detail = !count
    ? t("You can go on working: changes are saved when it is back. canvasd open starts it.")
    : unsentStore.value?.isWorking.value
      ? t(
          "Your changes ({count}) are kept in this browser and saved when it is back. If canvasd open gives a new address, copy them there.",
          { count },
        )
      : t("The browser cannot store your changes ({count}). Keep this tab open until canvasd is back, or copy them.", {
          count,
        });
  return (
    <Banner icon={CloudOff} title={t("canvasd is not answering.")} detail={detail}>
      {count > 0 && <CopyChangesButton />}
    </Banner>
  );
}

function LoadErrorBanner({ error }: { error: RpcError }) {
  const isDeleted = error.code === "NOT_FOUND";
  return (
    <Banner
      icon={TriangleAlert}
      title={t(isDeleted ? "This canvas was deleted." : "This canvas cannot be read.")}
      detail={isDeleted ? undefined : describeError(error)}
    >
      <TextButton
        label="Restore the last good revision"
        isPrimary
        run={() => restoreRevision(getLastGoodRevision()!)}
      />
    </Banner>
  );
}

function BlockedWritesBanner({ filename, error }: { filename: string; error: RpcError }) {
  const revision = error.details.last_good_revision;
  const restoreAndSave = async () => {
    await call("undo", { filename, to_revision: Number(revision) });
    outbox.resume();
  };
  return (
    <Banner
      icon={TriangleAlert}
      title={t("Changes to “{name}” are not saved.", { name: getDisplayName(filename) })}
      detail={describeError(error)}
    >
      <TextButton label="Discard" run={() => outbox.discard(filename)} />
      <CopyChangesButton />
      {typeof revision === "number" ? (
        <TextButton label="Restore the canvas and save" isPrimary run={restoreAndSave} />
      ) : (
        <TextButton label="Try again" isPrimary run={() => outbox.resume()} />
      )}
    </Banner>
  );
}

export function Banners() {
  const [error, showRequest, unreviewed] = [loadError.value, deferredShowRequest.value, getUnreviewedChanges()];
  const showsLoadError = error && snapshot.value && !review.value;
  const blockedWrites = [...outbox.errors.value].filter(
    ([filename]) => !showsLoadError || filename !== openFilename.value,
  );
  const formatAuthors = (authors: string[]) => new Intl.ListFormat(language.value).format(authors.map(formatAuthor));
  return (
    <div class="banners">
      {connection.status.value === "offline" && <OfflineBanner />}
      {showsLoadError && <LoadErrorBanner error={error} />}
      {staleSaveRevisions.value.length > 0 && (
        <Banner icon={TriangleAlert} title={t("Another app saved over recent changes.")}>
          <TextButton label="Leave it" run={dismissStaleSaves} />
          <TextButton label="Put them back" isPrimary run={restoreStaleSaves} />
        </Banner>
      )}
      {blockedWrites.map(([filename, error]) => (
        <BlockedWritesBanner key={filename} filename={filename} error={error} />
      ))}
      {unreviewed && canEdit.value && !staleSaveRevisions.value.length && (
        <Banner
          icon={GitCompareArrows}
          title={t("Changed by {names} since you last looked.", { names: formatAuthors(unreviewed.authors) })}
        >
          <TextButton label="Review" isPrimary run={reviewUnseenChanges} />
          <IconButton label="Dismiss" icon={X} onClick={dismissUnreviewedChanges} />
        </Banner>
      )}
      {showRequest && (
        <Banner icon={Eye} title={t("{name} wants to show you something.", { name: formatAuthor(showRequest.author) })}>
          <TextButton label="Show" isPrimary run={() => acceptShowRequest(showRequest)} />
          <IconButton label="Dismiss" icon={X} onClick={() => (deferredShowRequest.value = undefined)} />
        </Banner>
      )}
    </div>
  );
}

export function Toasts() {
  return (
    <div class="toasts" role="status">
      {toasts.value.map((toast) => (
        <div class="toast" key={toast.kind} data-kind={toast.kind} onClick={() => dismissToast(toast)}>
          <span>{toast.message}</span>
          {toast.action && (
            <button type="button" onClick={() => toast.action?.run()}>
              {toast.action.label}
            </button>
          )}
        </div>
      ))}
    </div>
  );
}

/** Announces the selection to screen readers. */
export function SelectionAnnouncer() {
  const [id, otherId] = selection.value;
  const description = otherId === undefined ? id && describeElement(baseScene.value, id) : selection.value.size;
  return (
    <div class="visually-hidden" aria-live="polite">
      {id !== undefined && t("Selected: {description}", { description: description ?? "" })}
    </div>
  );
}
