import type { Logger } from '#common'
import { ConfigError, getErrorMessage } from '#common'
import type { ReaderKind } from '../ports/connection-config.ts'
import { bindingDriver } from './binding/driver.ts'
import type { Driver } from './driver.ts'
import { loadNativeDriver } from './native/driver.ts'

let nativeDriver: Driver | undefined

/** Selects the native or the binding driver for all clients of one set of ports. */
export class DriverSelector {
  readonly driver: Driver = bindingDriver
  private unloggedLoadError: string | undefined

  /** Throws a ConfigError if `requestedKind` is `native` and the native driver cannot be loaded. */
  constructor(requestedKind: ReaderKind | 'auto' = 'auto') {
    if (requestedKind === 'binding') return
    try {
      nativeDriver ??= loadNativeDriver()
      this.driver = nativeDriver
    } catch (cause) {
      this.unloggedLoadError = getErrorMessage(cause).split('\n')[0]
      if (requestedKind === 'auto') return
      const message = `The setting "reader" is 'native', but the native driver cannot be loaded. ${this.unloggedLoadError}`
      throw new ConfigError('INVALID_CONFIG', message)
    }
  }

  /** Logs, once, why the native driver is not used. */
  logFallback(logger: Logger): void {
    if (this.unloggedLoadError === undefined) return
    const message = `The native driver cannot be used, and the binding is slower and has limits. Set reader: 'binding' to accept this.`
    logger.warn({ cause: this.unloggedLoadError }, message)
    this.unloggedLoadError = undefined
  }
}
