// Uses stores until a resource limit is reached or the process is killed. Run by failures.test.ts.
import { mkdtempSync } from 'node:fs'
import { join } from 'node:path'
import { CacheBudget } from '#core/spi'
import { Stores } from '../../src/index.ts'
import { latin1Serde, StoreFixture } from './store-fixture.ts'

const [scenario, directory] = process.argv.slice(2) as [string, string]
const builder = Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore('s'), latin1Serde, latin1Serde)
const fixture = new StoreFixture(builder, { directory, budget: new CacheBudget(50_000) })

function getErrorCode(action: () => void) {
  try {
    action()
    return 'no error'
  } catch (error) {
    return (error as { code: string }).code
  }
}

function write(from: number, to: number) {
  for (let i = from; i < to; i++) fixture.store.put(`key-${i}`, 'x'.repeat(200))
}

write(0, 100)
fixture.commit()
if (scenario === 'disk') {
  const codes = [() => write(100, 100_000), () => fixture.store.get('key-0'), () => fixture.commit()].map(getErrorCode)
  fixture.managed.rollback()
  console.log(
    JSON.stringify({ codes, reported: fixture.failures.length, entries: fixture.store.approximateNumEntries() }),
  )
} else if (scenario === 'descriptors') {
  const openMany = () => {
    for (let i = 0; i < 200; i++) new StoreFixture(builder, { directory: mkdtempSync(join(directory, 'more-')) })
  }
  // Opens the stream while there are descriptors left.
  process.stdout.write('')
  console.log(JSON.stringify({ codes: [getErrorCode(openMany)] }))
} else {
  write(100, 5000)
  fixture.drain()
  process.kill(process.pid, 'SIGKILL')
}
