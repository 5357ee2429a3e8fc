import { Serdes } from 'millrace/serdes'
import { TopologyTestDriver } from 'millrace/testkit'
import { expect, test } from 'vitest'
import { topology, views } from './topology.ts'

test('counts the views of each page, across partitions and a lost disk', () => {
  using driver = new TopologyTestDriver(topology(), { partitions: 4 })
  const input = driver.createInputTopic('page-views', Serdes.string, Serdes.string)
  for (const page of ['/', '/cart', null, '/']) input.pipeInput(page, 'view')
  driver.restart({ disk: 'lost' })
  input.pipeInput('/cart', null)

  expect([...driver.store(views).all()]).toEqual([
    { key: '/', value: 2 },
    { key: '/cart', value: 2 },
  ])
})
