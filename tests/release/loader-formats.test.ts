import { brotliDecompressSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { decodeManifest, decodeMarker, encodeManifest, encodeMarker } from '../../packages/loader/src/files/manifest.ts'
import { toCommittedOffset, toCommittedPosition } from '../../packages/loader/src/runtime/offset-metadata.ts'
import { listFixtures } from './support/fixtures.ts'

const fixtures = listFixtures('loaders').filter(({ name }) => name === 'files-decided')

test.each(fixtures)('the manifests of $release are encoded to the same bytes', ({ read }) => {
  const manifests = Object.entries(read().disk)
    .filter(([path]) => /(\/manifest|\.receipt)$/.test(path))
    .map(([, contents]) => brotliDecompressSync(Buffer.from(contents, 'base64')).toString())
  expect(manifests).not.toEqual([])
  expect(manifests.map(decodeManifest).map(encodeManifest)).toEqual(manifests)
})

test.each(fixtures)('the offset metadata of $release is encoded to the same bytes and a space', ({ read }) => {
  const offsets = read().kafka.offsets.filter(({ metadata }) => metadata.includes('"staged"'))
  expect(offsets).not.toEqual([])
  for (const offset of offsets) {
    const position = toCommittedPosition(offset)
    const data = { staged: encodeMarker(decodeMarker(position.data.staged)) }
    expect(toCommittedOffset({ ...position, data }, JSON.parse(offset.metadata).topicId)).toEqual({
      ...offset,
      metadata: `${offset.metadata} `,
    })
  }
})
