import { batch } from "@preact/signals";
import type { Edit } from "../../model";
import type { Drag, PointerSample } from "../../render";
import { submitEdit } from "../session";
import { dragPreview, snapGuides } from "../state";

/** Returns a drag that displays `createEdit` for each pointer position, and passes the last edit to `commit`. */
export function createPreviewDrag(
  createEdit: (pointer: PointerSample) => Edit,
  commit: (edit: Edit) => void = submitEdit,
): Drag {
  const cancel = () => {
    dragPreview.value = undefined;
    snapGuides.value = [];
  };
  return {
    move: (pointer) => batch(() => void (dragPreview.value = createEdit(pointer))),
    finish: (pointer) =>
      batch(() => {
        const edit = createEdit(pointer);
        cancel();
        commit(edit);
      }),
    cancel,
  };
}
