/** The mask around the current slide, and the slide controls. */

import { ChevronLeft, ChevronRight, X } from "lucide";
import { t } from "../../i18n/editor";
import { inflateRect } from "../../model";
import { toPixels } from "../../render";
import { showSlide, slideRect, stopPresentation } from "../presentation";
import { currentCamera } from "../state";
import { IconButton } from "./controls";

const SLIDE_PADDING = 12;

function SlideMask() {
  if (!slideRect.value) return null;
  const { x, y, width, height } = currentCamera.value.rectToScreen(inflateRect(slideRect.value, SLIDE_PADDING));
  return (
    <div
      class="slide-mask"
      style={{ left: toPixels(x), top: toPixels(y), width: toPixels(width), height: toPixels(height) }}
    />
  );
}

export function PresentationControls({ groupIds, index }: { groupIds: readonly string[]; index: number }) {
  return (
    <>
      <SlideMask />
      <div class="panel presentation-bar" role="toolbar" aria-label={t("Present")}>
        <IconButton
          label="Previous slide"
          icon={ChevronLeft}
          disabled={index === 0}
          onClick={() => showSlide(index - 1)}
        />
        <span class="position" aria-live="polite">
          {index + 1} / {groupIds.length}
        </span>
        <IconButton
          label="Next slide"
          icon={ChevronRight}
          disabled={index === groupIds.length - 1}
          onClick={() => showSlide(index + 1)}
        />
        <IconButton label="Stop presenting" icon={X} onClick={stopPresentation} />
      </div>
    </>
  );
}
