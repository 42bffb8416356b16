/** Signals that are backed by Web Storage. */

import { signal, type Signal } from "@preact/signals";
import { renameListeners, workspace } from "./session";

/** Loads `target` from `storage` and saves each later value. The initial value is not saved, so a default can change. */
export function persistSignal<T>(target: Signal<T>, key: string, storage = localStorage): Signal<T> {
  target.value = (JSON.parse(storage.getItem(key) ?? "null") as T | null) ?? target.peek();
  let isLoaded = false;
  target.subscribe((value) => isLoaded && storage.setItem(key, JSON.stringify(value)));
  isLoaded = true;
  return target;
}

/** A persisted value for each canvas of each workspace. The values follow renames. */
export class CanvasMap<T> {
  readonly #values = signal<Record<string, T | undefined>>({});

  constructor(key: string, storage: Storage) {
    persistSignal(this.#values, key, storage);
    addEventListener("storage", (event) => {
      if (event.storageArea === storage && event.key === key)
        this.#values.value = JSON.parse(event.newValue ?? "{}") as Record<string, T>;
    });
    renameListeners.add((from, to) => {
      const value = this.get(from);
      if (value === undefined) return;
      this.set(to, value);
      this.set(from, undefined);
    });
  }

  get(filename = ""): T | undefined {
    return this.#values.value[`${workspace.value?.id}/${filename}`];
  }

  set(filename: string, value: T | undefined): void {
    this.#values.value = { ...this.#values.peek(), [`${workspace.peek()?.id}/${filename}`]: value };
  }
}
