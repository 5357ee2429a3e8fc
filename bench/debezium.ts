// Measures the CPU time per record of the Debezium serdes against `Serdes.json` on the same event, at two sizes.
//   node --conditions=millrace-source bench/debezium.ts
import { type Deserializer, RecordHeaders } from 'millrace'
import { Serdes } from 'millrace/serdes'
import { COLUMNS, FORMATS, loadEvents } from '../tests/serdes/debezium-fixtures.ts'

const RECORD_COUNT = 5000
const context = { topic: 'accounts', isKey: false, headers: RecordHeaders.empty }

function measureMicros(serde: Deserializer<unknown>, bytes: Buffer, recordCount: number): string {
  const started = process.cpuUsage()
  for (let index = 0; index < recordCount; index++) serde.deserialize(bytes, context)
  const { user, system } = process.cpuUsage(started)
  return ((user + system) / recordCount).toFixed(1)
}

for (const format of FORMATS) {
  const { serdes, records } = loadEvents(format)
  const candidates = { row: serdes.row({ columns: COLUMNS }), ...(format !== 'avro' && { json: Serdes.json() }) }
  for (const [name, serde] of Object.entries(candidates)) {
    // The first run warms up the compiler.
    const [, usual, large] = [1, 1, 10].map((scale) => measureMicros(serde, records[0]!.value!, scale * RECORD_COUNT))
    console.log(`${format}, ${name}: ${usual} µs per record, and ${large} µs at 10 times the count`)
  }
}
