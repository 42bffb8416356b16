import { expect, test } from "vitest";
import cases from "../../tests/fixtures/colors.json";
import { DARK_THEME, LIGHT_THEME, Palette } from "../src/render/theme";

test.each(cases)("the %s theme derives the daemon's colours from %j", (scheme, color, expected) => {
  const { line, border, fill, labelFill } = new Palette(scheme === "dark" ? DARK_THEME : LIGHT_THEME).getColors(color);
  expect([line, border, fill, labelFill]).toEqual(expected);
});
