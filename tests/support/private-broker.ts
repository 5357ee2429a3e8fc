import { execFile } from 'node:child_process'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { ROOT } from './child.ts'
import { uniqueName } from './topics.ts'

/** How a node is stopped. */
export type Shutdown = 'clean' | 'kill'

/** A dedicated broker or cluster that a test can configure and restart. Requires Java. */
export interface PrivateBroker {
  /** The address of each node, with commas between them. */
  readonly address: string
  /** Contains its log and data until `stop`. */
  readonly directory: string
  /** Stops these nodes, or all, and starts them with the same data and address. */
  restart(mode: Shutdown, ...nodes: number[]): Promise<void>
  /** Stops these nodes, or all, until `restart`. */
  halt(mode: Shutdown, ...nodes: number[]): Promise<void>
  stop(): Promise<void>
}

/** Starts a broker with these options of `scripts/kafka start`. */
export async function startPrivateBroker(...options: string[]): Promise<PrivateBroker> {
  const name = uniqueName('private')
  const runKafkaScript = async (...args: string[]): Promise<string> =>
    (await promisify(execFile)(join(ROOT, 'scripts', 'kafka'), [...args, '--name', name])).stdout.trim()
  const stop = async (): Promise<void> => void (await runKafkaScript('stop'))
  const shutDown =
    (command: string) =>
    async (mode: Shutdown, ...nodes: number[]): Promise<void> =>
      void (await runKafkaScript(
        command,
        ...(mode === 'kill' ? ['--kill'] : []),
        ...nodes.flatMap((id) => ['--node', `${id}`]),
      ))
  try {
    const address = await runKafkaScript('start', ...options)
    return {
      address,
      directory: join(ROOT, '.cache', 'kafka', name),
      stop,
      restart: shutDown('restart'),
      halt: shutDown('halt'),
    }
  } catch (error) {
    await stop()
    throw error
  }
}
