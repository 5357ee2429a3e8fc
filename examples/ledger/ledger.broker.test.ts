import { once } from 'node:events'
import { mkdtempSync, rmSync } from 'node:fs'
import { createServer } from 'node:http'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { json } from 'node:stream/consumers'
import { Producer } from 'millrace'
import { Serdes } from 'millrace/serdes'
import { expect, onTestFinished, test } from 'vitest'
import { postgresUrl, queryPostgres } from '../../tests/loader/support/databases.ts'
import { brokers, spawnProgram, topics, uniqueName, waitFor } from '../../tests/support/broker.ts'
import { paymentSerde } from './model.ts'

const TOPICS = ['public.accounts', 'payments', 'decisions', 'balances', 'top-merchants', 'dead-letters']

// Account a0 is frozen, a1 has a low limit, and a7 does not exist.
const ACCOUNTS = Array.from({ length: 7 }, (_, id) => ({
  id,
  number: `a${id}`,
  is_frozen: id === 0,
  limit_cents: id === 1 ? 5000n : 10n ** 18n,
}))

// Payment 2 exceeds 2^53, every 9th is a refund, and every 97th has a category without a fee rate.
const PAYMENTS = Array.from({ length: 600 }, (_, index) => ({
  id: `p${index}`,
  payer: `a${index % 8}`,
  merchant: `m${(index * 7) % 15}`,
  category: index % 97 === 4 ? 'tickets' : ['goods', 'services', 'goods'][index % 3],
  cents: index === 2 ? 2n ** 53n + 1n : BigInt((((index * 7919) % 10_000) + 1) * (index % 9 === 8 ? -3 : 1)),
}))

const getRiskScore = ({ id }) => (Number(id.slice(1)) * 37) % 100

/** Computes the three tables from the input, without the example's code. */
function computeExpectedTables(payments) {
  const [balances, sales, decisions, failedIds] = [{}, {}, [], []]
  const addCents = (totals, account, cents) => Object.assign(totals, { [account]: (totals[account] ?? 0n) + cents })
  for (const payment of payments) {
    const { id, payer, merchant, category, cents } = payment
    const isDeclined = payer === 'a0' || payer === 'a7' || (payer === 'a1' && cents > 5000n)
    const status = isDeclined ? 'declined' : getRiskScore(payment) >= 80 ? 'held' : 'approved'
    if (status === 'approved' && category === 'tickets') {
      failedIds.push(id)
      continue
    }
    decisions.push([id, payer, status])
    if (status !== 'approved') continue
    const fee = cents / (category === 'goods' ? 40n : 20n)
    addCents(balances, payer, -cents)
    addCents(balances, merchant, cents - fee)
    addCents(balances, 'fees', fee)
    addCents(sales, merchant, cents)
  }
  const ranking = Object.entries(sales).sort(([, a], [, b]) => Number(b - a))
  const toRows = (rows) => rows.map((row) => row.map(String)).sort()
  const topMerchants = toRows(ranking.slice(0, 10).map((row, index) => [index + 1, ...row]))
  return {
    failedIds,
    tables: { balances: toRows(Object.entries(balances)), decisions: toRows(decisions), topMerchants },
  }
}

