// A scripted editor tab, for testing pairing and the socket protocol without a browser.

import assert from "node:assert/strict";
import fs from "node:fs";
import { BridgeSocket, sendHttpRequest } from "./http.js";

/** The parameters in the fragment of an editor link. */
export const parseLinkFragment = (link) => new URLSearchParams(new URL(link).hash.slice(1));

/** Returns the editor link in the redirect file at `fileUrl`, which is what a launched browser is given. */
export function readRedirectTarget(fileUrl) {
  const html = fs.readFileSync(new URL(fileUrl.trim()), "utf8");
  return html.match(/url=([^"]+)"/)[1].replaceAll("&amp;", "&");
}

export async function createEditorLink(box, args = [], options = {}) {
  const { code, stdout, stderr } = await box.run(["open", "--no-browser", ...args], options);
  assert.equal(code, 0, stderr);
  return stdout.trim();
}

/** Resolves with the status and the body of `POST /api/pair`. */
export async function redeemPairingCode(box, link, token = undefined) {
  const body = JSON.stringify({ code: parseLinkFragment(link).get("code"), token });
  const response = await sendHttpRequest(
    box,
    "POST",
    "/api/pair",
    { "content-type": "application/json", origin: box.url },
    body,
  );
  return { status: response.statusCode, ...JSON.parse(await response.text()) };
}

export class EditorTab extends BridgeSocket {
  #lastId = 0;

  /** Options: `token` (else it pairs with `directory`), `directory`, `id`, `origin`. */
  static async connect(box, { token, directory = box.vault, id = "tab", origin = box.url } = {}) {
    token ??= (await redeemPairingCode(box, await createEditorLink(box, [directory]))).token;
    const tab = await this.open(box, origin);
    tab.send({ type: "hello", token, session_id: id });
    return Object.assign(tab, { token, welcome: await tab.receive("welcome") });
  }

  /** Resolves with the `reply` or `failure`. */
  sendRequest(frame) {
    const id = ++this.#lastId;
    this.send({ ...frame, id });
    return this.receive((answer) => answer.id === id);
  }

  call(tool, args, more = {}) {
    return this.sendRequest({ type: "call", tool, arguments: args, ...more });
  }
}
