import type { ResolvedConfig, StoreCopy, StoreInspector } from '#core/internal'
import { CacheBudget, type StoreContext } from '#core/spi'

/** Which store partition a copy holds, and the resources that it uses. */
export interface StoreCopyOptions {
  readonly partition: number
  readonly changelogTopic: string
  readonly directory: string
  readonly cacheBytes: number
}

/** Opens a store partition outside any task. The copy writes no changelog, and the caller must close it. */
export function openStoreCopy(
  inspector: StoreInspector,
  config: ResolvedConfig,
  { cacheBytes, ...location }: StoreCopyOptions,
): StoreCopy {
  return inspector.openCopy(
    createStoreContext(config, { ...location, logged: false, budget: new CacheBudget(cacheBytes) }),
  )
}

/** Completes the context of a store partition that a command opens, with the application's serdes and clock. */
export function createStoreContext(
  { clock, logger, userConfig }: ResolvedConfig,
  fields: Pick<StoreContext, 'partition' | 'changelogTopic' | 'directory' | 'logged' | 'budget'>,
): StoreContext {
  return {
    ...fields,
    serdes: userConfig.serdes,
    clock,
    logger,
    signal: new AbortController().signal,
    reportFailure() {},
  }
}
