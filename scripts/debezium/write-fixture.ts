// Converts the output of Recorder.java into a fixture, together with the Avro schemas that its records refer to.
import { writeFileSync } from 'node:fs'
import { text } from 'node:stream/consumers'
import { gzipSync } from 'node:zlib'

const [registryUrl, outputPath] = process.argv.slice(2)
const lines = (await text(process.stdin)).trim().split('\n')
const events = lines.map((line) => {
  const fields = line.split(',').map((field) => field || null)
  return { envelope: fields.slice(0, 2), plain: fields.slice(2, 4), avro: fields.slice(4, 6) }
})
const schemas: Record<number, string> = {}
for (const bytes of events.flatMap(({ avro }) => avro).filter((bytes) => bytes !== null)) {
  const id = Buffer.from(bytes, 'base64').readInt32BE(1)
  schemas[id] ??= ((await (await fetch(`${registryUrl}/schemas/ids/${id}`)).json()) as { schema: string }).schema
}
writeFileSync(outputPath!, gzipSync(JSON.stringify({ schemas, events })))
