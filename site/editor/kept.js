// What the reader has written for one lab. It stays in this browser, and is sent nowhere.
// Each kind has a key of its own, under the format's version. site/assets/goals.js reads "passed".

export class Kept {
  #slug;
  #unsaved = new Map(); // where storage is refused, things last until the page is left

  constructor(slug) {
    this.#slug = slug;
  }

  get refused() {
    return this.#unsaved.size > 0;
  }

  key(kind) {
    return `nightrun/${kind}/1/${this.#slug}`;
  }

  get(kind) {
    try {
      return this.#unsaved.get(kind) ?? localStorage.getItem(this.key(kind));
    } catch {
      return null;
    }
  }

  set(kind, text) {
    try {
      localStorage.setItem(this.key(kind), text);
      this.#unsaved.delete(kind);
    } catch {
      this.#unsaved.set(kind, text);
    }
  }
}
