import { getErrorMessage, monotonicNow, sleep } from '#common'
import type { ResolvedConfig } from '../../config/streams.ts'
import type { StateDirectory } from './state-directory.ts'

const CLEANUP_INTERVAL_MS = { min: 100, max: 60_000 }

/** Periodically deletes the store files of tasks that are no longer assigned. Never resolves. */
export async function runStateCleanup(
  { clock, logger, stateCleanupDelayMs }: ResolvedConfig,
  stateDirectory: StateDirectory,
  isRunning: () => boolean,
  signal: AbortSignal,
): Promise<never> {
  const { min, max } = CLEANUP_INTERVAL_MS
  for (;;) {
    await sleep(clock, Math.min(max, Math.max(min, stateCleanupDelayMs / 4)), signal)
    // Until the assignment is stable, any store directory may still be needed.
    if (!isRunning()) continue
    try {
      for (const path of stateDirectory.deleteUnused(monotonicNow(clock), stateCleanupDelayMs))
        logger.info({ path }, 'Deleted unused state')
    } catch (error) {
      logger.warn({ cause: getErrorMessage(error) }, 'Could not delete unused state')
    }
  }
}
