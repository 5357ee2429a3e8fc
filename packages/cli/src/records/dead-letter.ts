import { createHash } from 'node:crypto'
import { RecordHeaders } from '#common'
import { DEAD_LETTER_HEADERS } from '#core/internal'
import type { PartitionOffset, RawRecord } from '#kafka'

const { java: javaPrefix, millrace: millracePrefix } = DEAD_LETTER_HEADERS

/** The failure in a dead letter's headers. Dead letters from Java or an earlier release have no node, store or code. */
export interface Failure {
  readonly node: string | undefined
  readonly store: string | undefined
  readonly code: string | undefined
  /** The node from which the record's effects were rolled back. */
  readonly rollbackNode: string | undefined
  readonly error: string
  /** Undefined for a failure in a punctuation, and for a record that an operator had buffered. */
  readonly origin: PartitionOffset | undefined
  /** Whether the key, the value or the headers were truncated to fit the size limit. */
  readonly isTruncated: boolean
}

const getHeaderText = ({ headers }: RawRecord, name: string): string | undefined =>
  headers?.lastHeader(name)?.value?.toString()

/** Parses the source topic, partition and offset of the failed record. */
export function parseOrigin(record: RawRecord): PartitionOffset | undefined {
  const [topic, partition, offset] = ['topic', 'partition', 'offset'].map((name) =>
    getHeaderText(record, javaPrefix + name),
  )
  const isValid = topic && /^\d+$/.test(partition ?? '') && /^\d+$/.test(offset ?? '')
  return isValid ? { topic, partition: Number(partition), offset: Number(offset) } : undefined
}

/** Reads a dead letter's headers. */
export function parseFailure(record: RawRecord): Failure {
  return {
    node: getHeaderText(record, `${millracePrefix}node`),
    store: getHeaderText(record, `${millracePrefix}store`),
    code: getHeaderText(record, `${millracePrefix}code`),
    rollbackNode: getHeaderText(record, `${millracePrefix}rollback`),
    error: [getHeaderText(record, `${javaPrefix}exception`), getHeaderText(record, `${javaPrefix}message`)]
      .filter(Boolean)
      .join(': '),
    origin: parseOrigin(record),
    isTruncated: /(^|; )(key|value|headers):/.test(getHeaderText(record, `${millracePrefix}cut`) ?? ''),
  }
}

/** The headers that the record had before it became a dead letter. */
export function getOriginalHeaders({ headers = RecordHeaders.empty }: RawRecord): RecordHeaders {
  const originalHeaders = headers
    .toArray()
    .filter(({ key }) => !key.startsWith(javaPrefix) && !key.startsWith(millracePrefix))
  return RecordHeaders.from(originalHeaders.map(({ key, value }) => [key, value] as const))
}

/**
 * Computes an id shared by all dead letters of one failed record: a crash or a second branch can write several. The id
 * includes a hash of the key and value, since internal topics reuse offsets after a reset.
 * The replays topic stores the result as a record key, so its format must not change.
 */
export function computeDeadLetterId(record: RawRecord, { topic, partition, offset }: PartitionOffset): string {
  const digest = createHash('sha256')
  for (const bytes of [record.key, record.value]) digest.update(`${bytes?.length}:`).update(bytes ?? '')
  return `${topic}:${partition}:${offset}:${digest.digest('hex').slice(0, 16)}`
}
