// Runs the code of the recipe "Time out an order" in docs/recipes.md.
import { readFileSync } from 'node:fs'
import { stripTypeScriptTypes } from 'node:module'
import * as millrace from 'millrace'
import { Serdes } from 'millrace/serdes'
import { Stores } from 'millrace/stores'
import { TopologyTestDriver } from 'millrace/testkit'
import { expect, test } from 'vitest'

const MINUTE_MS = 60_000

function loadRecipe() {
  const markdown = readFileSync(new URL('../../docs/recipes.md', import.meta.url), 'utf8')
  const [, source] = /## Time out an order\n.*?```ts\n(.*?)```/s.exec(markdown)
  const body = stripTypeScriptTypes(source).replaceAll(/^import .*|^export /gm, '')
  const imports = { ...millrace, Serdes, Stores }
  return new Function(...Object.keys(imports), `${body}\nreturn { config, topology }`)(...Object.values(imports))
}

test.each([
  ['its own config', {}, 'paid'],
  ['the default of inputIdleMs', { inputIdleMs: undefined }, 'paid'],
  ['an inputIdleMs below the pause', { inputIdleMs: MINUTE_MS }, 'expired'],
])('the payments producer pauses for 90 s while it catches up, with %s', (_, overrides, expectedOutcome) => {
  const { config, topology } = loadRecipe()
  using driver = new TopologyTestDriver(topology, { ...config, ...overrides })
  const orders = driver.createInputTopic('orders', Serdes.string, Serdes.string)
  const payments = driver.createInputTopic('payments', Serdes.string, Serdes.string)
  const outcomes = driver.createOutputTopic('outcomes', Serdes.string, Serdes.string)
  orders.pipeInput('o1', 'order', 0)
  payments.pipeInput('o1', 'payment', MINUTE_MS)
  orders.pipeInput('o2', 'order', 2 * MINUTE_MS)
  orders.pipeInput('o3', 'order', 3 * MINUTE_MS)
  orders.pipeInput('o4', 'order', 60 * MINUTE_MS)
  driver.advanceWallClockTime(90_000)
  payments.pipeInput('o2', 'payment', 4 * MINUTE_MS)
  payments.pipeInput('o4', 'payment', 61 * MINUTE_MS)
  expect(
    outcomes
      .readRecordsToList()
      .map(({ key, value }) => `${key}=${value}`)
      .sort(),
  ).toEqual(['o1=paid', `o2=${expectedOutcome}`, 'o3=expired', 'o4=paid'])
})
