// Opens every client type, waits for the test to interrupt the network, and closes them. The process must then exit.
import { once } from 'node:events'
import { setTimeout as delay } from 'node:timers/promises'
import { type ReaderKind, RecordHeaders } from 'millrace'
import { openPorts, silentLogger } from 'millrace/spi'

const [bootstrapServers, topic, driver] = process.argv.slice(2) as [string, string, ReaderKind]
const ports = await openPorts({ bootstrapServers, reader: driver })
const options = { clientId: 'outage', logger: silentLogger, requestTimeoutMs: 4000, groupId: topic }
const admin = await ports.admin(options)
const reader = await ports.reader(options)
const writer = await ports.writer(options)
const transaction = { id: topic, timeoutMs: 60_000 }
const transactional = await ports.writer({ ...options, clientId: 'transactional', transaction })
const member = await ports.membership({ ...options, sessionTimeoutMs: 6000, maxPollIntervalMs: 300_000 })
await new Promise<void>((resolve, failed) => {
  member.subscribe([topic], { assigned: () => resolve(), revoked() {}, lost() {}, failed })
})
const offsets = [{ topic, partition: 0, offset: 0 }]
reader.assign(offsets)
console.log('ready')
const [command] = await once(process.stdin, 'data')

writer.send(topic, 0, null, null, 1, RecordHeaders.empty)
// A member sends one commit at a time, so only the first one reaches the network.
const firstCommit = String(command).includes('plain commit') ? member.commit(offsets) : undefined
const calls = [
  writer.flush(),
  transactional.sendOffsets(offsets, member),
  admin.endOffsets(offsets),
  firstCommit ?? member.commit(offsets),
  member.committed(offsets),
].map((call) =>
  call.then(
    () => 'resolved',
    (error) => error.name,
  ),
)
// Lets the calls reach the client. A test that cuts at one of their requests says when that has happened.
await (String(command).includes('after the cut') ? once(process.stdin, 'data') : delay(300))
process.stdin.destroy()
await Promise.all([admin, reader, writer, transactional, member].map((client) => client.close()))
console.log('closed', ...(await Promise.all(calls)))
if (String(command).startsWith('exit')) {
  process.on('exit', () => console.log('the exit listeners ran'))
  process.exit(7)
}
