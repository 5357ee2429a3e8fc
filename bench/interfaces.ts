// Times each interface other than stream processing on a small and a large input, as a ratio to a baseline.
// Run after a build: node bench/interfaces.ts [--large N] [GROUP...]. See docs/performance.md.
import { mkdtempDisposableSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { compareCommands } from './interfaces/commands.ts'
import type { Comparison, ComparisonGroup } from './interfaces/comparison.ts'
import { compareDriver } from './interfaces/driver.ts'
import { compareLoaders } from './interfaces/loaders.ts'
import { compareProtobuf } from './interfaces/protobuf.ts'
import { compareQueries } from './interfaces/queries.ts'

const SMALL_SIZE = 100
const GROUPS: Readonly<Record<string, ComparisonGroup>> = {
  protobuf: compareProtobuf,
  driver: compareDriver,
  queries: compareQueries,
  loaders: compareLoaders,
  commands: compareCommands,
}

function formatRow(size: number, { name, baselineName, subject, baseline }: Comparison): object {
  const round = (value: number): number => Number(value.toPrecision(3))
  return {
    interface: name,
    size,
    ms: round(subject.wallMs),
    baseline: baselineName,
    'time ratio': round(subject.wallMs / baseline.wallMs),
    'CPU ratio': round(subject.cpuMs / baseline.cpuMs),
  }
}

const { values, positionals } = parseArgs({
  options: { large: { type: 'string', default: '100000' } },
  allowPositionals: true,
})
const largeSize = Number(values.large)
if (
  !Number.isInteger(largeSize) ||
  largeSize < SMALL_SIZE ||
  positionals.some((name) => !Object.hasOwn(GROUPS, name))
) {
  console.error(`Usage: interfaces.ts [--large N] [${Object.keys(GROUPS).join('|')}]..., with N >= ${SMALL_SIZE}`)
  process.exit(2)
}
for (const name of positionals.length > 0 ? positionals : Object.keys(GROUPS)) {
  const rows: object[] = []
  for (const size of [SMALL_SIZE, largeSize]) {
    using directory = mkdtempDisposableSync(join(tmpdir(), 'millrace-bench-'))
    for await (const comparison of GROUPS[name]!(size, directory.path)) rows.push(formatRow(size, comparison))
  }
  console.table(rows)
}
