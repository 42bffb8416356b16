import { useState } from "preact/hooks";
import { describeError, t, type MessageKey } from "../../i18n/editor";
import { RpcError } from "../../protocol/call";
import { exportCanvas, type ExportOptions } from "../actions/export";
import { colorScheme } from "../preferences";
import { view } from "../state";
import { TextButton } from "./controls";

type Choice = readonly [label: MessageKey, options: Partial<ExportOptions>];

const FORMATS: Choice[] = [
  ["PNG image", { format: "png" }],
  ["SVG image", { format: "svg" }],
  ["PDF document", { format: "pdf" }],
  ["PDF slides", { format: "pdf", pages: "groups" }],
  ["HTML slides", { format: "html", pages: "groups" }],
];
const THEMES: Choice[] = [
  ["Light", { theme: "light" }],
  ["Dark", { theme: "dark" }],
];
const EDGE_STYLES: Choice[] = [
  ["Curved", { edge_style: "curved" }],
  ["Orthogonal", { edge_style: "orthogonal" }],
];

function ChoiceField({
  label,
  choices,
  index,
  onChange,
}: {
  label: MessageKey;
  choices: Choice[];
  index: number;
  onChange: (index: number) => void;
}) {
  return (
    <label>
      {t(label)}
      <select class="field" value={index} onChange={(event) => onChange(event.currentTarget.selectedIndex)}>
        {choices.map(([name], value) => (
          <option value={value}>{t(name)}</option>
        ))}
      </select>
    </label>
  );
}

/** The options of an image or slide export. */
export function ExportForm({ close }: { close: () => void }) {
  const [formatIndex, setFormatIndex] = useState(0);
  const [themeIndex, setThemeIndex] = useState(Number(colorScheme.peek() === "dark"));
  const [edgeStyleIndex, setEdgeStyleIndex] = useState(0);
  const [errorMessage, setErrorMessage] = useState<string>();
  const [isSubmitting, setSubmitting] = useState(false);
  const selectedIds = [...view.selection];
  const submit = async (form: HTMLFormElement) => {
    const fields = new FormData(form);
    setSubmitting(true);
    try {
      await exportCanvas({
        format: "png",
        ...FORMATS[formatIndex]![1],
        ...THEMES[themeIndex]![1],
        ...EDGE_STYLES[edgeStyleIndex]![1],
        ids: fields.has("selection") ? selectedIds : undefined,
        scale: Number(fields.get("scale")) || undefined,
        background: fields.has("transparent") ? "transparent" : undefined,
      });
      close();
    } catch (error) {
      const isTooLarge = error instanceof RpcError && error.code === "TOO_LARGE";
      setErrorMessage(
        isTooLarge
          ? t("The export is too large. Use a smaller scale, curved edges or a selection.")
          : describeError(error),
      );
      setSubmitting(false);
    }
  };
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        void submit(event.currentTarget);
      }}
    >
      <ChoiceField label="Format" choices={FORMATS} index={formatIndex} onChange={setFormatIndex} />
      <ChoiceField label="Theme" choices={THEMES} index={themeIndex} onChange={setThemeIndex} />
      <ChoiceField label="Edges" choices={EDGE_STYLES} index={edgeStyleIndex} onChange={setEdgeStyleIndex} />
      <label>
        {t("Scale")}
        <input class="field" name="scale" inputMode="decimal" pattern="\d*\.?\d+" placeholder={t("Automatic")} />
      </label>
      <label>
        {t("Selection only")}
        <input
          type="checkbox"
          name="selection"
          disabled={selectedIds.length === 0}
          defaultChecked={selectedIds.length > 0}
        />
      </label>
      <label>
        {t("Transparent background")}
        <input type="checkbox" name="transparent" />
      </label>
      {errorMessage && (
        <p class="error-message" role="alert">
          {errorMessage}
        </p>
      )}
      <footer>
        <TextButton label="Cancel" run={close} />
        <button type="submit" class="button primary" disabled={isSubmitting}>
          {t("Export")}
        </button>
      </footer>
    </form>
  );
}
