import { X } from "lucide";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { describeError, t } from "../../i18n/editor";
import { dialog, type MenuItem, type PickerDialog, type PromptDialog } from "../dialogs";
import { focusStage, typingElementId } from "../state";
import { Icon, IconButton, KeyCaps, moveFocusByKey, TextButton } from "./controls";
import { ExportForm } from "./ExportForm";
import { MediaPreview, NotePreview } from "./FilePreview";
import { ShortcutList } from "./Help";

const MAX_PICKER_ROWS = 100;
const closeDialog = () => (dialog.value = undefined);

function Modal({ kind, title, children }: { kind: string; title: string; children: ComponentChildren }) {
  const dialogElement = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const modal = dialogElement.current!;
    modal.showModal();
    const field = modal.querySelector<HTMLInputElement>("input:not([name])");
    field?.setSelectionRange(field.value.lastIndexOf("/") + 1, field.value.length);
    (field ?? modal.querySelector<HTMLElement>("[type=submit]") ?? modal).focus();
    return () => {
      modal.close();
      if (!typingElementId.peek() && document.activeElement === document.body) focusStage();
    };
  }, []);
  return (
    <dialog
      ref={dialogElement}
      class={kind}
      tabIndex={-1}
      aria-label={title}
      onCancel={closeDialog}
      onPointerDown={(event) => event.target === dialogElement.current && closeDialog()}
    >
      <div class="dialog-content">
        <header>
          <h1>{title}</h1>
          <IconButton label="Close" icon={X} onClick={closeDialog} />
        </header>
        {children}
      </div>
    </dialog>
  );
}

function PromptForm({ prompt }: { prompt: PromptDialog }) {
  const { message, field, confirmLabel, isDangerous } = prompt;
  const [value, setValue] = useState(field?.value ?? "");
  const [errorMessage, setErrorMessage] = useState<string>();
  const [isSubmitting, setSubmitting] = useState(false);
  const submit = async (event: Event) => {
    event.preventDefault();
    setSubmitting(true);
    try {
      await prompt.submit(value.trim());
      closeDialog();
    } catch (error) {
      setErrorMessage(describeError(error));
      setSubmitting(false);
    }
  };
  return (
    <form onSubmit={(event) => void submit(event)}>
      {field && (
        <input
          class="field"
          required
          aria-label={field.label}
          placeholder={field.placeholder}
          spellcheck={false}
          value={value}
          onInput={(event) => setValue(event.currentTarget.value)}
        />
      )}
      {errorMessage ? (
        <p class="error-message" role="alert">
          {errorMessage}
        </p>
      ) : (
        message && <p>{message}</p>
      )}
      <footer>
        <TextButton label="Cancel" run={closeDialog} />
        <button
          type="submit"
          class={isDangerous ? "button primary dangerous" : "button primary"}
          disabled={isSubmitting}
        >
          {confirmLabel}
        </button>
      </footer>
    </form>
  );
}

/** Returns the items that contain every word of `query`. Those whose label starts with it come first. */
function filterItems(items: readonly MenuItem[], query: string): MenuItem[] {
  const normalize = (text: string) => text.normalize().toLowerCase();
  const terms = normalize(query).split(/[\s/]+/);
  const getRank = ({ label }: MenuItem) => Number(!normalize(label).startsWith(normalize(query.trim())));
  return items
    .filter(({ label, detail = "" }) => terms.every((term) => normalize(`${label} ${detail}`).includes(term)))
    .sort((a, b) => getRank(a) - getRank(b));
}

function PickerForm({ picker }: { picker: PickerDialog }) {
  const [query, setQuery] = useState("");
  const items = filterItems(picker.items, query);
  const pickItem = (event: Event, item: MenuItem | undefined) => {
    event.preventDefault();
    if (!item) return;
    // The page is inert while the dialog is open, so an item could not move focus.
    (event.currentTarget as Element).closest("dialog")!.close();
    closeDialog();
    focusStage();
    item.run();
  };
  return (
    <form onSubmit={(event) => pickItem(event, items[0])} onKeyDown={(event) => moveFocusByKey(event, "input, .row")}>
      <input
        class="field"
        aria-label={t("Search")}
        placeholder={t("Search")}
        value={query}
        onInput={(event) => setQuery(event.currentTarget.value)}
      />
      <div class="list">
        {items.slice(0, MAX_PICKER_ROWS).map((item) => (
          <button type="button" class="row" onClick={(event) => pickItem(event, item)}>
            {item.icon ? <Icon icon={item.icon} /> : <i class="icon" />}
            <span>{item.label}</span>
            {item.detail && <small>{item.detail}</small>}
            {item.shortcut && <KeyCaps shortcut={item.shortcut} />}
          </button>
        ))}
        {items.length === 0 && <p class="hint">{t("Nothing found")}</p>}
      </div>
    </form>
  );
}

export function DialogHost() {
  const current = dialog.value;
  if (!current) return null;
  const title = current.kind === "help" ? t("Help and shortcuts") : current.title;
  return (
    <Modal key={current.kind + title} kind={current.kind} title={title}>
      {current.kind === "prompt" && <PromptForm prompt={current} />}
      {current.kind === "picker" && <PickerForm picker={current} />}
      {current.kind === "note" && <NotePreview {...current} />}
      {current.kind === "media" && <MediaPreview {...current} />}
      {current.kind === "image" && <img src={current.source} alt={title} />}
      {current.kind === "export" && <ExportForm close={closeDialog} />}
      {current.kind === "help" && <ShortcutList />}
    </Modal>
  );
}
