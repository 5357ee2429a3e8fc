import { isDeepStrictEqual } from 'node:util'
import { waitFor } from '../support/wait.ts'
import type { Host } from './host.ts'
import { hasAllTasks, isBalanced } from './task-counts.ts'

const SUBTOPOLOGY_COUNT = 3
const TIMEOUT_MS = 180_000
/** Longer than the time for which a lagging replica counts as warm, so that a late reassignment is detected. */
const STABLE_MS = 12_000

/** The application whose replicas are checked. */
export interface Deployment {
  readonly hosts: readonly Host[]
  readonly partitions: number
  readonly replicas: number
  readonly signal: AbortSignal
}

function waitUntil(
  description: string,
  signal: AbortSignal,
  check: () => boolean | Promise<boolean>,
): Promise<unknown> {
  const poll = (): boolean | Promise<boolean> => {
    signal.throwIfAborted()
    return check()
  }
  return waitFor(description, poll, TIMEOUT_MS)
}

/** Checks that every task gets an owner and its standbys, evenly distributed, and that rebalancing then stops. */
export async function checkBalance({ hosts, partitions, replicas, signal }: Deployment): Promise<void> {
  let [previousSnapshot, stableSinceMs] = ['', Date.now()]
  await waitUntil('a balanced and stable assignment', signal, () => {
    const taskCounts = hosts.map(({ taskCounts: share }) => share)
    const snapshot = JSON.stringify([taskCounts, hosts.map(({ joins }) => joins)])
    if (snapshot !== previousSnapshot) [previousSnapshot, stableSinceMs] = [snapshot, Date.now()]
    return isBalanced(taskCounts, partitions, replicas, SUBTOPOLOGY_COUNT) && Date.now() - stableSinceMs >= STABLE_MS
  })
}

async function readAllRows(hosts: readonly Host[], scope: 'active' | 'all'): Promise<string[]> {
  return (await Promise.all(hosts.map((host) => host.readRows(scope)))).flat().sort()
}

/**
 * Checks that, after the input has ended, each standby converges to the rows of its active task. Then stops an instance:
 * the others must take over with the same rows, and without a full restore if there are standbys.
 */
export async function checkPromotion({ hosts, partitions, replicas, signal }: Deployment): Promise<void> {
  let rows: string[] = []
  await waitUntil('the standbys to equal their tasks', signal, async () => {
    rows = await readAllRows(hosts, 'active')
    const expectedRows = rows.flatMap((row) => Array(1 + replicas).fill(row))
    return rows.length > 0 && isDeepStrictEqual(await readAllRows(hosts, 'all'), expectedRows)
  })
  const others = hosts.slice(1)
  const countFullRestores = (): number => others.reduce((sum, host) => sum + host.fullRestores, 0)
  const fullRestoresBefore = countFullRestores()
  await hosts[0]!.stop()
  await waitUntil('the takeover', signal, () =>
    hasAllTasks(
      others.map(({ taskCounts: share }) => share),
      partitions,
      SUBTOPOLOGY_COUNT,
    ),
  )
  await waitUntil('the same rows after the takeover', signal, async () =>
    isDeepStrictEqual(await readAllRows(others, 'active'), rows),
  )
  if (replicas > 0 && countFullRestores() > fullRestoresBefore)
    throw new Error('A task with a standby was restored in full.')
}
