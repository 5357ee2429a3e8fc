/** The point between two source records, where stream-time punctuators fire. */
export interface RecordBoundary {
  /** The first number of the positions at this point. */
  readonly sequence: number
  readonly streamTimeMs: number
}

/**
 * The record boundaries that the task has passed while earlier work was unfinished. That work may still create a
 * schedule, which must fire at the same boundaries as in synchronous execution.
 */
export class RecordBoundaries {
  private boundaries: RecordBoundary[] = []

  get length(): number {
    return this.boundaries.length
  }

  get last(): RecordBoundary | undefined {
    return this.boundaries.at(-1)
  }

  add(sequence: number, streamTimeMs: number): void {
    this.boundaries.push({ sequence, streamTimeMs })
  }

  /** Returns the first boundary at or after `sequence` whose stream time is at least `timeMs`. */
  find(sequence: number, timeMs: number): RecordBoundary | undefined {
    let low = 0
    for (let high = this.boundaries.length; low < high;) {
      const middle = (low + high) >> 1
      const boundary = this.boundaries[middle]!
      if (boundary.sequence >= sequence && boundary.streamTimeMs >= timeMs) high = middle
      else low = middle + 1
    }
    return this.boundaries[low]
  }

  /** Removes the boundaries before `sequence` once they are the majority, for amortized constant cost. */
  removeBefore(sequence: number): void {
    const middle = this.boundaries[this.boundaries.length >> 1]
    if (middle !== undefined && middle.sequence < sequence)
      this.boundaries = this.boundaries.filter((boundary) => boundary.sequence >= sequence)
  }
}
