/** A seeded random number generator (splitmix32). It is the only source of randomness in a run. */
export class Random {
  private state: number

  constructor(state: number) {
    this.state = state
  }

  /** Returns a number in [0, 1). */
  next(): number {
    this.state = (this.state + 0x9e3779b9) | 0
    let mixed = Math.imul(this.state ^ (this.state >>> 16), 0x21f0aaad)
    mixed = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97)
    return ((mixed ^ (mixed >>> 15)) >>> 0) / 2 ** 32
  }

  /** Returns an integer from `low` to `high`, inclusive. */
  between(low: number, high: number): number {
    return low + Math.floor(this.next() * (high - low + 1))
  }

  chance(probability: number): boolean {
    return this.next() < probability
  }

  pick<const T>(choices: readonly T[]): T {
    return choices[this.between(0, choices.length - 1)]!
  }
}
