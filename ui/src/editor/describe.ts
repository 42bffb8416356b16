import { t } from "../i18n/editor";
import type { CanvasNode, Scene } from "../model";
import { getNodeTitle } from "../render";

/** Returns a short name for the element with `id`. An edge is named by its ends and its label. */
export function describeElement(scene: Scene, id: string): string {
  const getTitle = (node: CanvasNode | undefined) => (node && getNodeTitle(node)) || t("Untitled");
  const edge = scene.edges.get(id);
  if (!edge || scene.nodes.has(id)) return getTitle(scene.nodes.get(id));
  const ends = `${getTitle(scene.nodes.get(edge.fromNode))} → ${getTitle(scene.nodes.get(edge.toNode))}`;
  return edge.label ? `${ends}: ${edge.label}` : ends;
}
