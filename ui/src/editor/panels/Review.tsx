/** The list of a review's changes, and the toolbar that steps through them. */

import { Ellipsis, GitCompareArrows, Minus, Pencil, Plus, RotateCcw, Undo2 } from "lucide";
import { useEffect, useRef } from "preact/hooks";
import { formatAuthor, t, type MessageKey } from "../../i18n/editor";
import { clamp, type ElementDiff, type Scene } from "../../model";
import { COMMANDS } from "../commands";
import { describeElement } from "../describe";
import type { MenuSections } from "../dialogs";
import { createMenuItem } from "../menus";
import {
  closeReview,
  currentItemIndex,
  isItemReverted,
  promptRestoreRevision,
  revertReviewItem,
  revertRevision,
  showReviewItem,
  startReview,
} from "../review/review";
import { getTextChange, renderTextDiff } from "../review/text-diff";
import { loadError, snapshot } from "../session";
import type { Review } from "../state";
import { showError } from "../toasts";
import { CommandButton, DomContent, Icon, IconButton, MenuButton, TextButton } from "./controls";

/** The list shows this many rows around the current change. */
const MAX_CHANGE_ROWS = 100;
const ROW_CONTEXT_LENGTH = 30;

const STATUS_ICONS = { added: Plus, removed: Minus, updated: Pencil };
/** The label for an update of only these fields. */
const UPDATE_LABELS: [fields: RegExp, label: MessageKey][] = [
  [/^(x|y)$/, "Moved"],
  [/^(x|y|width|height)$/, "Resized"],
  [/^color$/, "Recoloured"],
  [/^(text|label|x|y|width|height)$/, "Edited"],
  [/^(from|to)(Node|Side)$/, "Reconnected"],
];

function getChangeLabel({ status, fields }: ElementDiff): MessageKey {
  if (status !== "updated") return status === "added" ? "Added" : "Removed";
  return UPDATE_LABELS.find(([pattern]) => fields.every((field) => pattern.test(field)))?.[1] ?? "Changed";
}

export function getReviewTitle({ before, after, author }: Review): string {
  if (author !== undefined)
    return t("Revision {revision} by {name}", { revision: after.revision, name: formatAuthor(author) });
  return before === after ? t("Revision {revision}", after) : t("Changes since revision {revision}", before);
}

function ChangeRow({ item, scene, isCurrent }: { item: ElementDiff; scene: Scene; isCurrent: boolean }) {
  const row = useRef<HTMLLIElement>(null);
  useEffect(() => void (isCurrent && row.current?.scrollIntoView({ block: "nearest" })), [isCurrent]);
  const textChange = getTextChange(item);
  const isReverted = isItemReverted(item);
  return (
    <li class="list-item" ref={row}>
      <button
        type="button"
        class="row change"
        data-change={isReverted ? "reverted" : item.status}
        aria-current={isCurrent}
        onClick={() => showReviewItem(item)}
      >
        <Icon icon={isReverted ? Undo2 : STATUS_ICONS[item.status]} />
        <span>{describeElement(scene, item.id)}</span>
        <small>{t(isReverted ? "Reverted" : getChangeLabel(item))}</small>
        {textChange && <DomContent render={() => renderTextDiff(...textChange, ROW_CONTEXT_LENGTH)} inputs={[item]} />}
      </button>
      {!isReverted && snapshot.value && (
        <IconButton label="Revert this element" icon={Undo2} onClick={() => revertReviewItem(item)} />
      )}
    </li>
  );
}

export function ChangeList({ review: { items, scene } }: { review: Review }) {
  const currentIndex = currentItemIndex.value;
  const start = clamp(currentIndex - MAX_CHANGE_ROWS / 2, 0, Math.max(items.length - MAX_CHANGE_ROWS, 0));
  const hiddenCount = items.length - start - MAX_CHANGE_ROWS;
  return (
    <ul class="changes" aria-label={t("Changes")}>
      {items.slice(start, start + MAX_CHANGE_ROWS).map((item, index) => (
        <ChangeRow key={item.id} item={item} scene={scene} isCurrent={start + index === currentIndex} />
      ))}
      {hiddenCount > 0 && <li class="hint">{t("{count} more", { count: hiddenCount })}</li>}
    </ul>
  );
}

export function ReviewBar({ review }: { review: Review }) {
  const { before, after, author, items } = review;
  const latestRevision = loadError.value ? undefined : snapshot.value?.revision;
  const currentItem = items[currentItemIndex.value];
  const getSections = (): MenuSections => [
    [
      currentItem &&
        !isItemReverted(currentItem) &&
        createMenuItem("Revert this element", Undo2, () => revertReviewItem(currentItem)),
      latestRevision !== undefined &&
        latestRevision !== after.revision &&
        createMenuItem(
          "Show all changes since",
          GitCompareArrows,
          () => void startReview(after.revision, latestRevision).catch(showError),
        ),
      latestRevision !== after.revision && createMenuItem("Restore this revision", RotateCcw, promptRestoreRevision),
    ].filter((item) => !!item),
  ];
  return (
    <div class="panel review-bar" role="toolbar" aria-label={t("Review")}>
      <strong>{getReviewTitle(review)}</strong>
      <CommandButton command={COMMANDS.previousChange} />
      <span class="position">
        {currentItemIndex.value + 1 || "–"} / {items.length}
      </span>
      <CommandButton command={COMMANDS.nextChange} />
      {author !== undefined && before !== after && (
        <IconButton label="Undo this change" icon={Undo2} onClick={() => revertRevision(after.revision)} />
      )}
      <MenuButton label="More" icon={Ellipsis} getSections={getSections} disabled={!getSections()[0]!.length} />
      <TextButton label="Done" isPrimary run={closeReview} />
    </div>
  );
}
