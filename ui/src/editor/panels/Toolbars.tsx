import { useComputed } from "@preact/signals";
import { Check, CloudOff, Download, LoaderCircle, TriangleAlert, WandSparkles, type IconNode } from "lucide";
import { t, type MessageKey } from "../../i18n/editor";
import { getDisplayName } from "../../model";
import { promptRenameCanvas } from "../actions/canvases";
import { PALETTE_COMMAND } from "../command-palette";
import { ADD_COMMANDS, COMMANDS } from "../commands";
import { startToolbarDrag } from "../gestures/dispatch";
import { getExportMenu, getLayoutMenu } from "../menus";
import { connection, inProgressChange, isSubscribed, loadError, openFilename, outbox } from "../session";
import { canEdit, currentCamera, showsHistory, typingElementId } from "../state";
import { CommandButton, Icon, MenuButton } from "./controls";

function getSaveStatus(): [state: string, label: MessageKey, icon?: IconNode] | undefined {
  if (connection.status.value === "offline") return ["blocked", "Offline", CloudOff];
  if (outbox.errors.value.size) return ["blocked", "Not saved", TriangleAlert];
  if (outbox.writes.value.length) return ["saving", "Saving", LoaderCircle];
  if (typingElementId.value || inProgressChange.value) return ["editing", "Editing"];
  return isSubscribed.value && !loadError.value ? ["saved", "Saved", Check] : undefined;
}

function SaveStatus() {
  const status = getSaveStatus();
  if (!status) return null;
  const [state, label, icon] = status;
  return (
    <span class="save-state" data-state={state}>
      {icon && <Icon icon={icon} />}
      <span>{t(label)}</span>
    </span>
  );
}

export function TopBar() {
  const filename = openFilename.value;
  return (
    <header class="top-bar">
      <div class="panel">
        <CommandButton command={COMMANDS.toggleSidebar} />
        {filename && (
          <button type="button" class="title" title={filename} onClick={() => promptRenameCanvas(filename)}>
            {getDisplayName(filename)}
          </button>
        )}
        <SaveStatus />
      </div>
      <div class="panel">
        <CommandButton command={COMMANDS.undo} />
        <CommandButton command={COMMANDS.redo} />
        <hr />
        <span class="wide-only">
          <MenuButton label="Layout" icon={WandSparkles} getSections={getLayoutMenu} disabled={!canEdit.value} />
          <MenuButton label="Export" icon={Download} getSections={getExportMenu} disabled={!canEdit.value} />
          <CommandButton command={COMMANDS.present} />
        </span>
        <CommandButton command={COMMANDS.toggleHistory} isPressed={showsHistory.value} />
        <CommandButton command={PALETTE_COMMAND} />
        <span class="wide-only">
          <CommandButton command={COMMANDS.help} />
        </span>
      </div>
    </header>
  );
}

export function AddBar() {
  return (
    <div class="panel add-bar" role="toolbar" aria-label={t("Add")}>
      {ADD_COMMANDS.map((command) => (
        <CommandButton command={command} onPointerDown={(event) => startToolbarDrag(event, command)} />
      ))}
    </div>
  );
}

export function ZoomBar() {
  const percentage = useComputed(() => `${Math.max(Math.round(currentCamera.value.zoom * 100), 1)}%`);
  return (
    <div class="panel zoom-bar" role="toolbar" aria-label={t("Zoom")}>
      <CommandButton command={COMMANDS.zoomOut} />
      <CommandButton command={COMMANDS.actualSize}>
        <span class="percent">{percentage}</span>
      </CommandButton>
      <CommandButton command={COMMANDS.zoomIn} />
      <CommandButton command={COMMANDS.zoomToFit} />
    </div>
  );
}
