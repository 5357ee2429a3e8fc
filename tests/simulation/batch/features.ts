import { OPERATOR_NAMES } from './graph-generator.ts'
import { isBuffering, type Step } from './plan.ts'
import type { Scenario } from './scenario.ts'

function isRepartition(step: Step): boolean {
  return (
    ['repartition', 'window results', 'table aggregate'].includes(step.operator) ||
    (step.operator === 'deduplicate' && !step.perKey) ||
    ('grouping' in step && step.grouping === 'groupBy')
  )
}

/** Returns the largest number of steps that satisfy `predicate` on a path that ends at `step`. */
function countOnPath(step: Step, predicate: (step: Step) => boolean): number {
  return Number(predicate(step)) + Math.max(0, ...step.parents.map((parent) => countOnPath(parent, predicate)))
}

function hasStep(predicate: (step: Step) => boolean): (scenario: Scenario) => boolean {
  return ({ steps }) => steps.some(predicate)
}

const PREDICATES: Readonly<Record<string, (scenario: Scenario) => boolean>> = {
  ...Object.fromEntries(OPERATOR_NAMES.map((name) => [name, ({ chain }: Scenario) => chain.includes(name)])),
  emitOnClose: hasStep((step) => step.operator === 'windows' && step.emit === 'emitOnClose'),
  'suppress until the window closes': hasStep((step) => step.operator === 'windows' && step.emit === 'windowCloses'),
  cogroup: hasStep((step) => 'grouping' in step && step.grouping === 'cogroup'),
  're-keyed table': hasStep(({ operator }) => operator === 'toTable'),
  'slow task': hasStep(({ operator }) => operator === 'slow call'),
  'failing task': (scenario) =>
    !scenario.settings.cleanFaultsOnly && scenario.steps.some(({ operator }) => operator === 'failing call'),
  'three repartitions in a chain': hasStep((step) => countOnPath(step, isRepartition) >= 3),
  'two buffers in a chain': hasStep((step) => countOnPath(step, isBuffering) >= 2),
  'different partition counts': ({ steps }) => new Set(steps.map(({ partitions }) => partitions)).size > 1,
  'out-of-order timestamps': ({ scale }) => scale.disorderMs > 0,
  'backlog at the first start': ({ bursts }) => bursts[0]!.records.length >= 25,
  'downtime of days': ({ bursts }) => bursts.some(({ downtimeMs }) => downtimeMs > 0),
  'exactly once': ({ settings }) => settings.guarantee === 'exactly_once_v2',
  'at least once': ({ settings }) => settings.guarantee === 'at_least_once',
  standbys: ({ settings }) => settings.standbys !== false,
}

/** The features that a long run must cover. */
export const FEATURE_NAMES: readonly string[] = [
  ...Object.keys(PREDICATES),
  ...['crash', 'outage', 'failed request', 'lost disk', 'clean stop', 'pause', 'compaction'],
]

/** Returns the features that are known from `scenario` before it runs. */
export function listFeatures(scenario: Scenario): string[] {
  return Object.keys(PREDICATES).filter((name) => PREDICATES[name]!(scenario))
}
