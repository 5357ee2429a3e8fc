// The baseline of the commands: a process that only reads a topic, and optionally copies it.
// Arguments: BROKERS TOPIC RECORD_COUNT [OUTPUT_TOPIC]
import { RecordHeaders } from 'millrace'
import { openPorts } from 'millrace/spi'
import { CLIENT_OPTIONS, readRecords } from './read-records.ts'

const [bootstrapServers, topic, recordCount, outputTopic] = process.argv.slice(2) as [string, string, string, string?]
const ports = await openPorts({ bootstrapServers })
const writer = outputTopic ? await ports.writer(CLIENT_OPTIONS) : undefined
await readRecords(ports, topic, Number(recordCount), ([record]) => {
  writer?.send(outputTopic!, 0, record!.key, record!.value, record!.timestamp, RecordHeaders.empty)
  return writer?.flush()
})
await writer?.close()
