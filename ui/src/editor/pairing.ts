/** Obtains the tab's token. Tokens are in `localStorage`, which pages on other ports of this host cannot read. */

import type { Pairing, PairRequest } from "../protocol/generated";

const LAST_WORKSPACE_KEY = "canvasd.folder";
const getTokenKey = (workspaceId: string) => `canvasd.token.${workspaceId}`;

/** Parses the URL fragment, which has `folder`, `code`, `canvas` and any number of `id`. */
export const getLinkParameters = () => new URLSearchParams(location.hash.slice(1));

/** Exchanges the link's code for a token, or loads the stored token. Rejects if the daemon is unreachable. */
export async function pairTab(): Promise<{ workspaceId: string; token: string } | undefined> {
  const parameters = getLinkParameters();
  const code = parameters.get("code");
  const workspaceId = parameters.get("folder") ?? localStorage.getItem(LAST_WORKSPACE_KEY) ?? "";
  const storedToken = localStorage.getItem(getTokenKey(workspaceId)) ?? undefined;
  if (code) {
    const body = JSON.stringify({ code, token: storedToken } satisfies PairRequest);
    const response = await fetch("/api/pair", {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body,
    });
    parameters.delete("code");
    history.replaceState(null, "", `#${parameters.toString()}`);
    if (response.ok) {
      const pairing = (await response.json()) as Pairing;
      return storePairing(pairing.folder.id, pairing.token);
    }
  }
  return storedToken ? storePairing(workspaceId, storedToken) : undefined;
}

function storePairing(workspaceId: string, token: string) {
  localStorage.setItem(LAST_WORKSPACE_KEY, workspaceId);
  localStorage.setItem(getTokenKey(workspaceId), token);
  return { workspaceId, token };
}

export function deleteToken(workspaceId: string): void {
  localStorage.removeItem(getTokenKey(workspaceId));
}
