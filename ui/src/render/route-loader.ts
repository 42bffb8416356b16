/** Fetches the routes of Advanced Canvas's `a-star` edges. Until they arrive, those edges are drawn as square lines. */

import type { AvoidingRoute, Scene } from "../model";

/** Resolves to the routes for a canvas that is given as JSON text. */
export type EdgeRouter = (content: string) => Promise<AvoidingRoute[]>;

/** The pause between two requests, so that a drag does not send one for each frame. */
const REQUEST_INTERVAL_MS = 50;

export class RouteLoader {
  #scene?: Scene;
  #isLoading = false;

  constructor(
    readonly route: EdgeRouter,
    readonly onLoad: () => void,
  ) {}

  /** At most one request is in flight, and the next one is for the latest `scene`. */
  update(scene: Scene): void {
    this.#scene = scene;
    if (!this.#isLoading) void this.#load();
  }

  async #load(): Promise<void> {
    this.#isLoading = true;
    let loadedScene: Scene | undefined;
    while (this.#scene !== loadedScene) {
      await new Promise((resolve) => setTimeout(resolve, REQUEST_INTERVAL_MS));
      const scene = (loadedScene = this.#scene!);
      const content = serializeGeometry(scene);
      // If the daemon is unreachable, the square lines stay.
      const routes = content && (await this.route(content).catch(() => undefined));
      if (!routes || scene !== this.#scene) continue;
      scene.cacheRoutes(routes);
      this.onLoad();
    }
    this.#isLoading = false;
  }
}

/** Returns what the router reads of `scene`, or undefined if it has no `a-star` edge. */
function serializeGeometry(scene: Scene): string | undefined {
  const edges = [...scene.edges.values()].filter((edge) => edge.pathfindingMethod === "a-star").map((edge) => edge.raw);
  if (edges.length === 0) return undefined;
  // The router only tests whether a card's text is blank.
  const nodes = [...scene.nodes.values()].map(({ raw, text }) => ({ ...raw, text: text.trim() && "x" }));
  return JSON.stringify({ nodes, edges });
}
