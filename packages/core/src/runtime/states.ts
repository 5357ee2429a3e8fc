import type { Outage } from '../task/scope.ts'
import type { TaskWatermark } from '../task/time/upstream-watermarks.ts'
import type { TaskFailure } from './tasks/failure-history.ts'

/**
 * Java's states, plus `WAITING`: the instance stays outside the group until those of an incompatible version
 * have left. An instance is `REBALANCING` while it joins, loads global stores or restores a task that has not failed.
 */
export type StreamsState =
  'CREATED' | 'REBALANCING' | 'RUNNING' | 'WAITING' | 'PENDING_SHUTDOWN' | 'NOT_RUNNING' | 'PENDING_ERROR' | 'ERROR'

/** Is called on each change of state. An error that it throws is logged. */
export type StateListener = (newState: StreamsState, oldState: StreamsState) => void

/** A task that keeps failing, while `restart_task` keeps the instance alive. */
export interface FailingTask extends TaskFailure {
  readonly id: string
}

/** A task that waits for the end of an outage, through the `pause` option of its calls. */
export interface PausedTask extends Outage {
  readonly id: string
}

/** The results for liveness and readiness probes. */
export interface Health {
  readonly state: StreamsState
  /** False once the instance has stopped or is stopping on an error, and while its work loop is stuck. */
  readonly live: boolean
  /**
   * True from when the first assignment has settled and been restored until the instance closes, and also while it is
   * `WAITING`, so that a rolling deploy can continue.
   */
  readonly ready: boolean
  /** Absent if there is none. */
  readonly failingTasks?: readonly FailingTask[]
  /** Absent if there is none. A paused task affects neither `live` nor `ready`. */
  readonly pausedTasks?: readonly PausedTask[]
  /** The upstream watermark of each running task that reads a repartition topic, by task id. Absent if there is none. */
  readonly watermarks?: Readonly<Record<string, TaskWatermark>>
}

/** The inputs of `computeHealth` other than the state. */
export interface HealthStatus {
  readonly hasBeenReady: boolean
  readonly isStuck: boolean
  readonly failingTasks: readonly FailingTask[]
  readonly pausedTasks: readonly PausedTask[]
  readonly watermarks: readonly (readonly [id: string, watermark: TaskWatermark])[]
}

/** Computes the results of the liveness and readiness probes. */
export function computeHealth(
  state: StreamsState,
  { hasBeenReady, isStuck, failingTasks, pausedTasks, watermarks }: HealthStatus,
): Health {
  const live = !isStuck && state !== 'NOT_RUNNING' && state !== 'PENDING_ERROR' && state !== 'ERROR'
  const ready = live && (state === 'WAITING' || (hasBeenReady && (state === 'RUNNING' || state === 'REBALANCING')))
  return {
    state,
    live,
    ready,
    ...(failingTasks.length > 0 && { failingTasks }),
    ...(pausedTasks.length > 0 && { pausedTasks }),
    ...(watermarks.length > 0 && { watermarks: Object.fromEntries(watermarks) }),
  }
}
