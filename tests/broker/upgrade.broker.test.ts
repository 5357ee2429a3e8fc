import { Serdes } from 'millrace/serdes'
import { expect } from 'vitest'
import { buildSum } from '../runtime/restore/upgrade-topologies.ts'
import { describeBroker, topics } from '../support/broker.ts'
import { appTest } from './application.ts'

describeBroker('an incompatible upgrade', () => {
  appTest('stops on a new disk, and the previous release resumes its sum', async ({ app }) => {
    const { input, output } = app
    const runUntilOutput = async (value, recordCount) => {
      const { streams } = await app.start({}, buildSum({ input, output }))
      await topics.produce(input, [{ key: 'ann', value }])
      const records = await topics.readUntil(output, recordCount)
      await streams.close()
      return records.map(({ value }) => String(value))
    }
    await app.createTopics(1)
    await runUntilOutput('12', 1)
    for (const change of [{ store: 'totals' }, { serde: Serdes.double }]) {
      const instance = await app.start({ stateDir: `${app.stateDir}/empty` }, buildSum({ input, output, ...change }))
      expect(await instance.failure).toMatchObject({ code: 'INCOMPATIBLE_UPGRADE', store: 'sums' })
    }
    expect(await runUntilOutput('1', 2)).toEqual(['12', '13'])
  })
})
