import { Serdes } from 'millrace/serdes'
import { expect, it } from 'vitest'
import { z } from 'zod'
import { createSerdeDiffRunner } from './store-upgrade.ts'

const diffSerdes = createSerdeDiffRunner()
const cents = Serdes.json(z.object({ cents: z.int() }))
const money = Serdes.json(z.object({ cents: z.int(), currency: z.string() }))
const centsWithNote = Serdes.json(z.object({ cents: z.int(), note: z.string().optional() }))

/** The last serde is the current version. */
const createVersionedSerde = (version, ...serdes) =>
  Serdes.versioned({
    version,
    serde: serdes.at(-1),
    upgrades: serdes
      .slice(0, -1)
      .map((serde, index) => ({ version: version - serdes.length + 1 + index, serde, upgrade: Object })),
  })

const firstStep = Serdes.versioned({
  version: 2,
  writeVersion: 1,
  serde: money,
  upgrades: [{ version: 1, serde: cents, upgrade: Object, downgrade: Object }],
})

it.each([
  ['one-way', 'writeVersion: 1', createVersionedSerde(1, cents), createVersionedSerde(2, cents, money)],
  ['safe', 'No changes', cents, firstStep],
  ['safe', 'No changes', firstStep, cents],
  ['safe', 'No changes', firstStep, createVersionedSerde(1, cents)],
  ['safe', 'now writes version 2', firstStep, createVersionedSerde(2, cents, money)],
  ['safe', 'now writes version 1', createVersionedSerde(2, cents, money), firstStep],
  ['loses-state', 'newly required', firstStep, money],
  ['safe', 'can read the old one', cents, centsWithNote],
  ['loses-state', 'value.currency is newly required', cents, money],
  ['safe', 'No changes', Serdes.json(), money],
  ['safe', 'No changes', money, Serdes.json()],
  ['one-way', 'now writes version 1', cents, createVersionedSerde(1, cents)],
  ['one-way', 'now writes version 2', cents, createVersionedSerde(2, cents, money)],
  ['one-way', 'now writes version 2', Serdes.list(cents), Serdes.list(createVersionedSerde(2, cents, money))],
  ['one-way', 'now writes version 2', Serdes.list(cents), createVersionedSerde(2, Serdes.list(cents), money)],
  ['safe', 'No changes', createVersionedSerde(2, cents, money), createVersionedSerde(2, cents, money)],
  ['loses-state', 'from "list<long>"', Serdes.list(Serdes.long), Serdes.list(createVersionedSerde(1, Serdes.long))],
  ['loses-state', 'no longer reads version 1', cents, createVersionedSerde(2, money)],
  ['loses-state', 'newly required', createVersionedSerde(1, cents), createVersionedSerde(1, money)],
  ['loses-state', 'from "long" to "json"', Serdes.long, createVersionedSerde(2, cents, money)],
  ['loses-state', 'no longer reads version 2', createVersionedSerde(2, cents, money), createVersionedSerde(1, cents)],
  ['loses-state', 'from "versioned" to "json"', createVersionedSerde(1, cents), cents],
  ['unknown', 'no longer reads version 1', createVersionedSerde(2, cents, money), createVersionedSerde(2, money)],
])('%s: %s (%#)', async (verdict, expectedText, before, after) => {
  const result = await diffSerdes([Serdes.string, before], [Serdes.string, after])
  expect(result.findings.map(({ change, effect }) => `${change} ${effect}`).join() || 'No changes').toContain(
    expectedText,
  )
  expect(result.verdict).toBe(verdict)
})
