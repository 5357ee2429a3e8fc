import { mkdtempDisposableSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { buildAssignor } from './librdkafka-assignor.ts'
import { runRebalances } from './rebalances.ts'

const { values } = parseArgs({
  options: { rebalances: { type: 'string', default: '2000' }, seed: { type: 'string', default: '1' } },
})
using directory = mkdtempDisposableSync(join(tmpdir(), 'millrace-assignor-'))
const { rebalanceCount, contestedCount, crashes } = await runRebalances(
  buildAssignor(directory.path),
  directory.path,
  Number(values.seed),
  Number(values.rebalances),
)
console.log(
  `Rebalances: ${rebalanceCount}. With several subscribers of a slot: ${contestedCount}. Crashes: ${crashes.length}.`,
)
if (crashes.length > 0) console.error(crashes[0])
process.exitCode = crashes.length + contestedCount > 0 ? 1 : 0
