// A fetched record's bytes are a view of a whole block, so one retained record per task or node would retain megabytes.
import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'
import { ContextualProcessor, Topology } from 'millrace'
import { expect } from 'vitest'
import { describeBroker, topics, waitFor } from '../support/broker.ts'
import { appTest } from './application.ts'
import { TEXT_SINK, TEXT_SOURCE } from './counting.ts'

setFlagsFromString('--expose-gc')
const collectGarbage = runInNewContext('gc')

class Forward extends ContextualProcessor {
  process(record) {
    this.context.forward(record)
  }
}

class ForwardAsynchronously extends ContextualProcessor {
  async process(record) {
    await Promise.resolve()
    this.context.forward(record)
  }
}

describeBroker('an idle task', () => {
  appTest('retains no bytes of the records that it has processed', async ({ app }) => {
    const references: WeakRef<ArrayBuffer>[] = []
    const valueDeserializer = {
      deserialize(bytes) {
        references.push(new WeakRef(bytes.buffer))
        return bytes.toString()
      },
    }
    const topology = new Topology()
      .addSource({ ...TEXT_SOURCE, name: 'in', topics: [app.input], valueDeserializer })
      .addProcessor({ name: 'first', supplier: () => new Forward(), parents: ['in'] })
      .addProcessor({ name: 'second', supplier: () => new ForwardAsynchronously(), parents: ['first'] })
      .addSink({ ...TEXT_SINK, name: 'out', topic: app.output, parents: ['second'] })
    await app.createTopics(1)
    await app.start({}, topology)
    await topics.produce(app.input, [{ key: 'a', value: '1' }])
    await topics.readUntil(app.output, 1)
    expect(references).toHaveLength(1)
    await waitFor('the fetched block to be collected', () => {
      collectGarbage()
      return references[0].deref() === undefined
    })
  })
})
