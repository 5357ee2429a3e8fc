import type { IncomingMessage } from 'node:http'
import { hasBearerToken } from '#common'
import { HttpError } from './route.ts'

// Any port is valid, since a tunnel may forward another one.
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/

/** The headers of every response. The page may load only this server's assets, and cannot assign HTML from a string. */
export const SECURITY_HEADERS: Readonly<Record<string, string>> = {
  'content-security-policy': [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
  ].join('; '),
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
  'cache-control': 'no-store',
}

/** Rejects a request from another origin, or for a host name that DNS rebinding could have pointed at loopback. */
export function checkHostAndOrigin({ headers: { host = '', origin } }: IncomingMessage): void {
  if (!LOOPBACK_HOST.test(host)) throw new HttpError(403, 'The Host header must be 127.0.0.1, [::1] or localhost.')
  if (origin !== undefined && origin !== `http://${host}`)
    throw new HttpError(403, 'The Origin header must be the origin of the console.')
}

/** Requires `token` as a bearer token. A cookie would also be sent to every other port of the host. */
export function checkToken(request: IncomingMessage, token: string): void {
  if (!hasBearerToken(request, token))
    throw new HttpError(401, 'The token is missing or invalid. Open the address that the command has printed.')
}
