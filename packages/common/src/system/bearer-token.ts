import { hash, timingSafeEqual } from 'node:crypto'
import type { IncomingMessage } from 'node:http'

/** Whether `request` has `token` as its bearer token. The comparison takes constant time. */
export function hasBearerToken({ headers: { authorization = '' } }: IncomingMessage, token: string): boolean {
  return timingSafeEqual(hash('sha256', authorization, 'buffer'), hash('sha256', `Bearer ${token}`, 'buffer'))
}
