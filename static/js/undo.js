// Undo and redo over whole states, which must not be changed in place.

/** @template State */
export class UndoHistory {
  /** @type {State[]} */ #past = [];
  /** @type {State[]} */ #future = [];

  /** @param {State} state The state before an edit. */
  record(state) {
    this.#past.push(state);
    this.#future = [];
  }

  /** @param {State} now @returns {State | undefined} */
  undo(now) {
    if (this.#past.length) this.#future.push(now);
    return this.#past.pop();
  }

  /** @param {State} now @returns {State | undefined} */
  redo(now) {
    if (this.#future.length) this.#past.push(now);
    return this.#future.pop();
  }

  clear() {
    this.#past = [];
    this.#future = [];
  }
}
