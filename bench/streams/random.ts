/** A pseudo-random sequence (a Weyl sequence with MurmurHash3's finalizer), which depends only on the seed and index. */
export class Random {
  private state: number

  constructor(seed: number, index: number) {
    this.state = mixBits(mixBits(seed) + index)
  }

  /** Returns a number in [0, 1). */
  nextFraction(): number {
    this.state = (this.state + 0x9e3779b9) | 0
    return mixBits(this.state) / 2 ** 32
  }

  /** Returns an integer in [0, `bound`). */
  nextInteger(bound: number): number {
    return Math.floor(this.nextFraction() * bound)
  }

  nextElement<T>(elements: readonly T[]): T {
    return elements[this.nextInteger(elements.length)]!
  }

  /** Returns `length` lowercase letters. `length` must be at most 65,536. */
  nextText(length: number): string {
    const start = this.nextInteger(LETTERS.length - length)
    return LETTERS.slice(start, start + length)
  }

  nextUuid(): string {
    const bytes = Buffer.allocUnsafe(16)
    for (let offset = 0; offset < 16; offset += 4) bytes.writeUInt32BE(this.nextInteger(2 ** 32), offset)
    return bytes.toString('hex').replace(/(.{8})(.{4}).(.{3}).(.{3})/, '$1-$2-4$3-8$4-')
  }
}

function mixBits(value: number): number {
  let bits = Math.imul(value ^ (value >>> 16), 0x85ebca6b)
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35)
  return (bits ^ (bits >>> 16)) >>> 0
}

const LETTERS = Buffer.from(new Uint8Array(1 << 20).map((_, index) => 97 + (mixBits(index) % 26))).toString('latin1')
