import { readFileSync } from 'node:fs'

export const PARTITIONS = 4
/** The loader's default, which the hand-written loop uses too. */
export const BATCH_RECORDS = 10_000

/** The parameters of one run. */
export interface Job {
  readonly brokers: string
  readonly url: string
  readonly topic: string
  readonly schema: string
  readonly groupId: string
  readonly records: number
}

/** A record's value. */
export interface Payment {
  readonly id: number
  readonly amount: number
  readonly note: string
}

/** From the first record read to the last one committed. CPU time is the process's, without the servers'. */
export interface Measurement {
  readonly wallMs: number
  readonly cpuMs: number
  readonly peakBytes: number
}

/** Parses the job from standard input. */
export function readJob(): Job {
  return JSON.parse(readFileSync(0, 'utf8'))
}

/** Starts measuring. The result prints the measurement. */
export function startMeasuring(): () => void {
  const startMs = performance.now()
  const startCpu = process.cpuUsage()
  return () => {
    const { user, system } = process.cpuUsage(startCpu)
    const wallMs = performance.now() - startMs
    const measurement: Measurement = {
      wallMs,
      cpuMs: (user + system) / 1000,
      peakBytes: process.resourceUsage().maxRSS * 1024,
    }
    console.log(JSON.stringify(measurement))
  }
}
