import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { brokers, describeBroker, spawnProgram, topics, uniqueName, waitFor } from '../support/broker.ts'
import { findFreePort } from '../support/port.ts'

async function setUpExample(example, onTestFinished) {
  const name = uniqueName(example)
  const stateDir = mkdtempSync(join(tmpdir(), 'millrace-example-'))
  const children = []
  onTestFinished(async () => {
    await Promise.all(children.map((child) => child.kill()))
    rmSync(stateDir, { recursive: true, force: true })
  })
  const env = { KAFKA_BROKERS: brokers, TOPIC: await topics.create(name, 4), APPLICATION_ID: name, STATE_DIR: stateDir }
  const start = (extraEnv = {}) => {
    children.push(spawnProgram(`examples/${example}/main.ts`, [], { ...env, ...extraEnv }))
    return children.at(-1)
  }
  return { name, start }
}

describeBroker('the examples', () => {
  test.concurrent('either query service answers for any key, also across rebalances', async ({ onTestFinished }) => {
    const { name, start } = await setUpExample('query-service', onTestFinished)
    const keys = ['a', 'b', 'c', 'd', 'e', 'f', 'g', '/a b&c=ü']
    const counts = keys.map((_, index) => index + 1)
    await topics.produce(
      name,
      keys.flatMap((key, index) => Array(counts[index]).fill({ key, value: 'view' })),
    )
    const waitForUrl = async (child) => (await child.waitForLine(/^Listening on /)).split(' ').at(-1)
    const fetchJson = async (url) => (await fetch(url)).json()
    const queryAllKeys = (url) =>
      Promise.all(keys.map((key) => fetchJson(`${url}/views?${new URLSearchParams({ key })}`)))
    const queryAndCheck = async (url) => {
      const responses = await queryAllKeys(url)
      expect(responses.map(({ count }) => count)).toEqual(counts)
      return new Set(responses.map(({ servedBy }) => servedBy.port))
    }

    const first = start()
    const firstUrl = await waitForUrl(first)
    await waitFor('all input to be committed', async () => {
      const offsets = await topics.fetchCommittedOffsets(name, name)
      return offsets.reduce((sum, offset) => sum + (offset ?? 0), 0) === 36
    })
    const second = start()
    const secondUrl = await waitForUrl(second)
    await waitFor('both to serve keys', async () => (await queryAndCheck(firstUrl)).size === 2)
    expect((await queryAndCheck(secondUrl)).size).toBe(2)
    expect((await fetchJson(`${firstUrl}/instances`)).map(({ tasks }) => tasks.length)).toEqual([2, 2])

    await first.kill()
    expect(await queryAndCheck(secondUrl)).toEqual(new Set([Number(new URL(secondUrl).port)]))
    expect((await fetch(`${secondUrl}/live`)).status).toBe(200)
    expect(await second.kill('SIGTERM')).toBe(0)
  })

  test.concurrent('the Prometheus example serves counters, lag and store figures', async ({ onTestFinished }) => {
    const { name, start } = await setUpExample('prometheus', onTestFinished)
    await topics.produce(
      name,
      ['a', 'a', null].map((key) => ({ key, value: 'view', partition: 1 })),
    )
    const port = await findFreePort()
    const child = start({ PORT: `${port}` })
    await child.waitForLine(/"state":"RUNNING"/)

    const page = await waitFor('the drop to be reported', async () => {
      const text = await (await fetch(`http://127.0.0.1:${port}/metrics`)).text()
      return /^millrace_records_dropped_total\{task="0_1".*\} 1$/m.test(text) && text
    })
    expect(page).toMatch(/^millrace_records_processed_total\{task="0_1".*\} 3$/m)
    expect(page).toMatch(/^millrace_input_lag\{task="0_1",topic=".*",partition="1".*\} 0$/m)
    expect(page).toMatch(/^millrace_store_size\{task="0_1",store="views".*\} [1-9]/m)
    expect(page).toMatch(/^millrace_tasks\{state="running".*\} 4$/m)
    expect(await child.kill('SIGTERM')).toBe(0)
  })
})
