import type { Serde } from '#common'
import { Serdes } from '../src/index.ts'

const cents = Serdes.json<{ cents: number }>()
const money = Serdes.json<{ cents: number; currency: string }>()

export const inferred: Serde<{ cents: number; currency: string }> = Serdes.versioned({
  version: 3,
  serde: money,
  upgrades: [
    { version: 1, serde: Serdes.long, upgrade: (total) => ({ cents: total * 100 }) },
    { version: 2, serde: cents, upgrade: (total) => ({ ...total, currency: 'EUR' }) },
  ],
})

Serdes.versioned({
  version: 3,
  serde: money,
  upgrades: [
    // @ts-expect-error It must give what the next step takes.
    { version: 1, serde: Serdes.long, upgrade: (total) => ({ cents: String(total) }) },
    // @ts-expect-error The last step must give the current type.
    { version: 2, serde: cents, upgrade: (total) => total },
  ],
})

Serdes.versioned({
  version: 2,
  serde: Serdes.string,
  // @ts-expect-error A step takes what its serde reads.
  upgrades: [{ version: 1, serde: Serdes.long, upgrade: (total) => total.toUpperCase() }],
})
