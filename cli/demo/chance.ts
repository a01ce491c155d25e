/** A linear congruential generator, so that the same seed always gives the same made-up data. */
export class Chance {
  #state: number

  constructor(seed: number) {
    this.#state = (seed + 1) * 0x9e3779b9
  }

  below(limit: number): number {
    this.#state = (Math.imul(this.#state, 1664525) + 1013904223) >>> 0
    return Math.floor((this.#state / 2 ** 32) * limit)
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.below(choices.length)] as T
  }

  uuid(): string {
    const word = (): string =>
      this.below(2 ** 32)
        .toString(16)
        .padStart(8, '0')
    return (word() + word() + word() + word()).replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-')
  }
}
