import { expect, test } from 'vitest'
import { buildChain, createDriver, createStringStore, createSupplier, passThrough } from '../processor-api/fixture.ts'

const createGlobalStoreOptions = (name, supplier) => ({
  store: createStringStore(name),
  topic: name,
  sourceName: `${name}-source`,
  processorName: `${name}-update`,
  supplier,
})

test("a global store's processor reads the other global stores, as in production", () => {
  const labelled = createSupplier(
    ({ key, value }, context) =>
      context.getStateStore('prices').put(key, `${value} ${context.getStateStore('units').get(key)}`),
    (context) => context.getStateStore('units'),
  )
  const plain = createSupplier(({ key, value }, context) => context.getStateStore('units').put(key, value))
  const { driver } = createDriver(
    buildChain(passThrough)
      .addGlobalStore(createGlobalStoreOptions('prices', labelled))
      .addGlobalStore(createGlobalStoreOptions('units', plain)),
  )
  driver.createInputTopic('units').pipeInput('tea', 'EUR')
  driver.createInputTopic('prices').pipeInput('tea', '3')
  expect(driver.getKeyValueStore('prices').get('tea')).toBe('3 EUR')
})
