import { type Clock, type Logger, sleep, WakeupEvent } from '#common'
import { retryRequest } from '../clients/retry.ts'
import { isKafkaError } from '../ports/kafka-error.ts'

const RECHECK_DELAY_MS = 1000

interface TopicWatcherConfig {
  readonly clock: Clock
  readonly logger: Logger
  readonly metadataRefreshMs: number
}

interface RefreshableCatalog {
  refresh(): Promise<void>
}

/** Refreshes the catalog every `metadataRefreshMs`, and on request. */
export class TopicWatcher {
  private readonly config: TopicWatcherConfig
  private readonly catalog: RefreshableCatalog
  private readonly signal: AbortSignal
  private readonly waker: WakeupEvent

  constructor(config: TopicWatcherConfig, catalog: RefreshableCatalog, signal: AbortSignal) {
    this.config = config
    this.catalog = catalog
    this.signal = signal
    this.waker = new WakeupEvent(config.clock, signal)
  }

  readonly requestRefresh = (): void => this.waker.wake()

  /** Never resolves. */
  async run(onRefresh: () => void): Promise<never> {
    const { catalog, signal } = this
    const { clock, logger, metadataRefreshMs } = this.config
    const refresh = (): Promise<void> =>
      retryRequest('read the topics', { clock, logger, signal }, () => catalog.refresh())
    for (;;) {
      await this.waker.wait(metadataRefreshMs)
      try {
        await refresh()
      } catch (error) {
        if (isKafkaError(error, 'fatal')) throw error
        // One broker's metadata can be stale, so only an error that repeats is thrown.
        await sleep(clock, Math.min(RECHECK_DELAY_MS, metadataRefreshMs), signal)
        await refresh()
      }
      onRefresh()
    }
  }
}
