import type { Clock, Timer } from '#common'

interface Deadline {
  readonly dueMs: number
  readonly callback: () => void
  timer: Timer | undefined
}

/**
 * Broker-side timeouts. Their timers run only while the reference count is positive, and overdue timeouts fire on the
 * next access, so a crashed member's session timeout does not keep the process alive.
 */
export class Deadlines {
  private readonly clock: Clock
  private readonly pending = new Set<Deadline>()
  private referenceCount = 0

  constructor(clock: Clock) {
    this.clock = clock
  }

  set(callback: () => void, delayMs: number): Timer {
    const deadline: Deadline = { dueMs: this.clock.now() + delayMs, callback, timer: undefined }
    this.pending.add(deadline)
    if (this.referenceCount > 0) this.startTimer(deadline)
    return { cancel: () => this.remove(deadline) }
  }

  /** Keeps the timers running until `release`. */
  retain(): void {
    this.fireOverdue()
    if (this.referenceCount++ === 0) for (const deadline of this.pending) this.startTimer(deadline)
  }

  release(): void {
    if (--this.referenceCount === 0) for (const deadline of this.pending) deadline.timer?.cancel()
  }

  /** Fires the timeouts that elapsed while no timers were running or the event loop was blocked. */
  fireOverdue(): void {
    for (const deadline of this.pending) if (deadline.dueMs < this.clock.now()) this.fire(deadline)
  }

  private startTimer(deadline: Deadline): void {
    deadline.timer = this.clock.setTimer(() => this.fire(deadline), deadline.dueMs - this.clock.now())
  }

  private fire(deadline: Deadline): void {
    this.remove(deadline)
    deadline.callback()
  }

  private remove(deadline: Deadline): void {
    deadline.timer?.cancel()
    this.pending.delete(deadline)
  }
}
