import { isIPv4 } from 'node:net'
import { ConfigError } from '#common'
import type { HostInfo } from '../runtime/queries/instance-list.ts'

/** Whether `host` is a loopback name or address. */
export const isLoopback = (host: string): boolean =>
  host === 'localhost' || host === '[::1]' || (isIPv4(host) && host.startsWith('127.'))

/** Returns the default URL of an instance's handler. Throws if it would send headers unencrypted over a network. */
export function getDefaultUrl({ host, port }: HostInfo, hasHeaders: boolean): string {
  if (!hasHeaders || isLoopback(host)) return `http://${host}:${port}/millrace/query`
  throw new ConfigError(
    'INVALID_CONFIG',
    `remoteQueries would send "headers" to ${host} unencrypted. Set "urlOf" to return an https URL, or an http URL if ` +
      'the network is trusted.',
  )
}
