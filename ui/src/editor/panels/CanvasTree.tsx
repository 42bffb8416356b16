/** The workspace's canvases by directory. Dragging a canvas onto a directory moves it there. */

import { signal } from "@preact/signals";
import { ChevronDown, ChevronRight, Ellipsis, LayoutDashboard, Plus, RotateCcw, Trash2 } from "lucide";
import { useState } from "preact/hooks";
import { formatAuthor, t } from "../../i18n/editor";
import { createPointRect, getDisplayName } from "../../model";
import { getAuthorColor } from "../../render";
import {
  moveCanvas,
  promptCreateCanvas,
  promptDeleteCanvas,
  promptRenameCanvas,
  restoreDeletedCanvas,
} from "../actions/canvases";
import { FILENAME_MEDIA_TYPE } from "../actions/clipboard";
import { openMenu } from "../dialogs";
import { getCanvasMenu } from "../menus";
import { canvasFilenames, openCanvas } from "../navigation";
import { deletedCanvases, getUnseenAuthor } from "../review/activity";
import { revealSearchMatch } from "../search-match";
import { openFilename } from "../session";
import { focusStage } from "../state";
import { Icon, IconButton, MenuButton } from "./controls";

/** With at most this many canvases, every directory starts expanded. */
const MAX_CANVASES_TO_EXPAND = 30;
const collator = new Intl.Collator(undefined, { numeric: true });
/** The directories that the user has expanded or collapsed. */
const expandedOverrides = signal<ReadonlyMap<string, boolean>>(new Map());
/** The directory that a dragged canvas is over. */
const dropDirectory = signal<string>();

export function openFromSidebar(event: MouseEvent, filename: string, ids?: string[], query?: string): void {
  if (event.detail > 0) focusStage();
  void openCanvas(filename, ids).then(() => query && ids?.[0] && revealSearchMatch(ids[0], query));
}

function createDropAttributes(directory: string) {
  const acceptDrag = (event: DragEvent) => {
    if (!event.dataTransfer?.types.includes(FILENAME_MEDIA_TYPE)) return false;
    event.preventDefault();
    event.stopPropagation();
    return true;
  };
  return {
    "data-drop-target": dropDirectory.value === directory || undefined,
    onDragOver: (event: DragEvent) => acceptDrag(event) && (dropDirectory.value = directory),
    onDragLeave: () => (dropDirectory.value = undefined),
    onDrop(event: DragEvent) {
      dropDirectory.value = undefined;
      if (acceptDrag(event)) moveCanvas(event.dataTransfer!.getData(FILENAME_MEDIA_TYPE), directory);
    },
  };
}

/** A dot if another author has changed one of `filenames` since the user last saw it. */
function UnseenMark({ filenames }: { filenames: readonly string[] }) {
  const author = filenames.map(getUnseenAuthor).find(Boolean);
  if (!author) return null;
  const label = t("Changed by {name}", { name: formatAuthor(author) });
  return (
    <i
      class="unseen-mark"
      role="img"
      aria-label={label}
      title={label}
      style={{ background: getAuthorColor(formatAuthor(author)) }}
    />
  );
}

function CanvasRow({ filename }: { filename: string }) {
  const handleContextMenu = (event: MouseEvent) => {
    event.preventDefault();
    openMenu(createPointRect({ x: event.clientX, y: event.clientY }), getCanvasMenu(filename));
  };
  const handleKeyDown = ({ key }: KeyboardEvent) => {
    if (key === "F2") promptRenameCanvas(filename);
    if (key === "Delete") promptDeleteCanvas(filename);
  };
  return (
    <li
      class="list-item"
      draggable
      onDragStart={(event) => event.dataTransfer?.setData(FILENAME_MEDIA_TYPE, filename)}
      onContextMenu={handleContextMenu}
    >
      <button
        type="button"
        class="row"
        title={filename}
        aria-current={filename === openFilename.value}
        onClick={(event) => openFromSidebar(event, filename)}
        onKeyDown={handleKeyDown}
      >
        <Icon icon={LayoutDashboard} />
        <span>{getDisplayName(filename)}</span>
        <UnseenMark filenames={[filename]} />
      </button>
      <MenuButton label="More" icon={Ellipsis} getSections={() => getCanvasMenu(filename)} />
    </li>
  );
}

interface DirectoryProps {
  /** Empty for the root; otherwise it ends with a slash. */
  directory: string;
  /** The canvases in `directory` and in its subdirectories. */
  filenames: readonly string[];
}

function DirectoryRow({ directory, filenames }: DirectoryProps) {
  const isExpanded =
    expandedOverrides.value.get(directory) ??
    (canvasFilenames.value!.length <= MAX_CANVASES_TO_EXPAND || openFilename.value?.startsWith(directory) === true);
  const toggleExpanded = () => (expandedOverrides.value = new Map(expandedOverrides.value).set(directory, !isExpanded));
  return (
    <li {...createDropAttributes(directory)}>
      <div class="list-item">
        <button type="button" class="row" aria-expanded={isExpanded} onClick={toggleExpanded}>
          <Icon icon={isExpanded ? ChevronDown : ChevronRight} />
          <span>{directory.split("/").at(-2)}</span>
          {!isExpanded && <UnseenMark filenames={filenames} />}
        </button>
        <IconButton label="New canvas here" icon={Plus} onClick={() => promptCreateCanvas(directory)} />
      </div>
      {isExpanded && <DirectoryContents directory={directory} filenames={filenames} />}
    </li>
  );
}

function DirectoryContents({ directory, filenames }: DirectoryProps) {
  const bySubdirectory = Map.groupBy(filenames, (name) => name.slice(0, name.indexOf("/", directory.length) + 1));
  const subdirectories = [...bySubdirectory.keys()].filter(Boolean).sort(collator.compare);
  return (
    <ul>
      {subdirectories.map((subdirectory) => (
        <DirectoryRow key={subdirectory} directory={subdirectory} filenames={bySubdirectory.get(subdirectory)!} />
      ))}
      {bySubdirectory
        .get("")
        ?.sort(collator.compare)
        .map((filename) => (
          <CanvasRow key={filename} filename={filename} />
        ))}
    </ul>
  );
}

function DeletedCanvasList() {
  const [isExpanded, setExpanded] = useState(false);
  const canvases = deletedCanvases.value;
  if (!canvases.length) return null;
  return (
    <div class="deleted-canvases">
      <button type="button" class="row" aria-expanded={isExpanded} onClick={() => setExpanded(!isExpanded)}>
        <Icon icon={Trash2} />
        <span>{t("Deleted canvases")}</span>
        <small>{canvases.length}</small>
      </button>
      {isExpanded &&
        canvases.map(({ filename, revision, author }) => (
          <button
            type="button"
            class="row"
            key={filename}
            title={filename}
            aria-label={t("Restore “{name}”", { name: getDisplayName(filename) })}
            onClick={() => restoreDeletedCanvas(filename, revision)}
          >
            <Icon icon={RotateCcw} />
            <span>{getDisplayName(filename)}</span>
            <small>{formatAuthor(author)}</small>
          </button>
        ))}
    </div>
  );
}

export function CanvasTree() {
  const filenames = canvasFilenames.value;
  return (
    <nav class="list" {...createDropAttributes("")}>
      {filenames?.length === 0 ? (
        <p class="hint">{t("No canvases yet")}</p>
      ) : (
        <DirectoryContents directory="" filenames={filenames ?? []} />
      )}
      <DeletedCanvasList />
    </nav>
  );
}
