/** The open dialog and the open menu. `panels/` renders them. */

import { signal } from "@preact/signals";
import type { IconNode } from "lucide";
import type { Rect } from "../model";

export interface PromptDialog {
  kind: "prompt";
  title: string;
  message?: string;
  /** Absent in a confirmation. */
  field?: { label: string; value: string; placeholder?: string };
  confirmLabel: string;
  isDangerous?: boolean;
  /** If it throws, the dialog stays open and shows the error. */
  submit(value: string): Promise<void> | void;
}

/** A searchable list. */
export interface PickerDialog {
  kind: "picker";
  title: string;
  items: readonly MenuItem[];
}

export type Dialog =
  | PromptDialog
  | PickerDialog
  | { kind: "help" }
  | { kind: "export"; title: string }
  | { kind: "image"; title: string; source: string }
  | { kind: "note"; title: string; content: HTMLElement }
  | { kind: "media"; title: string; mediaKind: "pdf" | "audio" | "video"; blob: Blob; fragment: string };

export const dialog = signal<Dialog>();

export interface MenuItem {
  label: string;
  /** Secondary text, which a picker also searches. */
  detail?: string;
  icon?: IconNode;
  shortcut?: string;
  isChecked?: boolean;
  isDangerous?: boolean;
  run(): void;
}

export type MenuSections = MenuItem[][];

export interface OpenMenu {
  /** The rectangle that the menu opens next to, in window coordinates. */
  anchor: Rect;
  /** A rectangle that the menu should not cover, in window coordinates. */
  avoidedRect?: Rect;
  sections: MenuSections;
}

export const menu = signal<OpenMenu>();

export function openMenu(anchor: Rect, sections: MenuSections, avoidedRect?: Rect): void {
  menu.value = { anchor, avoidedRect, sections: sections.filter((section) => section.length) };
}
