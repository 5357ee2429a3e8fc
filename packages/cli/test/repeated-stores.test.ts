import { expect, test } from 'vitest'
import { Topology } from '#core'
import { planTopology } from '#core/internal'
import { SerdeRegistry, Serdes } from '#serdes'
import { Stores } from '#stores'
import { findRepeatedStores } from '../src/records/repeated-stores.ts'

function createPlan() {
  const { string } = Serdes
  const topology = new Topology().addSource('in', 'payments').addSource('second', 'checked').addSource('other', 'rates')
  const parents = { debit: 'in', check: 'debit', audit: 'in', total: 'second', rate: 'other' }
  for (const [name, parent] of Object.entries(parents)) {
    const stores = [Stores.keyValueStoreBuilder(Stores.inMemoryKeyValueStore(`${name}s`), string, string)]
    topology.addProcessor({ name, supplier: () => ({ process() {} }), parents: [parent], stores })
  }
  topology.addSink('sink', 'checked', 'check')
  return planTopology(topology, { applicationId: 'app', serdes: new SerdeRegistry({ key: string, value: string }) })
}

test.each([
  ['was skipped', { node: 'check' }, ['audits', 'checks', 'debits', 'totals']],
  ['could not be deserialized', { node: 'in' }, []],
  ['was rolled back from its source', { node: 'check', rollbackNode: 'in' }, []],
  ['was rolled back from the failed call', { node: 'check', rollbackNode: 'check' }, ['audits', 'debits']],
  ['was rolled back from an earlier call', { node: 'check', rollbackNode: 'debit' }, ['audits', 'debits']],
])('the replay of a record that %s', (_, failure, expected) => {
  expect(findRepeatedStores(createPlan(), { origin: { topic: 'payments' }, ...failure })).toEqual(expected)
})
