/**
 * Keeps one frozen copy of each JSON value. Equal values become the same object, so a state is hashed by looking only
 * at the parts that a step has changed, and anything computed from a value can be remembered by its number.
 */
export class Interner {
  readonly #numbers = new Map<unknown, number>();
  readonly #copies = new Map<string, unknown>();

  /** Fields that are undefined are dropped, and the order of keys does not matter. */
  intern<T>(value: T): T {
    if (typeof value !== 'object' || value === null || this.#numbers.has(value)) return value;
    const names = Array.isArray(value)
      ? undefined
      : Object.keys(value)
          .filter((name) => value[name as keyof T] !== undefined)
          .sort();
    const parts = (names ? names.map((name) => value[name as keyof T]) : (value as unknown[])).map((part) =>
      this.intern(part),
    );
    let key = names ? '{' : '[';
    for (let index = 0; index < parts.length; index += 1) {
      key += `${names ? this.#numberOfInterned(names[index]) : ''}:${this.#numberOfInterned(parts[index])},`;
    }
    let copy = this.#copies.get(key);
    if (copy === undefined) {
      copy = Object.freeze(names ? Object.fromEntries(names.map((name, index) => [name, parts[index]])) : parts);
      this.#copies.set(key, copy);
      this.#numberOfInterned(copy);
    }
    return copy as T;
  }

  numberOf(value: unknown): number {
    return this.#numberOfInterned(this.intern(value));
  }

  /** Computes a function of JSON values once for each set of arguments. */
  memoize<TArgs extends unknown[], TResult>(compute: (...args: TArgs) => TResult): (...args: TArgs) => TResult {
    const known = new Map<string, TResult>();
    return (...args) => {
      let key = '';
      for (const arg of args) key += `${this.numberOf(arg)},`;
      if (!known.has(key)) known.set(key, compute(...args));
      return known.get(key) as TResult;
    };
  }

  #numberOfInterned(value: unknown): number {
    let number = this.#numbers.get(value);
    if (number === undefined) this.#numbers.set(value, (number = this.#numbers.size));
    return number;
  }
}
