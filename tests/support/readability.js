// Scores a canvas from the file alone, sharing no code with the layout: overlaps, hidden and crossing edges, and the
// zoom that shows all of it.

const NORMALS = { top: [0, -1], right: [1, 0], bottom: [0, 1], left: [-1, 0] };
const SCREEN = { width: 1600, height: 1000 };
const SEGMENT_COUNT = 24;

const getRight = (box) => box.x + box.width;
const getBottom = (box) => box.y + box.height;
const getArea = (box) => box.width * box.height;
const intersects = (a, b) => a.x < getRight(b) && b.x < getRight(a) && a.y < getBottom(b) && b.y < getBottom(a);
const containsNode = (group, node) =>
  group.type === "group" &&
  group.x <= node.x &&
  group.y <= node.y &&
  getRight(node) <= getRight(group) &&
  getBottom(node) <= getBottom(group);

function computeBounds(points) {
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]).sort((a, b) => a - b));
  return { x: xs[0], y: ys[0], width: xs.at(-1) - xs[0], height: ys.at(-1) - ys[0] };
}

function countPairs(items, predicate) {
  let count = 0;
  for (let a = 0; a < items.length; a++) for (let b = 0; b < a; b++) count += predicate(items[a], items[b]) ? 1 : 0;
  return count;
}

/** The id of the smallest group around each node, by id. */
export function computeParents(nodes) {
  const groups = nodes.filter((node) => node.type === "group").sort((a, b) => getArea(a) - getArea(b));
  return new Map(
    nodes.map((node) => [
      node.id,
      groups.find((group) => getArea(group) > getArea(node) && containsNode(group, node))?.id,
    ]),
  );
}

function findFacingSide(node, other) {
  const [dx, dy] = [
    (other.x + getRight(other) - node.x - getRight(node)) / 2,
    (other.y + getBottom(other) - node.y - getBottom(node)) / 2,
  ];
  if (Math.abs(dy) * node.width > Math.abs(dx) * node.height) return dy > 0 ? "bottom" : "top";
  return dx > 0 ? "right" : "left";
}

/** Points along the curve that Obsidian draws. */
function sampleCurve(edge, from, to) {
  const end = (node, side, distance) => {
    const [dx, dy] = NORMALS[side];
    return [
      node.x + (node.width * (1 + dx)) / 2 + dx * distance,
      node.y + (node.height * (1 + dy)) / 2 + dy * distance,
    ];
  };
  const [fromSide, toSide] = [edge.fromSide ?? findFacingSide(from, to), edge.toSide ?? findFacingSide(to, from)];
  const [first, last] = [end(from, fromSide, 7), end(to, toSide, 7)];
  const controlDistance = Math.min(150, Math.max(70, Math.hypot(last[0] - first[0], last[1] - first[1]) / 2));
  const controls = [first, end(from, fromSide, 7 + controlDistance), end(to, toSide, 7 + controlDistance), last];
  return Array.from({ length: SEGMENT_COUNT + 1 }, (_, step) => {
    const t = step / SEGMENT_COUNT;
    const weights = [(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t ** 2 * (1 - t), t ** 3];
    return [0, 1].map((axis) => controls.reduce((sum, point, index) => sum + weights[index] * point[axis], 0));
  });
}

function polylinesCross(first, second) {
  const isLeftOf = (a, b, point) => (b[0] - a[0]) * (point[1] - a[1]) - (b[1] - a[1]) * (point[0] - a[0]) > 1e-6;
  const separates = (line, index, other, otherIndex) =>
    isLeftOf(line[index - 1], line[index], other[otherIndex - 1]) !==
    isLeftOf(line[index - 1], line[index], other[otherIndex]);
  return first.some(
    (_, a) => a > 0 && second.some((_, b) => b > 0 && separates(first, a, second, b) && separates(second, b, first, a)),
  );
}

function listBorderPoints(card) {
  const [left, top, end, bottom] = [card.x + 2, card.y + 2, getRight(card) - 2, getBottom(card) - 2];
  return [
    [left, top],
    [end, top],
    [end, bottom],
    [left, bottom],
    [left, top],
  ];
}

/**
 * Lower is better in each. `strays` are the nodes of `expected` that are not in the group named by their `parent`;
 * `crossings` leaves out edges that share a node; `screens` is the zoom that shows it all at 1600 x 1000.
 */
export function scoreReadability({ nodes, edges }, expected = []) {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const cards = nodes.filter((node) => node.type !== "group");
  const lines = edges
    .filter((edge) => edge.fromNode !== edge.toNode)
    .map((edge) => {
      const points = sampleCurve(edge, byId.get(edge.fromNode), byId.get(edge.toNode));
      const { x, y, width, height } = computeBounds(points);
      return {
        points,
        ends: [edge.fromNode, edge.toNode],
        box: { x: x - 1, y: y - 1, width: width + 2, height: height + 2 },
      };
    });
  const parents = computeParents(nodes);
  const bounds = computeBounds(
    nodes.flatMap((node) => [
      [node.x, node.y],
      [getRight(node), getBottom(node)],
    ]),
  );
  return {
    overlaps: countPairs(nodes, (a, b) => intersects(a, b) && !containsNode(a, b) && !containsNode(b, a)),
    strays: expected.filter((node) => parents.get(node.id) !== node.parent).length,
    behind: lines.filter(({ points, box }) =>
      cards.some((card) => intersects(box, card) && polylinesCross(points, listBorderPoints(card))),
    ).length,
    crossings: countPairs(
      lines,
      (a, b) =>
        intersects(a.box, b.box) && !a.ends.some((end) => b.ends.includes(end)) && polylinesCross(a.points, b.points),
    ),
    screens: Math.max(bounds.width / SCREEN.width, bounds.height / SCREEN.height),
  };
}

/** The sum of each count, and the geometric mean of `screens`. */
export function aggregateScores(scores) {
  const sum = (value) => scores.reduce((total, score) => total + value(score), 0);
  const counts = ["overlaps", "strays", "behind", "crossings"].map((key) => [key, sum((score) => score[key])]);
  return { ...Object.fromEntries(counts), screens: Math.exp(sum((score) => Math.log(score.screens)) / scores.length) };
}
