import { hash } from 'node:crypto'
import { StoreError } from '#common'
import type { ScanStepRequest } from '../spi/store-scan.ts'

/** The last row that a scan has returned. It names no instance or snapshot, so it stays valid after a rebalance. */
export interface ScanCursor {
  readonly partition: number
  readonly position: Buffer
}

/** The parameters that determine which rows a scan returns, and in which order. */
export interface ScanIdentity extends Omit<ScanStepRequest, 'limit'> {
  readonly store: string
}

function computeChecksum(scan: ScanIdentity, payload: string): string {
  const { store, index, from, to, reverse, fromMs, toMs } = scan
  const text = JSON.stringify([store, index, from, to, reverse, fromMs, toMs, payload])
  return hash('sha256', text, 'base64url').slice(0, 11)
}

/** Encodes `cursor` as URL-safe text. */
export function encodeCursor(scan: ScanIdentity, { partition, position }: ScanCursor): string {
  const payload = `${partition}.${position.toString('base64url')}`
  return `${payload}.${computeChecksum(scan, payload)}`
}

/** @throws StoreError if `text` is not a cursor of `scan`. */
export function decodeCursor(scan: ScanIdentity, text: string): ScanCursor {
  const [, partition, position, checksum] = /^(\d+)\.([\w-]*)\.([\w-]+)$/.exec(text) ?? []
  if (checksum === computeChecksum(scan, `${partition}.${position}`))
    return { partition: Number(partition), position: Buffer.from(position!, 'base64url') }
  const message = 'The cursor is not from this scan. Pass it unchanged, with the same store, index, bounds and order.'
  throw new StoreError('INVALID_STORE_ARGUMENT', message, { store: scan.store })
}
