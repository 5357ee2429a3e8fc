import { DSL_SCENARIOS } from './dsl.ts'
import type { Scenario } from './scenario.ts'
import { STORE_SCENARIOS } from './stores.ts'

/** All scenarios. Fixtures name them, so a recorded one keeps its name and its topology. */
export const SCENARIOS: Readonly<Record<string, Scenario>> = { ...STORE_SCENARIOS, ...DSL_SCENARIOS }
