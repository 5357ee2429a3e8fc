// The change events that scripts/debezium/record has recorded for scripts/debezium/changes.sql.
import { readFileSync } from 'node:fs'
import { gunzipSync } from 'node:zlib'
import { type DebeziumFormatSerdes, DebeziumSerdes } from 'millrace/serdes'

/** The declarations of the table's columns, for the connector's default settings. */
export const COLUMNS = {
  id: 'bigint',
  owner: 'string',
  balance: 'decimal(4)?',
  rate: 'decimal?',
  limits: 'decimal(2)[]?',
  opened: 'date?',
  created: 'timestamp-micros?',
  created_ms: 'timestamp-millis?',
  updated: 'string?',
  cutoff: 'time-micros?',
  cutoff_ms: 'time-millis?',
  notes: 'string?',
  photo: 'string?',
  document: 'string?',
  tags: 'string[]?',
  scores: 'integer[]?',
  big_scores: 'bigint[]?',
  devices: 'string[]?',
  labels: 'unknown?',
} as const

/** The recorded converters: JSON with the schema envelope, JSON without it, and Avro. */
export const FORMATS = ['envelope', 'plain', 'avro'] as const

/** Returns the records of one converter, and the serdes that read them. */
export function loadEvents(
  format: (typeof FORMATS)[number],
  fixture: 'defaults' | 'connect' = 'defaults',
): { serdes: DebeziumFormatSerdes; records: { key: Buffer | null; value: Buffer | null }[] } {
  const path = new URL(`fixtures/debezium/${fixture}.json.gz`, import.meta.url)
  const { schemas, events } = JSON.parse(gunzipSync(readFileSync(path)).toString())
  const registry: any = { schemaById: (id: number) => ({ schemaType: 'AVRO', schema: schemas[id] }) }
  const decode = (text: string | null): Buffer | null => (text === null ? null : Buffer.from(text, 'base64'))
  return {
    serdes: format === 'avro' ? DebeziumSerdes.avro(registry) : DebeziumSerdes.json,
    records: events.map((event: any) => ({ key: decode(event[format][0]), value: decode(event[format][1]) })),
  }
}
