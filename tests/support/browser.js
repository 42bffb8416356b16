// Launches the system's Chromium headless, or its Firefox if CANVASD_BROWSER is "firefox".

import fs from "node:fs";
import path from "node:path";
import { chromium, firefox } from "playwright-core";

const IS_FIREFOX = process.env.CANVASD_BROWSER === "firefox";

/** The options of a test that needs the DevTools protocol, clipboard permissions or native drag and drop. */
export const CHROMIUM_ONLY = { skip: IS_FIREFOX && "needs Chromium's automation" };

/** Returns the value of the environment variable `variable`, or else the first of `names` on PATH. */
function findExecutable(variable, names) {
  const directories = process.env.PATH.split(path.delimiter);
  const candidates = names.flatMap((name) => directories.map((directory) => path.join(directory, name)));
  const executable = process.env[variable] ?? candidates.find(fs.existsSync);
  if (!executable) throw new Error(`${names[0]} is not on PATH; install it or set ${variable} to its path`);
  return executable;
}

/** Launches a browser that closes when the test `t` ends. If `t` is null, the caller closes it. `args` are Chromium's. */
export async function launchBrowser(t, args = []) {
  // The "moz-firefox" channel drives an unpatched Firefox through WebDriver BiDi.
  // playwright-core 1.66 sends a BiDi command that Firefox 153 ESR lacks, so the tests stay on 1.64.
  const browser = await (IS_FIREFOX
    ? firefox.launch({
        channel: "moz-firefox",
        executablePath: findExecutable("FIREFOX", ["firefox", "firefox-esr"]),
        firefoxUserPrefs: { "ui.prefersReducedMotion": 1 },
      })
    : chromium.launch({
        executablePath: findExecutable("CHROMIUM", ["chromium", "chromium-browser", "google-chrome"]),
        args: ["--disable-gpu", "--disable-quic", ...args],
      }));
  t?.after(() => browser.close());
  return browser;
}
