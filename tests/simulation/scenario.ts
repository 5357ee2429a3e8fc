import type { ProcessingGuarantee } from 'millrace'
import { generateGraph } from './graph/graph.ts'
import { describeStep, type Step } from './graph/step.ts'
import { generateInputs, generateTraffic, type Inputs, type Traffic } from './inputs.ts'
import { getStandbySetting, type StandbySetting } from './placement.ts'
import type { Random } from './random.ts'

/** The settings of a run's instances and cluster. */
export interface Settings {
  readonly guarantee: ProcessingGuarantee
  readonly instances: number
  readonly partitions: number
  /** Only faults that must cause no duplicates under either guarantee: joins, leaves, pauses and failed look-ups. */
  readonly cleanFaultsOnly: boolean
  /** Whether instances can be disconnected from the brokers. */
  readonly outages: boolean
  readonly staticMembers: boolean
  /** Whether each task is assigned by itself, and not with those of the same partition number. */
  readonly assignsTasks: boolean
  readonly standbys: StandbySetting
  /** Whether all state is restored from the compacted changelogs at the end. */
  readonly finalRestore: boolean
  readonly commitIntervalMs: number
  readonly checkpointIntervalMs: number
  readonly cacheMaxBytes: number
  readonly stateCleanupDelayMs: number
  readonly deleteRetentionMs: number
}

/** Everything about a run that is fixed before it starts. */
export interface Scenario {
  readonly settings: Settings
  readonly steps: readonly Step[]
  readonly traffic: Traffic
  readonly inputs: Inputs
}

/** Generates the settings of a run. */
export function generateSettings(random: Random, standbys: StandbySetting, guarantee: ProcessingGuarantee): Settings {
  return {
    guarantee,
    standbys,
    instances: random.pick([1, 2, 2, 3, 4]),
    partitions: random.pick([1, 1, 2, 2, 3]),
    cleanFaultsOnly: random.chance(0.15),
    outages: random.chance(guarantee === 'at_least_once' ? 0.3 : 0.6),
    staticMembers: random.chance(0.3) && standbys === false,
    assignsTasks: random.chance(0.3),
    finalRestore: random.chance(0.3),
    commitIntervalMs: random.pick([100, 300, 800]),
    checkpointIntervalMs: random.pick([1, 1, 1500, 60_000]),
    cacheMaxBytes: random.pick([2048, 1 << 24]),
    stateCleanupDelayMs: random.pick([2000, 600_000, 600_000]),
    deleteRetentionMs: random.pick([8000, 86_400_000]),
  }
}

/** Generates a graph, its input and its settings. Consecutive seeds cycle through all operators. */
export function generateScenario(random: Random, seed: number): Scenario {
  const guarantee = random.chance(0.55) ? 'exactly_once_v2' : 'at_least_once'
  const settings = generateSettings(random, getStandbySetting(seed), guarantee)
  const steps = generateGraph(random, settings.partitions, seed)
  const traffic = generateTraffic(random)
  return { settings, steps, traffic, inputs: generateInputs(random, steps, settings.partitions, traffic) }
}

/** Lists the properties of `values` that are not false. */
export function formatOptions(values: object): string {
  const enabledOptions = Object.entries(values).filter(([, value]) => value !== false)
  return enabledOptions.map(([name, value]) => (value === true ? name : `${name} ${value}`)).join(', ')
}

/** The scenario in a few lines. */
export function describeScenario({ settings, traffic, steps }: Scenario): string[] {
  return [formatOptions(settings), formatOptions(traffic), ...steps.map(describeStep)]
}
