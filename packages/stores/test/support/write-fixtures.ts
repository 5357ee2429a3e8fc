// Writes the stores of fixture-stores.ts into the directory passed as the argument, in the current format.
import { copyFileSync } from 'node:fs'
import { join } from 'node:path'
import { CHECKPOINT, FIXTURES, WATERMARK_MS } from './fixture-stores.ts'
import { cleanUp, StoreFixture } from './store-fixture.ts'

for (const [name, { builder, write }] of Object.entries(FIXTURES)) {
  const fixture = new StoreFixture(builder)
  write(fixture.store)
  fixture.store.raiseWatermark(WATERMARK_MS)
  fixture.drain()
  fixture.managed.commit(CHECKPOINT)
  fixture.managed.close()
  copyFileSync(fixture.file, join(process.argv[2]!, `${name}.sqlite`))
}
cleanUp()
