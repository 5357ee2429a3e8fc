import { readFileSync } from 'node:fs'

/** The cost of one operation. CPU time includes that of child processes that have exited. */
export interface Cost {
  readonly wallMs: number
  readonly cpuMs: number
}

/** The cost of an interface, and that of a baseline which does the same job with less. */
export interface Comparison {
  readonly name: string
  readonly baselineName: string
  readonly subject: Cost
  readonly baseline: Cost
}

/** Yields comparisons on an input of `size` records. `directory` is empty, and is deleted afterwards. */
export type ComparisonGroup = (size: number, directory: string) => AsyncIterable<Comparison>

const MS_PER_TICK = 10
const MIN_SAMPLE_CPU_MS = 100

function readCpuMs(): number {
  const { user, system } = process.cpuUsage()
  const fields = readFileSync('/proc/self/stat', 'utf8').split(') ')[1]!.split(' ')
  return (user + system) / 1000 + (Number(fields[13]) + Number(fields[14])) * MS_PER_TICK
}

/** Measures one call of `operation`. */
export async function measureOnce(operation: () => unknown): Promise<Cost> {
  const startCpuMs = readCpuMs()
  const startMs = performance.now()
  await operation()
  return { wallMs: performance.now() - startMs, cpuMs: readCpuMs() - startCpuMs }
}

/** Measures the mean cost of a call. It doubles the number of calls until they take long enough, which also warms up. */
export async function measureRepeatedly(operation: (index: number) => unknown): Promise<Cost> {
  await operation(0)
  for (let callCount = 1; ; callCount *= 2) {
    const { wallMs, cpuMs } = await measureOnce(async () => {
      for (let index = 0; index < callCount; index++) {
        const result = operation(index)
        if (result instanceof Promise) await result
      }
    })
    if (cpuMs >= MIN_SAMPLE_CPU_MS) return { wallMs: wallMs / callCount, cpuMs: cpuMs / callCount }
  }
}

/** Compares two operations that can be repeated. */
export async function compareOperations(
  name: string,
  subject: (index: number) => unknown,
  baselineName: string,
  baseline: (index: number) => unknown,
): Promise<Comparison> {
  return { name, baselineName, subject: await measureRepeatedly(subject), baseline: await measureRepeatedly(baseline) }
}
