import type { SAVEPOINT_FEATURE_NAMES } from './batch/savepoint.ts'
import { OPERATOR_NAMES, STUCK } from './graph/graph.ts'
import { computeDeterminism, DeterminismLevel } from './oracle/determinism.ts'
import type { Scenario } from './scenario.ts'

/** The faults and effects that can occur during a run. */
export const RUN_EVENTS = [
  'crash',
  'outage',
  'write by an evicted instance',
  'failed request',
  'failed processor',
  'lost disk',
  'clean stop',
  'pause',
  'compaction',
  'dead letter',
  'dropped record',
] as const

/** One of `RUN_EVENTS`, a kind of growth of an input, or a feature of a savepoint. */
export type RunEvent = (typeof RUN_EVENTS)[number] | `grown ${string}` | (typeof SAVEPOINT_FEATURE_NAMES)[number]

type Predicate = (scenario: Scenario) => boolean

function hasOption(option: string): Predicate {
  return ({ steps }) => steps.some(({ options }) => options?.[option] === true)
}

function hasDeterminismLevel(level: number): Predicate {
  return ({ steps, inputs }) =>
    [...computeDeterminism(steps, inputs.during)].some(
      ([step, { level: stepLevel }]) => !step.topics && stepLevel === level,
    )
}

const TRAFFIC = [
  'hot key',
  'equal timestamps',
  'out-of-order timestamps',
  'late timestamps',
  'backfill',
  'null keys',
  'tombstones',
  'unreadable records',
] as const

const PREDICATES: Readonly<Record<string, Predicate>> = {
  ...Object.fromEntries(
    [...OPERATOR_NAMES, STUCK].map((name): [string, Predicate] => [
      name,
      ({ steps }) => steps.some(({ operator }) => operator === name),
    ]),
  ),
  'fan-in': ({ steps }) => steps.some(({ parents }) => parents.length > 1),
  'fan-out': ({ steps }) => steps.some((step) => steps.filter(({ parents }) => parents.includes(step)).length > 1),
  'several sources': ({ steps }) => steps.filter(({ topics }) => topics).length > 1,
  'async processor': hasOption('async'),
  'concurrent processor': hasOption('concurrent'),
  'throwing callback': hasOption('throws'),
  'store in memory': hasOption('inMemory'),
  'store without caching': hasOption('uncached'),
  'headers merger': hasOption('mergesHeaders'),
  closeWhenIdleMs: hasOption('closeWhenIdle'),
  ...Object.fromEntries(TRAFFIC.map((name): [string, Predicate] => [name, ({ traffic }) => traffic[name]])),
  'exactly once': ({ settings }) => settings.guarantee === 'exactly_once_v2',
  'at least once': ({ settings }) => settings.guarantee === 'at_least_once',
  'static members': ({ settings }) => settings.staticMembers,
  'assignment by task': ({ settings }) => settings.assignsTasks,
  standbys: ({ settings }) => Number(settings.standbys) > 0,
  'warm-up without standbys': ({ settings }) => settings.standbys === 0,
  'standbys turned on and off': ({ settings }) => settings.standbys === 'toggled',
  'final restore': ({ settings }) => settings.finalRestore,
  'order fixed by task': hasDeterminismLevel(DeterminismLevel.ORDER_OF_TASK),
  'order fixed by key': hasDeterminismLevel(DeterminismLevel.ORDER_OF_KEY),
  'only records fixed': hasDeterminismLevel(DeterminismLevel.RECORDS),
  'only final rows fixed': hasDeterminismLevel(DeterminismLevel.FINAL_ROWS),
  'nothing fixed': hasDeterminismLevel(DeterminismLevel.NOTHING),
}

/** A run of this many seeds must have every feature. */
export const SEEDS_FOR_ALL_FEATURES = 200

/** Returns the features that are known from `scenario` before it runs. */
export function listFeatures(scenario: Scenario): string[] {
  return Object.keys(PREDICATES).filter((name) => PREDICATES[name]!(scenario))
}

/** The features that a long run with the test driver as its oracle must cover. */
export const FEATURE_NAMES: readonly string[] = [...Object.keys(PREDICATES), ...RUN_EVENTS]

/** For each of `featureNames`, how many of the seeds had it. */
export function countFeatures(
  featureNames: readonly string[],
  seeds: readonly (readonly string[])[],
): Map<string, number> {
  return new Map(featureNames.map((name) => [name, seeds.filter((features) => features.includes(name)).length]))
}

/** Returns the features that no seed covered, if there are at least `SEEDS_FOR_ALL_FEATURES` seeds. */
export function findMissingFeatures(featureNames: readonly string[], seeds: readonly (readonly string[])[]): string[] {
  if (seeds.length < SEEDS_FOR_ALL_FEATURES) return []
  return [...countFeatures(featureNames, seeds)].filter(([, count]) => count === 0).map(([name]) => name)
}
