// A running total for each key, with its settings from the environment.
import { ContextualProcessor, Topology } from 'millrace'
import { Serdes } from 'millrace/serdes'
import { Stores } from 'millrace/stores'

const { APPLICATION_ID = 'totals', KAFKA_BROKERS, STATE_DIR } = process.env

export const config = {
  applicationId: APPLICATION_ID,
  bootstrapServers: KAFKA_BROKERS,
  stateDir: STATE_DIR,
  processingGuarantee: 'exactly_once_v2',
}

const totals = Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore('totals'), Serdes.string, Serdes.long)

class RunningTotal extends ContextualProcessor {
  process(record) {
    const store = this.context.getStateStore(totals)
    const total = (store.get(record.key) ?? 0) + record.value
    store.put(record.key, total)
    this.context.forward(record.withValue(total))
  }
}

const [key, amount] = [Serdes.string, Serdes.json()]

export const topology = new Topology()
  .addSource({
    name: 'payments',
    topics: [`${APPLICATION_ID}-payments`],
    keyDeserializer: key,
    valueDeserializer: amount,
    dropNulls: 'both',
  })
  .addProcessor('sum', () => new RunningTotal(), 'payments')
  .addStateStore(totals, 'sum')
  .addSink({
    name: 'out',
    topic: `${APPLICATION_ID}-totals`,
    parents: ['sum'],
    keySerializer: key,
    valueSerializer: amount,
  })
