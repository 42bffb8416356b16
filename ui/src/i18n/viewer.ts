/** The messages of the inline viewer and the HTML export. */

import type { Language } from "./language";

const ENGLISH = {
  zoomIn: "Zoom in",
  zoomOut: "Zoom out",
  fit: "Zoom to fit",
  fullscreen: "Full screen",
  leaveFullscreen: "Leave full screen",
  openInEditor: "Open in editor",
  cardText: "Card text",
  changed: "Changed",
  drawing: "Drawing…",
  cancelled: "The call was cancelled.",
  empty: "This canvas is empty.",
  partial: "Only part of this canvas was sent.",
  notSent: "This canvas was not sent to the viewer.",
  notSaved: "Not saved:",
  conflict: "Someone else changed the same text. Both versions were kept.",
  editorNotOpened: "If the editor does not appear, run canvasd open.",
  canvas: "Canvas",
  revision: "Revision",
};

const CHINESE: ViewerMessages = {
  zoomIn: "放大",
  zoomOut: "缩小",
  fit: "缩放至适合",
  fullscreen: "全屏",
  leaveFullscreen: "退出全屏",
  openInEditor: "在编辑器中打开",
  cardText: "卡片文本",
  changed: "已更改",
  drawing: "正在绘制…",
  cancelled: "调用已取消。",
  empty: "此白板为空。",
  partial: "只收到此白板的一部分。",
  notSent: "查看器没有收到此白板。",
  notSaved: "未保存：",
  conflict: "有人同时修改了这段文字，双方的内容都已保留。",
  editorNotOpened: "如果编辑器没有出现，请运行 canvasd open。",
  canvas: "白板",
  revision: "版本",
};

export type ViewerMessages = typeof ENGLISH;

export const VIEWER_MESSAGES: Record<Language, ViewerMessages> = { en: ENGLISH, zh: CHINESE };
