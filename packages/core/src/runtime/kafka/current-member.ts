import { assert } from '#common'
import type { Membership } from '#kafka'
import { KafkaError } from '#kafka'

/** The membership through which offsets are fetched and committed. It is replaced whenever the instance joins. */
export class CurrentMember {
  private member: Membership | undefined

  replace(member: Membership): void {
    this.member = member
  }

  get(): Membership {
    assert(this.member, 'an instance has tasks only after it has joined the group')
    return this.member
  }

  /** Throws for an evicted member: it may have no generation left, and the broker does not fence such a commit. */
  requireOwnership(): void {
    if (this.get().isLost()) throw new KafkaError('TASKS_LOST', 'rebalance', 'The group has evicted this instance.')
  }
}
