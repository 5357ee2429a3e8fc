import type { NodeActivity } from '#console'
import type { NodeMetrics, TaskMetrics } from '#core'

/** The number of samples in each series. */
export const HISTORY_LENGTH = 150

/** An instance's tasks at one time. `instanceKey` identifies the instance across samples. */
export interface InstanceSample {
  readonly instanceKey: string
  readonly timeMs: number
  readonly tasks: readonly TaskMetrics[]
}

const COUNTER_NAMES = ['processed', 'dropped', 'failed', 'timeMs'] as const
type Counters = Record<(typeof COUNTER_NAMES)[number], number>
const createCounters = (): Counters => ({ processed: 0, dropped: 0, failed: 0, timeMs: 0 })

/** Sums `getValue` over `items`. */
export function sumBy<T>(items: Iterable<T>, getValue: (item: T) => number): number {
  let sum = 0
  for (const item of items) sum += getValue(item)
  return sum
}

function getCounters({ processed, dropped, failed, processingTimeMs }: NodeMetrics): Counters {
  return { processed, failed, dropped: sumBy(Object.values(dropped), Number), timeMs: processingTimeMs }
}

const roundValue = (value: number): number => Number(value.toPrecision(4))

/** Turns the instances' cumulative counters into rates per node, and retains the last `HISTORY_LENGTH` samples. */
export class NodeHistory {
  /** The rates by node name. Undefined for a sample in which no instance had a previous one. */
  private readonly rateSamples: (Map<string, Counters> | undefined)[] = []
  private previousSamples = new Map<string, InstanceSample>()
  private taskRates = new Map<string, Map<string, number>>()

  recordSample(samples: readonly InstanceSample[]): void {
    let rates: Map<string, Counters> | undefined
    this.taskRates = new Map()
    for (const { instanceKey, timeMs, tasks } of samples) {
      const previous = this.previousSamples.get(instanceKey)
      if (!previous || timeMs <= previous.timeMs) continue
      rates ??= new Map()
      const elapsedSeconds = (timeMs - previous.timeMs) / 1000
      const previousNodes = new Map(
        previous.tasks.flatMap(({ id, nodes }) => nodes.map((node) => [`${id} ${node.name}`, node] as const)),
      )
      for (const { id, nodes } of tasks) {
        for (const node of nodes) {
          const previousNode = previousNodes.get(`${id} ${node.name}`)
          // Counters start at 0 when a task is assigned.
          const isReset = !previousNode || previousNode.processed > node.processed
          const [start, end] = [isReset ? createCounters() : getCounters(previousNode), getCounters(node)]
          const nodeRates = rates.getOrInsertComputed(node.name, createCounters)
          for (const name of COUNTER_NAMES) nodeRates[name] += Math.max(0, end[name] - start[name]) / elapsedSeconds
          this.taskRates.getOrInsert(id, new Map()).set(node.name, (end.processed - start.processed) / elapsedSeconds)
        }
      }
    }
    this.previousSamples = new Map(samples.map((sample) => [sample.instanceKey, sample]))
    if (this.rateSamples.push(rates) > HISTORY_LENGTH) this.rateSamples.shift()
  }

  /** Returns the latest rate of the nodes `nodeNames` in one task, or null if it is unknown. */
  getTaskRate(taskId: string, nodeNames: readonly string[]): number | null {
    const rates = this.taskRates.get(taskId)
    return rates ? sumBy(nodeNames, (name) => rates.get(name) ?? 0) : null
  }

  /** Returns the series of a counter's rate, summed over `nodeNames`. */
  getSeries(counterName: keyof Counters, nodeNames: readonly string[]): (number | null)[] {
    return this.rateSamples.map((rates) =>
      rates ? roundValue(sumBy(nodeNames, (name) => rates.get(name)?.[counterName] ?? 0)) : null,
    )
  }

  /** Returns the figures of each node in the latest sample. */
  listNodes(): NodeActivity[] {
    const allNodes = [...this.previousSamples.values()].flatMap(({ tasks }) => tasks.flatMap(({ nodes }) => nodes))
    const nodesByName = Map.groupBy(allNodes, ({ name }) => name)
    const totalTimes = this.getSeries('timeMs', [...nodesByName.keys()])
    return Array.from(nodesByName, ([name, nodes]) => {
      const [rate, times] = [this.getSeries('processed', [name]), this.getSeries('timeMs', [name])]
      const drops = Map.groupBy(
        nodes.flatMap(({ dropped }) => Object.entries(dropped)),
        ([reason]) => reason,
      )
      const rateSum = sumSmoothingWindow(rate, rate.length - 1)
      return {
        name,
        rate,
        dropRate: this.getSeries('dropped', [name]),
        errorRate: this.getSeries('failed', [name]),
        timeShare: times.map((time, index) =>
          time === null
            ? null
            : roundValue(sumSmoothingWindow(times, index) / (sumSmoothingWindow(totalTimes, index) || 1)),
        ),
        timePerRecordMs: rateSum > 0 ? sumSmoothingWindow(times, times.length - 1) / rateSum : null,
        processedCount: sumBy(nodes, ({ processed }) => processed),
        errorCount: sumBy(nodes, ({ failed }) => failed),
        dropCounts: Array.from(drops, ([reason, entries]) => [reason, sumBy(entries, ([, count]) => count)] as const),
      }
    })
  }
}

// Times are estimates, so shares are computed over several samples.
const SMOOTHING_SAMPLE_COUNT = 15

function sumSmoothingWindow(series: readonly (number | null)[], lastIndex: number): number {
  return sumBy(series.slice(Math.max(0, lastIndex + 1 - SMOOTHING_SAMPLE_COUNT), lastIndex + 1), Number)
}
