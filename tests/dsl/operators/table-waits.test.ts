import { StreamsBuilder } from 'millrace/dsl'
import { expect, test } from 'vitest'
import { planTopology } from '../../../packages/core/src/internal.ts'
import { createResolver } from '../../../packages/core/test/topology-fixtures.ts'
import { joinValues, TEXT } from '../fixture.ts'

test('a stream that joins a table does not wait for a foreign-key join that reads the same table', () => {
  const builder = new StreamsBuilder()
  const table = builder.table('rows', 'rows', TEXT, TEXT)
  builder.stream('events', TEXT, TEXT).join(table, joinValues)
  table.join(table, (value) => value, joinValues, { name: 'parents', valueSerde: TEXT, rightSerde: TEXT })
  const plan = planTopology(builder.build(), {
    applicationId: 'app',
    serdes: createResolver({ key: TEXT, value: TEXT }),
  })
  const [{ sources, tableWaits }] = plan.subtopologies
  const getTopic = (name) => sources.find((source) => source.name === name).topics[0]
  const waits = tableWaits.filter(({ source }) => getTopic(source) === 'events')
  expect(waits.map((wait) => getTopic(wait.table))).toEqual(['rows'])
})
