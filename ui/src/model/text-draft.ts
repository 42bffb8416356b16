/** The versions of one card's text or one label while it is being typed. */

import { createChange, type Change } from "./change";
import { isGroup, type JsonObject } from "./elements";
import type { Edit, Patch, Scene } from "./scene";

/** Bounds the size of a change. The text at the start is always kept. */
const MAX_EARLIER_TEXTS = 30;

export class TextDraft {
  readonly field: "text" | "label";
  readonly initialText: string;
  /** The scene with the text as it was last submitted from this draft. */
  #scene: Scene;
  #submittedText: string;
  #earlierTexts: string[] = [];
  #creation?: Pick<Change, "edit" | "predictedLayout">;

  /** `scene` must contain the element with `id`. If it is not saved yet, `creation` is the change that adds it. */
  constructor(
    readonly id: string,
    scene: Scene,
    creation?: Pick<Change, "edit" | "predictedLayout">,
  ) {
    const node = scene.nodes.get(id);
    this.field = node && !isGroup(node) ? "text" : "label";
    const storedText = node ? node[this.field] : scene.edges.get(id)!.label;
    this.initialText = this.#submittedText = storedText.replace(/\r\n?/g, "\n");
    this.#scene = scene;
    this.#creation = creation;
  }

  /** The change that adds the element, until it has been submitted. */
  get creation(): Pick<Change, "edit" | "predictedLayout"> | undefined {
    return this.#creation;
  }

  set predictedLayout(predictedLayout: Edit) {
    this.#creation &&= { ...this.#creation, predictedLayout };
  }

  /**
   * Returns the change that stores `text` and `fields`, or undefined if nothing has been typed. Once a version has been
   * submitted there is always a change, because another writer may have overwritten that version.
   */
  createChange(text: string, fields: JsonObject = {}): Change | undefined {
    const patch = { ...fields, id: this.id, [this.field]: this.field === "text" ? text : text.trim() || null };
    if (this.#creation) {
      if (this.field === "text" && !text.trim()) return undefined;
      const { edit, predictedLayout } = this.#creation;
      const add_nodes = edit.add_nodes?.map((node) => (node.id === this.id ? { ...node, ...patch } : node));
      return { ...createChange({ ...edit, add_nodes }, this.#scene), predictedLayout };
    }
    if (text === this.#submittedText && !this.#earlierTexts.length) return undefined;
    const labelPosition = this.#scene.getRoutedEdge(this.id)?.route.midpoint;
    return { ...createChange(this.#toEdit(patch), this.#scene), earlierTexts: this.#earlierTexts, labelPosition };
  }

  /** Records that the change for `text` has been submitted. */
  markSubmitted(text: string): void {
    this.#creation = undefined;
    if (text === this.#submittedText) return;
    const [initialText, ...laterTexts] = [...this.#earlierTexts, this.#submittedText];
    this.#earlierTexts = [initialText, ...laterTexts.slice(-MAX_EARLIER_TEXTS)];
    this.#submittedText = text;
    const storedText = this.field === "text" ? text : text.trim();
    this.#scene = this.#scene.applyEdit(this.#toEdit({ id: this.id, [this.field]: storedText }));
  }

  #toEdit(patch: Patch): Edit {
    return this.#scene.nodes.has(this.id) ? { update_nodes: [patch] } : { update_edges: [patch] };
  }
}
