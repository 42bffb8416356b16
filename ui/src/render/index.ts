/** The renderer that the editor, the inline viewer and the HTML export share. */

import "./card-text.css";
import "./view.css";

export * from "./camera";
export * from "./card-renderer";
export * from "./card-text";
export * from "./cards";
export * from "./content";
export * from "./dom";
export * from "./highlights";
export * from "./hit";
export * from "./host";
export * from "./input";
export * from "./markdown";
export * from "./measure";
export * from "./paint/edges";
export * from "./paint/frame";
export * from "./paint/scene";
export * from "./paint/text";
export * from "./shapes";
export * from "./text-match";
export * from "./theme";
export * from "./view";
