import { Serdes } from 'millrace/serdes'
import { TopologyTestDriver } from 'millrace/testkit'
import { expect, test } from 'vitest'
import { topology } from './topology.ts'

test('counts by key, and counts a record without one as dropped', () => {
  using driver = new TopologyTestDriver(topology())
  const input = driver.createInputTopic('page-views', Serdes.string, Serdes.string)
  for (const page of ['/', null, '/']) input.pipeInput(page, 'view')

  expect(driver.getKeyValueStore('views').get('/')).toBe(2)
  expect(driver.metrics().droppedRecords).toBe(1)
})
