import { summarizeError } from '../model/errors.ts'
import { PartitionMap } from '../model/partition-map.ts'
import type { KafkaContext, PartitionPosition } from '../model/sink.ts'

/** Commits stored positions to Kafka for lag monitoring. They are informational, so loading never waits for them. */
export class OffsetMirror {
  private readonly context: KafkaContext
  private unsentPositions = new PartitionMap<PartitionPosition>()
  private pendingCommit: Promise<void> | undefined

  constructor(context: KafkaContext) {
    this.context = context
  }

  update(positions: readonly PartitionPosition[]): void {
    for (const position of positions) this.unsentPositions.set(position, position)
  }

  /** Commits the unsent positions, unless a commit is in flight. A later call retries the positions that fail. */
  send(): void {
    if (this.pendingCommit) return
    const positions = this.unsentPositions.values()
    if (positions.length === 0) return
    this.unsentPositions = new PartitionMap()
    this.pendingCommit = this.context
      .commit(positions)
      .catch((error) => {
        this.update(positions.filter((position) => !this.unsentPositions.get(position)))
        this.context.logger.debug({ reason: summarizeError(error) }, 'Could not mirror offsets to Kafka')
      })
      .finally(() => {
        this.pendingCommit = undefined
      })
  }

  /** Waits for the in-flight commit, then makes a final attempt. */
  async flush(): Promise<void> {
    await this.pendingCommit
    this.send()
    await this.pendingCommit
  }
}
