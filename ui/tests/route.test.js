import { expect, test } from "vitest";
import curves from "../../tests/fixtures/curves.json";
import { SIDES } from "../src/model/geometry";
import { parseEdge } from "../src/model/elements";
import { computeRoute } from "../src/model/route";

test.each(curves)("the curve $name matches the daemon's", (curve) => {
  const { points, midpoint } = computeRoute(parseEdge(curve), curve.from, curve.to);
  const matchPoint = ({ x, y }) => ({ x: expect.closeTo(x, 4), y: expect.closeTo(y, 4) });
  const { start, startControl, endControl, end } = curve;
  expect([...points, midpoint]).toEqual([start, startControl, endControl, end, curve.middle].map(matchPoint));
});

test("an orthogonal route has only horizontal and vertical segments", () => {
  const [from, to] = [
    { x: 0, y: 0, width: 200, height: 60 },
    { x: 500, y: 300, width: 200, height: 60 },
  ];
  for (const [fromSide, toSide] of SIDES.flatMap((a) => SIDES.map((b) => [a, b]))) {
    const { points } = computeRoute({ fromSide, toSide, pathfindingMethod: "square" }, from, to);
    const diagonal = points
      .slice(1)
      .filter((point, index) => point.x !== points[index].x && point.y !== points[index].y);
    expect(diagonal, `${fromSide} to ${toSide}`).toEqual([]);
  }
});
