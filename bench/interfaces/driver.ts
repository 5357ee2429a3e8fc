import assert from 'node:assert/strict'
import { StreamRecord } from 'millrace'
import { Serdes } from 'millrace/serdes'
import { MockProcessorContext, TopologyTestDriver } from 'millrace/testkit'
import { Count, counts, hourlyCounts, INPUT_TOPIC, OUTPUT_TOPIC, topology } from './application.ts'
import { type Comparison, compareOperations } from './comparison.ts'

/** Compares a whole test in the driver with one that calls the processor directly. bench/driver.ts compares with Java. */
export async function* compareDriver(size: number): AsyncIterable<Comparison> {
  const recordCount = size / 10
  const runDriver = (): void => {
    using driver = new TopologyTestDriver(topology)
    const input = driver.createInputTopic(INPUT_TOPIC, Serdes.string, Serdes.string)
    for (let index = 0; index < recordCount; index++) input.pipeInput(`key-${index}`, 'value', index)
    const output = driver.createOutputTopic(OUTPUT_TOPIC, Serdes.string, Serdes.long)
    assert.equal(output.readValuesToList().length, Math.ceil(recordCount))
  }
  const runProcessor = (): void => {
    using context = new MockProcessorContext<string, number>()
    context.addStateStore(counts)
    context.addStateStore(hourlyCounts)
    const processor = new Count()
    processor.init(context)
    for (let index = 0; index < recordCount; index++)
      processor.process(new StreamRecord(`key-${index}`, 'value', index))
    assert.equal(context.forwarded().length, Math.ceil(recordCount))
  }
  yield compareOperations(`test driver, ${recordCount} records`, runDriver, 'MockProcessorContext', runProcessor)
}