async function startRiskService() {
  const service = { isDown: false, batchSizes: [], onBatch() {} }
  const server = createServer(async (request, response) => {
    // The request of a killed instance can be incomplete.
    const payments = await json(request).catch(() => [])
    if (service.isDown) return response.writeHead(503).end()
    service.batchSizes.push(payments.length)
    service.onBatch()
    response.end(JSON.stringify(payments.map(getRiskScore)))
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  onTestFinished(() => server[Symbol.asyncDispose]())
  return Object.assign(service, { url: `http://127.0.0.1:${server.address().port}` })
}

const fetchJson = async (url) => (await fetch(url)).json()

async function fetchPaymentIds(url, parameters) {
  const { payments, cursor } = await fetchJson(`${url}/payments?${new URLSearchParams(parameters)}`)
  return [...payments.map(({ id }) => id), ...(cursor ? await fetchPaymentIds(url, { ...parameters, cursor }) : [])]
}

test.skipIf(!brokers || !postgresUrl)(
  'two instances keep every balance exact through an outage and a SIGKILL',
  { timeout: 400_000 },
  async () => {
    const name = uniqueName('ledger')
    const schema = name.replace('-', '_')
    const stateDir = mkdtempSync(join(tmpdir(), 'millrace-ledger-'))
    const databaseUrl = new URL(postgresUrl)
    databaseUrl.searchParams.set('options', `-c search_path=${schema}`)
    await queryPostgres(postgresUrl, `CREATE SCHEMA ${schema}`)
    await Promise.all(TOPICS.map((topic) => topics.create(`${name}.${topic}`, 2)))
    const risk = await startRiskService()
    const env = { LEDGER_NAME: name, KAFKA_BROKERS: brokers, POSTGRES_URL: databaseUrl.href, RISK_URL: risk.url }
    const instances = ['first', 'second'].map((directory) =>
      spawnProgram('examples/ledger/main.ts', [], { ...env, PEER_TOKEN: name, STATE_DIR: join(stateDir, directory) }),
    )
    onTestFinished(async ({ task }) => {
      await Promise.all(instances.map((instance) => instance.kill()))
      if (task.result.state === 'fail')
        for (const { lines, stderr } of instances) console.log(lines.join('\n'), stderr())
      rmSync(stateDir, { recursive: true, force: true })
      await queryPostgres(postgresUrl, `DROP SCHEMA ${schema} CASCADE`)
    })

    await using producer = await Producer.connect({ bootstrapServers: brokers })
    const accountsTopic = await producer.openTopic(`${name}.public.accounts`, Serdes.json(), Serdes.json())
    const paymentsTopic = await producer.openTopic(`${name}.payments`, Serdes.string, paymentSerde)
    for (const after of ACCOUNTS) await accountsTopic.send({ id: after.id }, { op: 'r', before: null, after })
    await producer.flush()
    const sendTwice = async (payments) => {
      // These keys are in different partitions.
      for (const key of ['a', 'd']) for (const payment of payments) await paymentsTopic.send(key, payment)
      await producer.flush()
    }
    const selectRows = async (sql) => (await queryPostgres(databaseUrl.href, sql)).map((row) => row.map(String)).sort()
    const readTables = async () => ({
      balances: await selectRows('SELECT account, cents FROM balances'),
      decisions: await selectRows('SELECT id, payer, status FROM decisions'),
      topMerchants: await selectRows('SELECT rank, merchant, cents FROM top_merchants'),
    })
    const waitForTables = ({ tables }) => expect.poll(readTables, { timeout: 120_000, interval: 250 }).toEqual(tables)
    const checkQueries = async (url, { tables }) => {
      for (const [account, cents] of tables.balances)
        expect((await fetchJson(`${url}/balance?account=${account}`)).cents, account).toBe(cents)
      for (const status of ['approved', 'held', 'declined']) {
        const expectedRows = tables.decisions.filter((row) => row[1] === 'a1' && row[2] === status)
        expect(await fetchPaymentIds(url, { account: 'a1', status })).toEqual(expectedRows.map(([id]) => id))
      }
    }

    const urls = await Promise.all(
      instances.map(async (instance) => (await instance.waitForLine(/^Listening on /)).split(' ').at(-1)),
    )
    const fetchHealths = () => Promise.all(urls.map((url) => fetchJson(`${url}/health`)))
    risk.isDown = true
    await sendTwice(PAYMENTS.slice(0, 300))
    await waitFor('a paused task', async () => (await fetchHealths()).some(({ pausedTasks }) => pausedTasks))
    risk.isDown = false
    const expectedAtHalf = computeExpectedTables(PAYMENTS.slice(0, 300))
    await waitForTables(expectedAtHalf)
    await waitFor('both instances to own balances', async () => {
      const requests = expectedAtHalf.tables.balances.map(([account]) =>
        fetchJson(`${urls[0]}/balance?account=${account}`),
      )
      return new Set((await Promise.all(requests)).flatMap(({ servedBy }) => servedBy?.port ?? [])).size === 2
    })
    for (const url of urls) await checkQueries(url, expectedAtHalf)

    // The kill comes while a batch is in flight. The first 300 payments are sent again too.
    risk.onBatch = () => instances[0].kill()
    await sendTwice(PAYMENTS)
    expect(await instances[0].exited).toBe('SIGKILL')
    const expected = computeExpectedTables(PAYMENTS)
    await waitForTables(expected)
    await checkQueries(urls[1], expected)
    const deadLetters = await topics.readUntil(`${name}.dead-letters`, expected.failedIds.length)
    expect(deadLetters.map(({ value }) => JSON.parse(value).id).sort()).toEqual(expected.failedIds.sort())
    expect(Math.max(...risk.batchSizes)).toSatisfy((size) => size > 1 && size <= 100)
    expect(await instances[1].kill('SIGTERM')).toBe(0)
    expect(await readTables()).toEqual(expected.tables)
  },
)
