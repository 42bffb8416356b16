/** Registers the font that the daemon measures cards with. It is passed as bytes because hosts block font requests. */

import dataUrl from "@fontsource-variable/inter/files/inter-latin-wght-normal.woff2?inline";

const bytes = Uint8Array.from(atob(dataUrl.slice(dataUrl.indexOf(",") + 1)), (byte) => byte.charCodeAt(0));
document.fonts.add(new FontFace("Inter", bytes, { weight: "100 900" }));
