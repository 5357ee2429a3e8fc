// The fallback driver, on the JavaScript binding. The faults that this directory names are those of
// @confluentinc/kafka-javascript 1.11.1, and file names are those of that package.
import { spawn } from 'node:child_process'
import type { Driver } from '../driver.ts'
import { BindingAdmin } from './admin.ts'
import { BindingMember } from './member.ts'
import { BindingProducer } from './producer.ts'
import { BindingSource } from './source.ts'

/** How long an exit may wait for the client. A process that exits within this time keeps its exit code. */
const GRACE_MS = 3000

/** The watchdog exits when its stdin closes, i.e. when the parent exits, so it never signals another process. */
const WATCHDOG = `
const parent = Number(process.argv[1])
process.stdin.on('close', () => process.exit()).resume()
setTimeout(() => process.ppid === parent && process.kill(parent, 'SIGKILL'), ${GRACE_MS})`

function startWatchdog(): void {
  // The first process of a container is immune to SIGKILL from inside it.
  if (process.pid === 1) process.abort()
  const args = ['--input-type=commonjs', '--eval', WATCHDOG, String(process.pid)]
  spawn(process.execPath, args, { env: { ...process.env, NODE_OPTIONS: '' }, stdio: ['pipe', 'ignore', 'ignore'] })
}

/** The driver for platforms on which the native driver cannot be loaded. */
export const bindingDriver: Driver = {
  kind: 'binding',
  createAdmin: BindingAdmin.create,
  openProducer: BindingProducer.open,
  openMember: BindingMember.open,
  openSource: BindingSource.open,
  forceExit: startWatchdog,
}
