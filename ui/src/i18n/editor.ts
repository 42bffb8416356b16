/** The editor's messages. The English text is the key, so a message without a Chinese translation does not compile. */

import { signal } from "@preact/signals";
import { EDITOR_CHINESE } from "./editor-chinese";
import { formatError } from "./errors";
import { detectLanguage } from "./language";
import { translateSummaryToChinese } from "./summary";

export type MessageKey = keyof typeof EDITOR_CHINESE;

export const language = signal(detectLanguage(navigator.language));

/** Translates `key` and replaces each `{name}` in it with `values[name]`. */
export function t(key: MessageKey, values: object = {}): string {
  const template = language.value === "zh" ? EDITOR_CHINESE[key] : key;
  return template.replace(/\{(\w+)\}/g, (_, name: string) => String(Reflect.get(values, name)));
}

/** Translates the daemon's reason why a card cannot display a file. */
export const translateFileError = (reason: string) => (reason in EDITOR_CHINESE ? t(reason as MessageKey) : reason);

const AUTHOR_LABELS = new Map<string, MessageKey>([
  ["editor", "Editor"],
  ["outside", "Another app"],
  ["cli", "Command line"],
]);

/** An agent is shown under its own name. */
export function formatAuthor(author: string): string {
  const label = AUTHOR_LABELS.get(author);
  return label ? t(label) : author;
}

/** Formats an ISO timestamp as a time of day, with the date unless it is today. */
export function formatTime(timestamp: string): string {
  const date = new Date(timestamp);
  const isToday = date.toDateString() === new Date().toDateString();
  const locale = navigator.language.startsWith(language.value) ? navigator.language : language.value;
  return date.toLocaleString(locale, {
    hour: "numeric",
    minute: "2-digit",
    ...(!isToday && { month: "short", day: "numeric" }),
  });
}

export const describeError = (error: unknown) => formatError(error, language.value);

export const formatSummary = (summary: string) =>
  language.value === "zh" ? translateSummaryToChinese(summary) : summary;
