/** Handles, snap guides and the marquee. They are drawn above the cards, at a size independent of the zoom. */

import { getSideMidpoint, SIDES, type CanvasNode, type Point } from "../../model";
import { hasHandles } from "../gestures/target";
import {
  canEdit,
  currentCamera,
  displayedScene,
  hoveredNodeId,
  isDragging,
  marqueeRect,
  selection,
  slotRect,
  snapGuides,
  typingElementId,
} from "../state";

function RoundHandle({ point, kind }: { point: Point; kind: string }) {
  const { x, y } = currentCamera.value.toScreen(point);
  return <circle class={kind} cx={x} cy={y} r="5" />;
}

function CornerHandles({ node }: { node: CanvasNode }) {
  const { x, y, width, height } = currentCamera.value.rectToScreen(node);
  const renderCorner = (left: number, top: number) => (
    <rect class="corner" x={left - 4} y={top - 4} width="8" height="8" rx="2" />
  );
  return <>{[x, x + width].flatMap((left) => [renderCorner(left, y), renderCorner(left, y + height)])}</>;
}

function Handles() {
  const scene = displayedScene.value;
  const findNodeWithHandles = (id: string | undefined) => {
    const node = id === undefined || id === typingElementId.value ? undefined : scene.nodes.get(id);
    return node && hasHandles(node, currentCamera.value.zoom) ? [node] : [];
  };
  const [selectedId] = selection.value.size === 1 && !isDragging.value ? selection.value : [];
  const selected = findNodeWithHandles(selectedId);
  const route = scene.getRoutedEdge(selectedId ?? "")?.route;
  return (
    <>
      {selected.map((node) => (
        <CornerHandles node={node} />
      ))}
      {[...new Set([...selected, ...findNodeWithHandles(hoveredNodeId.value)])].map((node) =>
        SIDES.map((side) => <RoundHandle kind="connector" point={getSideMidpoint(node, side)} />),
      )}
      {route && [route.from, route.to].map((end) => <RoundHandle kind="corner" point={end} />)}
    </>
  );
}

export function Overlay() {
  const marquee = marqueeRect.value && currentCamera.value.rectToScreen(marqueeRect.value);
  const slot = slotRect.value && currentCamera.value.rectToScreen(slotRect.value);
  return (
    <svg class="overlay" aria-hidden="true">
      {slot && <rect class="slot" rx="8" {...slot} />}
      {snapGuides.value.map((guide) => {
        const [from, to] = [currentCamera.value.toScreen(guide[0]), currentCamera.value.toScreen(guide[1])];
        return <line class="guide" x1={from.x} y1={from.y} x2={to.x} y2={to.y} />;
      })}
      {marquee && <rect class="marquee" rx="3" {...marquee} />}
      {canEdit.value && <Handles />}
    </svg>
  );
}
