/** Error messages for people. The daemon's own messages are in English and advise a model which tool to call. */

import { DisconnectedError, RpcError } from "../protocol/call";
import type { Language } from "./language";

type Translations = Record<Language, string>;

const DISCONNECTED: Translations = {
  en: "That needs canvasd, which is not answering.",
  zh: "此操作需要 canvasd，但它没有响应。",
};
const SYNTAX_ERROR: Translations = {
  en: "The file is not a valid canvas at line {line}, column {column}.",
  zh: "文件在第 {line} 行第 {column} 列处不是有效的白板。",
};

const MESSAGES_BY_CODE: Record<string, Translations | undefined> = {
  ALREADY_EXISTS: { en: "A canvas with that name already exists.", zh: "已存在同名白板。" },
  NOT_FOUND: { en: "The canvas or revision no longer exists.", zh: "该白板或版本已不存在。" },
  UNREADABLE: { en: "The file is not a valid canvas.", zh: "该文件不是有效的白板。" },
  TOO_LARGE: { en: "That is larger than canvasd can handle.", zh: "内容太大，canvasd 无法处理。" },
  READ_ONLY: { en: "The file or its folder is read-only.", zh: "该文件或其文件夹是只读的。" },
  REVISION_CONFLICT: {
    en: "Another program keeps changing this canvas. Try again.",
    zh: "另一个程序正在不断修改此白板，请重试。",
  },
  UNDO_CONFLICT: {
    en: "Later work depends on that change, so it cannot be undone as a whole. The history can revert its parts.",
    zh: "之后的修改依赖于这项更改，因此无法整体撤销。可在历史记录中逐项还原。",
  },
  HISTORY_UNAVAILABLE: {
    en: "The history is unavailable. Run canvasd status to see why.",
    zh: "历史记录不可用。运行 canvasd status 可查看原因。",
  },
  OUTCOME_UNKNOWN: {
    en: "The change may not have been saved. Check the canvas.",
    zh: "更改可能没有保存，请检查白板。",
  },
  CANCELLED: DISCONNECTED,
  // The daemon's message names the cause of these.
  IO_ERROR: { en: "The disk reported an error: {message}", zh: "磁盘出错：{message}" },
  INVALID_PARAMS: { en: "That is not possible here: {message}", zh: "无法执行此操作：{message}" },
};

export function formatError(error: unknown, language: Language): string {
  if (error instanceof DisconnectedError) return DISCONNECTED[language];
  if (!(error instanceof RpcError)) return error instanceof Error ? error.message : String(error);
  const template = error.code === "UNREADABLE" && error.details.line ? SYNTAX_ERROR : MESSAGES_BY_CODE[error.code];
  // The first sentence states the problem. Any later ones are hints for a model.
  const values: Record<string, unknown> = { ...error.details, message: error.message.split(/(?<=\.)\s+(?=\S+ )/)[0] };
  return template?.[language].replace(/\{(\w+)\}/g, (_, name: string) => String(values[name])) ?? error.message;
}
