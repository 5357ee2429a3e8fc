import type { CacheBudget } from '#core/spi'

const MIN_GRANT_BYTES = 128 * 1024
/** After this long without use, a cache's memory can be reclaimed for any other cache. */
const IDLE_TIMEOUT_MS = 10_000
/** An active cache is shrunk only if it is this many times the requester's size, since shrinking causes an eviction. */
const MAX_IMBALANCE_RATIO = 1.25
/** The fraction of each store's share that is reserved for the journal instead of pooled. */
export const JOURNAL_SHARE: number = 1 / 16

/** A cache that allocates its memory from a pool. */
export interface PoolMember {
  /** Returns the last time at which the cache was observed in use. */
  getLastUsedMs(nowMs: number): number
  /** Does a step of the flush that shrinking to `grantedBytes` requires. Returns whether it is complete. Never throws. */
  prepareShrink(grantedBytes: number): boolean
  /** Resizes the cache to `grantedBytes`. Never throws. */
  resize(grantedBytes: number): void
}

const pools = new WeakMap<CacheBudget, CachePool>()

/**
 * Pools the shares of all built-in stores of one budget. A cache starts small and doubles when full. If the pool is
 * exhausted, memory is reclaimed from idle caches or from the largest one, so active caches converge to equal sizes.
 */
export class CachePool {
  private readonly budget: CacheBudget
  private readonly grants = new Map<PoolMember, number>()
  /** The caches whose last request failed because another cache is still flushing. */
  private readonly waitingMembers = new Set<PoolMember>()
  private grantedBytes = 0

  private constructor(budget: CacheBudget) {
    this.budget = budget
  }

  static getOrCreate(budget: CacheBudget): CachePool {
    const pool = pools.get(budget) ?? new CachePool(budget)
    pools.set(budget, pool)
    return pool
  }

  /** Adds a cache. Its store must already be registered with the budget. */
  addMember(member: PoolMember, nowMs: number): void {
    this.grants.set(member, 0)
    if (!this.increaseGrant(member, this.minGrantBytes, nowMs)) member.resize(0)
  }

  removeMember(member: PoolMember): void {
    this.grantedBytes -= this.grants.get(member) ?? 0
    this.grants.delete(member)
    this.waitingMembers.delete(member)
  }

  /** Increases the grant of a full cache. Returns false if no memory is available. */
  grow(member: PoolMember, nowMs: number): boolean {
    return this.increaseGrant(member, Math.max(this.minGrantBytes, 2 * this.grants.get(member)!), nowMs)
  }

  /** Whether `member` should repeat `grow`, which advances the flush of the cache that it takes memory from. */
  isWaiting(member: PoolMember): boolean {
    return this.waitingMembers.size > 0 && this.waitingMembers.has(member)
  }

  /** Reclaims memory above `member`'s share if the pool has shrunk, for example because a custom store was opened. */
  reclaimExcess(member: PoolMember): void {
    const memberBytes = this.grants.get(member)!
    const excessBytes = Math.min(-this.freeBytes, memberBytes - this.shareBytes)
    if (excessBytes > 0) this.setGrant(member, memberBytes - excessBytes)
  }

  private get shareBytes(): number {
    return Math.floor(this.budget.shareBytes * (1 - JOURNAL_SHARE))
  }

  /** The grant of a new or idle cache. */
  private get minGrantBytes(): number {
    return Math.min(MIN_GRANT_BYTES, Math.floor(this.shareBytes / 4))
  }

  private get freeBytes(): number {
    return this.shareBytes * this.grants.size - this.grantedBytes
  }

  private increaseGrant(member: PoolMember, requestedBytes: number, nowMs: number): boolean {
    const currentBytes = this.grants.get(member)!
    this.waitingMembers.delete(member)
    if (this.freeBytes < requestedBytes - currentBytes) this.reclaim(member, requestedBytes - currentBytes, nowMs)
    const addedBytes = Math.min(requestedBytes - currentBytes, this.freeBytes)
    // A small increase would not delay the next eviction enough to justify reallocating the buffer.
    if (addedBytes <= currentBytes / 16) return false
    this.setGrant(member, currentBytes + addedBytes)
    return true
  }

  private reclaim(requester: PoolMember, neededBytes: number, nowMs: number): void {
    const { minGrantBytes } = this
    let largestMember = requester
    for (const [member, memberBytes] of this.grants) {
      if (member === requester) continue
      if (memberBytes > minGrantBytes && nowMs - member.getLastUsedMs(nowMs) >= IDLE_TIMEOUT_MS) {
        if (!this.tryShrink(member, minGrantBytes, requester)) return
      } else if (memberBytes > this.grants.get(largestMember)!) largestMember = member
      if (this.freeBytes >= neededBytes) return
    }
    const availableBytes = this.grants.get(requester)! + Math.max(0, this.freeBytes)
    const memberBytes = this.grants.get(largestMember)!
    if (largestMember === requester || memberBytes <= availableBytes * MAX_IMBALANCE_RATIO) return
    const remainingBytes = memberBytes - Math.min(neededBytes - this.freeBytes, (memberBytes - availableBytes) / 2)
    this.tryShrink(largestMember, remainingBytes, requester)
  }

  /** Returns false, and makes `requester` wait, while `member` is flushing. */
  private tryShrink(member: PoolMember, bytes: number, requester: PoolMember): boolean {
    const isPrepared = member.prepareShrink(bytes)
    if (isPrepared) this.setGrant(member, bytes)
    else this.waitingMembers.add(requester)
    return isPrepared
  }

  private setGrant(member: PoolMember, bytes: number): void {
    const roundedBytes = Math.floor(bytes)
    this.grantedBytes += roundedBytes - this.grants.get(member)!
    this.grants.set(member, roundedBytes)
    member.resize(roundedBytes)
  }
}
