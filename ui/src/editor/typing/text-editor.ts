/** The CodeMirror editor for a card's text or a label. */

import { history, historyKeymap, indentWithTab, standardKeymap } from "@codemirror/commands";
import { defineLanguageFacet, HighlightStyle, indentUnit, Language, syntaxHighlighting } from "@codemirror/language";
import { EditorSelection, type Extension } from "@codemirror/state";
import { EditorView, keymap, placeholder, type Command, type KeyBinding } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { GFM, parser } from "@lezer/markdown";

const markdownStyle = HighlightStyle.define([
  { tag: tags.heading1, fontSize: "26px", lineHeight: "31px", fontWeight: "600" },
  { tag: tags.heading2, fontSize: "23.4px", lineHeight: "28px", fontWeight: "600" },
  { tag: tags.heading3, fontSize: "21px", lineHeight: "27px", fontWeight: "600" },
  { tag: [tags.heading, tags.strong], fontWeight: "600" },
  { tag: tags.emphasis, fontStyle: "italic" },
  { tag: tags.strikethrough, textDecoration: "line-through" },
  { tag: tags.monospace, fontFamily: "var(--monospace)", fontSize: "14px" },
  { tag: [tags.link, tags.url], color: "var(--accent)" },
  { tag: [tags.processingInstruction, tags.contentSeparator, tags.comment], color: "var(--text-muted)" },
]);

const LIST_MARKER = /^\s*(?:>\s|(?:[-*+]|\d+[.)])\s(?:\[.\]\s)?)/;

/** Toggles italic (`length` 1) or bold (`length` 2) on the selection, keeping the other. */
function toggleEmphasis(length: 1 | 2): Command {
  return (editor) => {
    const { state } = editor;
    const countLeading = (text: string) => /^\**/.exec(text)![0].length;
    const countTrailing = (text: string) => /\*{0,3}$/.exec(text)![0].length;
    editor.dispatch(
      state.changeByRange((range) => {
        // Markers inside the selection count as its surroundings.
        const selected = state.sliceDoc(range.from, range.to);
        const innerCount = /[^*]/.test(selected) ? Math.min(countLeading(selected), countTrailing(selected)) : 0;
        const [from, to] = [range.from + innerCount, range.to - innerCount];
        const count = Math.min(
          countTrailing(state.sliceDoc(Math.max(from - 3, 0), from)),
          countLeading(state.sliceDoc(to, to + 3)),
        );
        const isApplied = length === 1 ? count % 2 === 1 : count >= 2;
        const insert = "*".repeat(length);
        const changes = isApplied
          ? [
              { from: from - length, to: from },
              { from: to, to: to + length },
            ]
          : [
              { from, insert },
              { from: to, insert },
            ];
        const shift = isApplied ? -length : length;
        return { changes, range: EditorSelection.range(from + shift, to + shift) };
      }),
    );
    return true;
  };
}

/** Starts the next list item, or ends the list if the current item is empty. */
const continueList: Command = (editor) => {
  const { from, to } = editor.state.selection.main;
  const line = editor.state.doc.lineAt(from);
  const marker = LIST_MARKER.exec(line.text.slice(0, from - line.from))?.[0];
  if (!marker) return false;
  const insert = "\n" + marker.replace(/\[.\]/, "[ ]").replace(/\d+/, (number) => String(Number(number) + 1));
  if (line.text === marker) editor.dispatch({ changes: { from: line.from, to: line.to } });
  else
    editor.dispatch({
      changes: { from, to, insert },
      selection: { anchor: from + insert.length },
      scrollIntoView: true,
    });
  return true;
};

const markdownSupport: Extension = [
  new Language(defineLanguageFacet(), parser.configure(GFM)).extension,
  syntaxHighlighting(markdownStyle),
  indentUnit.of("\t"),
  keymap.of([
    { key: "Enter", run: continueList },
    { key: "Mod-b", run: toggleEmphasis(2) },
    { key: "Mod-i", run: toggleEmphasis(1) },
    indentWithTab,
  ]),
];

export interface TextEditorOptions {
  parent: HTMLElement;
  text: string;
  /** A label is plain text, is selected initially, and is finished by Enter. */
  isLabel: boolean;
  placeholder: string;
  /** The initial caret offset in `text`. The default is the end. */
  caretOffset?: number;
  /** Handlers by CodeMirror key name. They do not apply in a list item. */
  shortcuts?: Record<string, () => void>;
  /** Returns the text to insert for a paste, or undefined for the default behaviour. */
  convertPaste?: (data: DataTransfer) => Promise<string> | string | undefined;
  onChange(): void;
  onCaretMove(): void;
  onFinish(): void;
}

export function openTextEditor(options: TextEditorOptions): EditorView {
  const { parent, text, isLabel, caretOffset = text.length, shortcuts = {} } = options;
  const finishKeys = ["Escape", "Mod-Enter", ...(isLabel ? ["Enter"] : [])];
  const bindings: KeyBinding[] = [
    ...finishKeys.map((key) => ({ key, run: () => (options.onFinish(), true) })),
    ...Object.entries(shortcuts).map(([key, handler]) => ({
      key,
      run: ({ state }: EditorView) =>
        !LIST_MARKER.test(state.doc.lineAt(state.selection.main.head).text) && (handler(), true),
    })),
  ];
  const editor = new EditorView({
    parent,
    doc: text,
    extensions: [
      keymap.of(bindings),
      isLabel ? [] : markdownSupport,
      history(),
      keymap.of([...standardKeymap, ...historyKeymap]),
      placeholder(options.placeholder),
      EditorView.lineWrapping,
      EditorView.domEventHandlers({
        paste({ clipboardData }, editor) {
          const converted = clipboardData && options.convertPaste?.(clipboardData);
          const insertText = (text: string) =>
            editor.dispatch(editor.state.replaceSelection(text), { scrollIntoView: true });
          if (typeof converted === "string") insertText(converted);
          else void converted?.then(insertText);
          return !!converted;
        },
      }),
      EditorView.contentAttributes.of({ "aria-label": options.placeholder }),
      EditorView.updateListener.of((update) => {
        if (update.docChanged) options.onChange();
        if (update.docChanged || update.selectionSet) options.onCaretMove();
      }),
    ],
  });
  editor.dispatch({ selection: { anchor: isLabel ? 0 : caretOffset, head: caretOffset }, scrollIntoView: true });
  editor.focus();
  return editor;
}
