import { copyFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterEach, expect, it } from 'vitest'
import { CHECKPOINT, FIXTURES, WATERMARK_MS } from './support/fixture-stores.ts'
import { cleanUp, createTemporaryDirectory, StoreFixture } from './support/store-fixture.ts'

afterEach(cleanUp)

it.each([1, 2].flatMap((version) => Object.entries(FIXTURES).map(([name, fixture]) => [name, version, fixture])))(
  'opens the %s file of format %i with all its contents',
  (name, version, { builder, read, contents }) => {
    const directory = createTemporaryDirectory()
    copyFileSync(new URL(`fixtures/format-${version}/${name}.sqlite`, import.meta.url), join(directory, 'store.sqlite'))
    const { managed, store } = new StoreFixture(builder, { directory })
    expect([managed.checkpoint(), managed.watermark()]).toEqual([CHECKPOINT, WATERMARK_MS])
    expect(read(store)).toEqual(contents)
  },
)
