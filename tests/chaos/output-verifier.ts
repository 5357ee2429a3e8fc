const MAX_VIOLATIONS = 10

interface KeyEntry {
  sentCount: number
  readonly receivedSequences: Set<number>
  maxSequence: number
  completeUpTo: number
  /** The last difference between each count and the sequence number, so that one store error is counted once. */
  readonly countErrors: number[]
}

/**
 * Compares output with input. Each key's input is numbered 1, 2, 3…, and an output value is that number followed by
 * the counts in the application's stores. Under exactly-once, each count must equal the number, and records must be in
 * order. Under at-least-once, duplicates and reordering are allowed.
 */
export class OutputVerifier {
  private readonly isExactlyOnce: boolean
  /** Descriptions of the first `MAX_VIOLATIONS` violations. */
  readonly violations: string[] = []
  sentCount = 0
  duplicateCount = 0
  reorderedCount = 0
  private receivedCount = 0
  private lostUpdates = 0
  private readonly keys = new Map<string, KeyEntry>()

  constructor(isExactlyOnce = true) {
    this.isExactlyOnce = isExactlyOnce
  }

  /** Returns the sequence number of the next input record of `key`. */
  recordSend(key: string): number {
    this.sentCount++
    return ++this.getEntry(key).sentCount
  }

  verifyRecord(key: string, value: string): void {
    const entry = this.getEntry(key)
    const [sequence, ...counts] = value.split(',').map(Number) as [number, ...number[]]
    const wasSent = sequence >= 1 && sequence <= entry.sentCount
    if (entry.receivedSequences.has(sequence) || !wasSent) {
      this.duplicateCount++
      if (this.isExactlyOnce || !wasSent) this.recordViolation(`${key}: ${value} is a duplicate, or was never sent`)
      return
    }
    entry.receivedSequences.add(sequence)
    this.receivedCount++
    while (entry.receivedSequences.has(entry.completeUpTo + 1)) entry.completeUpTo++
    if (!this.isExactlyOnce) return
    if (sequence !== entry.maxSequence + 1)
      this.recordViolation(`${key}: ${value} was received after ${entry.maxSequence}`)
    if (sequence < entry.maxSequence) this.reorderedCount++
    entry.maxSequence = Math.max(entry.maxSequence, sequence)
    for (const [stage, count] of counts.entries()) {
      const change = count - sequence - (entry.countErrors[stage] ?? 0)
      entry.countErrors[stage] = count - sequence
      if (change !== 0) this.recordViolation(`${key}: ${value} has a wrong count`)
      if (change > 0) this.duplicateCount += change
      else this.lostUpdates -= change
    }
  }

  /** Returns a predicate that is true once the output has caught up with the input sent so far. */
  createCatchUpCheck(): () => boolean {
    const targets = Array.from(this.keys.values(), (entry) => [entry, entry.sentCount] as const)
    return () => targets.every(([entry, sent]) => Math.max(entry.maxSequence, entry.completeUpTo) >= sent)
  }

  /** The number of records missing from the output, plus the number of lost store updates. */
  get lostCount(): number {
    return this.sentCount - this.receivedCount + this.lostUpdates
  }

  /** Whether the guarantee has held, once the output is complete. */
  get isClean(): boolean {
    return this.lostCount === 0 && this.violations.length === 0
  }

  private getEntry(key: string): KeyEntry {
    const entry = this.keys.get(key) ?? {
      sentCount: 0,
      receivedSequences: new Set<number>(),
      maxSequence: 0,
      completeUpTo: 0,
      countErrors: [],
    }
    this.keys.set(key, entry)
    return entry
  }

  private recordViolation(violation: string): void {
    if (this.violations.length < MAX_VIOLATIONS) this.violations.push(violation)
  }
}
