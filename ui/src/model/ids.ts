/** Returns 16 random hexadecimal digits, the format of Obsidian's ids. */
export function generateId(): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(8)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export const getIds = (elements: readonly { id: string }[] = []) => elements.map(({ id }) => id);

/** Returns a non-cryptographic 32-bit hash of `text`. */
export function hashText(text: string): number {
  let hash = 0;
  for (const character of text) hash = (Math.imul(hash, 31) + character.codePointAt(0)!) >>> 0;
  return hash;
}
