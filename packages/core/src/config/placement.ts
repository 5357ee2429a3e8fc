import { Rules, type RulesOf } from '#common'
import type { StreamsConfig } from '../api/config.ts'

/** The settings of standbys and placement, with their defaults. */
export interface PlacementConfig {
  readonly numStandbyReplicas: number
  readonly acceptableRecoveryLag: number
  readonly maxWarmupReplicas: number
  readonly restartGraceMs: number
  readonly zone: string | undefined
}

/** The validation rules of those settings. */
export const PLACEMENT_RULES: RulesOf<Pick<StreamsConfig, keyof PlacementConfig>> = {
  numStandbyReplicas: Rules.integer(0),
  acceptableRecoveryLag: Rules.integer(0, Number.MAX_SAFE_INTEGER),
  maxWarmupReplicas: Rules.integer(1),
  restartGraceMs: Rules.integer(0),
  zone: Rules.text,
}

/** Applies the defaults. Returns undefined unless `numStandbyReplicas` is set. */
export function resolvePlacement(userConfig: StreamsConfig): PlacementConfig | undefined {
  const {
    numStandbyReplicas,
    acceptableRecoveryLag = 10_000,
    maxWarmupReplicas = 2,
    restartGraceMs = 30_000,
  } = userConfig
  if (numStandbyReplicas === undefined) return undefined
  return { numStandbyReplicas, acceptableRecoveryLag, maxWarmupReplicas, restartGraceMs, zone: userConfig.zone }
}
