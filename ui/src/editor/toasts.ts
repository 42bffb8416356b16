/** Short messages that disappear after a timeout. */

import { signal } from "@preact/signals";
import { describeError } from "../i18n/editor";

export interface Toast {
  message: string;
  /** A toast replaces the previous one of the same kind. */
  kind: "info" | "error" | "activity";
  action?: { label: string; run(): void };
}

const TIMEOUT_MS = { short: 4000, long: 8000 };

export const toasts = signal<readonly Toast[]>([]);

export function dismissToast(toast: Toast): void {
  toasts.value = toasts.peek().filter((other) => other !== toast);
}

export function showToast(message: string, kind: Toast["kind"] = "info", action?: Toast["action"]): void {
  const toast = { message, kind, action };
  toasts.value = [...toasts.peek().filter((other) => other.kind !== kind), toast];
  setTimeout(() => dismissToast(toast), kind === "error" || action ? TIMEOUT_MS.long : TIMEOUT_MS.short);
}

export function showError(error: unknown): void {
  showToast(describeError(error), "error");
}
