// The counting application as a process. It reports on standard output, and closes on SIGTERM.
// The value "block <ms> [once]" blocks the event loop for that duration, and the value "throw" throws an error.
import { KafkaStreams } from 'millrace'
import { buildCountingTopology } from '../counting.ts'

const { input, output, config } = JSON.parse(process.argv[2]!)

const blockedOn = new Set<string>()

function onRecord(value: string): void {
  if (value === 'throw') throw new Error('Injected processor failure.')
  if (!value.startsWith('block ') || blockedOn.has(value)) return
  if (value.endsWith(' once')) blockedOn.add(value)
  console.log('blocking')
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, Number(value.split(' ')[1]))
}

const streams = new KafkaStreams(buildCountingTopology([input], output, onRecord), config)
streams.setStateListener((state) => console.log(`state ${state} with ${streams.metrics().tasks.length} tasks`))
streams.setGlobalStateRestoreListener({
  onRestoreEnd: (progress) => console.log(`restored ${JSON.stringify(progress)}`),
})
process.once('SIGTERM', async () => console.log(`closed ${await streams.close({ timeoutMs: 5000 })}`))
await streams.start()
