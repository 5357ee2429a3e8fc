import { crc32 } from 'node:zlib'
import type { RecordHeaders } from 'millrace'

/** A serialized record of a scenario's input or expected output. */
export interface ScenarioRecord {
  readonly key: string
  readonly value: string | Uint8Array
  readonly timestamp?: number | undefined
  readonly headers?: RecordHeaders | undefined
}

/** The result of a batch computation over a scenario's input. */
export interface ExpectedOutput {
  readonly rows: Iterable<ScenarioRecord>
  /**
   * Present if the output is a table, of which only each key's last value is compared with `rows`. It is the number of
   * non-null updates of an implementation that coalesces none.
   */
  readonly updateCount?: number
}

/** A workload whose input and expected output are computed in TypeScript. */
export interface Scenario {
  /** Scenarios with the same `datasetName` share their input topics. */
  readonly datasetName: string
  readonly compression: 'none' | 'lz4'
  /** The records of each input topic, by the suffix of the topic's name. */
  readonly inputs: Readonly<Record<string, () => Iterable<ScenarioRecord>>>
  /** The input that fills a global table before processing starts. It does not count towards the rate. */
  readonly globalInput?: string
  computeExpectedOutput(): ExpectedOutput
}

/** An order-independent checksum of the keys, values and headers of a stream, or of a table's final rows. */
export class OutputDigest {
  private readonly checksumsByKey: Map<string, number> | undefined
  private checksumSum = 0
  private count = 0

  constructor(isTable: boolean) {
    this.checksumsByKey = isTable ? new Map() : undefined
  }

  get rowCount(): number {
    return this.checksumsByKey?.size ?? this.count
  }

  add(key: string | Buffer, value: string | Uint8Array | null, headers: RecordHeaders | undefined): void {
    let checksum = crc32(value ?? '', crc32(key))
    if (headers) for (const header of headers) checksum = crc32(header.value ?? '', crc32(header.key, checksum))
    if (!this.checksumsByKey) {
      this.count++
      this.checksumSum = (this.checksumSum + checksum) % 2 ** 48
    } else if (value === null) this.checksumsByKey.delete(key.toString())
    else this.checksumsByKey.set(key.toString(), checksum)
  }

  toString(): string {
    const sum = this.checksumsByKey?.values().reduce((total, checksum) => (total + checksum) % 2 ** 48, 0)
    return `${this.rowCount} rows with checksum ${sum ?? this.checksumSum}`
  }
}
