// Runs one instance in a separate process, so that the demo can kill it.
import { createStreams } from './instance.ts'

const streams = createStreams(JSON.parse(process.argv[2]!), (restored) => process.connected && process.send!(restored))
for (const event of ['SIGINT', 'SIGTERM', 'disconnect']) process.on(event, () => streams.close())
try {
  await streams.start()
  await streams.closed
} finally {
  if (process.connected) process.disconnect?.()
}
