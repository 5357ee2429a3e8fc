import type { RecordMetadata } from '#common'
import { getRecordMetadata, type Origin } from './origin.ts'

interface LargeValue {
  readonly bytes: number
  readonly node: string
  readonly input: RecordMetadata | undefined
}

function formatInputRecord({ topic, partition, offset }: RecordMetadata): string {
  return `the input record at topic ${topic}, partition ${partition}, offset ${offset}`
}

/**
 * Diagnostics for a rejected changelog record. The changelog is written at commit time, long after the input record
 * that caused a write, so large values and timestamp jumps are recorded during processing.
 */
export class RejectionDiagnostics {
  /** The largest value per store since the last commit began. `largestValuesInCommit` covers the interval before. */
  private largestValues = new Map<string, LargeValue>()
  private largestValuesInCommit = new Map<string, LargeValue>()
  private timeJump: { readonly timestamp: number; readonly input: RecordMetadata } | undefined

  recordValue(store: string, bytes: number, node: string, origin: Origin): void {
    if (bytes > (this.largestValues.get(store)?.bytes ?? 0))
      this.largestValues.set(store, { bytes, node, input: getRecordMetadata(origin) })
  }

  recordTimeJump(timestamp: number, input: RecordMetadata): void {
    this.timeJump = { timestamp, input }
  }

  beginCommit(): void {
    this.largestValuesInCommit.clear()
    ;[this.largestValuesInCommit, this.largestValues] = [this.largestValues, this.largestValuesInCommit]
  }

  /** Returns the message for a rejected changelog record of `store`. Kafka's reasons differ only in their text. */
  explain(store: string, rejection: Error): string {
    const reason = `Cannot log a store's entry: ${rejection.message.replace(/ \[.*\]$/, '').replace(/\.?$/, '.')}`
    const value = /too.large/i.test(reason) && (this.largestValuesInCommit.get(store) ?? this.largestValues.get(store))
    if (value) {
      const cause = value.input ? `for ${formatInputRecord(value.input)}` : 'in an init or a punctuation'
      return `${reason} The store's largest new value has ${value.bytes} bytes; node "${value.node}" wrote it ${cause}.`
    }
    if (!/timestamp/i.test(reason) || !this.timeJump) return reason
    const { input, timestamp } = this.timeJump
    return `${reason} The timestamp ${timestamp} of ${formatInputRecord(input)} is far ahead of the clock. Set its source's maxFutureMs.`
  }
}
