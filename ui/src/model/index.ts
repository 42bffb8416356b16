/** The canvas model and the operations on it. It uses no DOM API. */

export * from "./change";
export * from "./diff";
export * from "./elements";
export * from "./free-space";
export * from "./geometry";
export * from "./ids";
export * from "./merge";
export * from "./move";
export * from "./route";
export * from "./sanitize";
export * from "./scene";
export * from "./slots";
export * from "./snapshot";
export * from "./text-draft";
