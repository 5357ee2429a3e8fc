// Reads a partition with delays, and prints the bytes read and the growth of its peak RSS.
import { setTimeout as delay } from 'node:timers/promises'
import { openPorts, silentLogger } from 'millrace/spi'

const [config, topic] = process.argv.slice(2) as [string, string]
const ports = await openPorts(JSON.parse(config))
const reader = await ports.reader({ clientId: 'slow', logger: silentLogger, requestTimeoutMs: 60_000, groupId: topic })
const initialRss = process.memoryUsage.rss()
reader.assign([{ topic, partition: 0, offset: 0 }])
let bytes = 0
// The operating system's peak RSS may be inherited from the parent process.
let peakRss = initialRss
for (let lag: number | undefined; lag !== 0; await delay(2)) {
  for (const batch of await reader.poll(1000)) {
    for (const { value } of batch.records) bytes += value!.length
    lag = batch.lag
  }
  peakRss = Math.max(peakRss, process.memoryUsage.rss())
}
await reader.close()
console.log(JSON.stringify({ bytes, grownBytes: peakRss - initialRss }))
