// An MCP Apps host for the inline viewer: the official AppBridge and a sandboxed iframe with the default policy.

import { bundleScript } from "./bundle.js";

const DEFAULT_POLICY =
  "default-src 'none'; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; " +
  "media-src 'self' data:; connect-src 'none'";

let bundled;

/** Creates a page that blocks every request, and records requests in `page.requests` and errors in `page.errors`. */
export async function createOfflinePage(browser, options = {}) {
  const page = await browser.newPage({ viewport: { width: 800, height: 600 }, reducedMotion: "reduce", ...options });
  Object.assign(page, { requests: [], errors: [] });
  page.on("pageerror", (error) => page.errors.push(error.message));
  await page.route(/^(?!file:)/, (route) => (page.requests.push(route.request().url()), route.abort()));
  return page;
}

/**
 * Mounts the viewer, whose tool calls go to `client`. Options: `capabilities` and `context` of the host, and `strip`,
 * which takes `structuredContent` and `_meta` from the result's notification.
 */
export async function mountViewer(browser, client, { capabilities, context, strip = false } = {}) {
  capabilities ??= { serverTools: {}, openLinks: {}, updateModelContext: { text: {} } };
  const { contents } = await client.readResource({ uri: "ui://canvas/viewer.html" });
  const html = contents[0].text.replace(
    "<head>",
    `<head><meta http-equiv="Content-Security-Policy" content="${DEFAULT_POLICY}">`,
  );
  const page = await createOfflinePage(browser);
  const host = { page, frame: page.frameLocator("iframe"), calls: [], contexts: [], links: [] };
  await page.exposeFunction("callTool", (call) => (host.calls.push(call), client.callTool(call)));
  await page.exposeFunction("note", (list, value) => (host[list].push(value), {}));
  await page.setContent(
    '<body style="margin:0"><iframe sandbox="allow-scripts" style="display:block;width:100%;border:0">',
  );
  await page.addScriptTag({
    content: await (bundled ??= bundleScript("@modelcontextprotocol/ext-apps/app-bridge", "Apps")),
  });
  await page.evaluate(connectBridge, { html, capabilities, context: { displayMode: "inline", ...context } });

  host.send = (method, params) =>
    page.evaluate(([method, params]) => globalThis.bridge[method](params), [method, params]);
  /** Calls a tool as the model would, and forwards the arguments and the result to the viewer. */
  host.run = async (name, args) => {
    await host.send("sendToolInput", { arguments: args });
    const result = await client.callTool({ name, arguments: args });
    await host.send("sendToolResult", strip ? { content: result.content, isError: result.isError } : result);
    return result.structuredContent;
  };
  return host;
}

/** Runs in the page. */
async function connectBridge({ html, capabilities, context }) {
  const { Apps, callTool, note, document } = globalThis;
  const frame = document.querySelector("iframe");
  const bridge = (globalThis.bridge = new Apps.AppBridge(null, { name: "test-host", version: "1" }, capabilities, {
    hostContext: context,
  }));
  bridge.oncalltool = ({ name, arguments: args }) => callTool({ name, arguments: args });
  bridge.onupdatemodelcontext = (update) => note("contexts", update);
  bridge.onopenlink = ({ url }) => note("links", url);
  bridge.onsizechange = ({ height }) => (frame.style.height = `${height}px`);
  bridge.onrequestdisplaymode = ({ mode }) => {
    if (mode === "fullscreen") frame.style.height = "100vh";
    return { mode };
  };
  const initialized = new Promise((resolve) => (bridge.oninitialized = resolve));
  await bridge.connect(new Apps.PostMessageTransport(frame.contentWindow, frame.contentWindow));
  frame.srcdoc = html;
  await initialized;
}
