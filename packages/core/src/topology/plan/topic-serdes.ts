import type { Serde } from '#common'
import type { SourcePlan, TopologyPlan } from './plan-types.ts'

/** Replaces a serializer or deserializer that has no counterpart. It writes a value other than a string as JSON. */
const TEXT_SERDE: Serde<any> = {
  serialize: (data) => Buffer.from(typeof data === 'string' ? data : JSON.stringify(data)),
  deserialize: (bytes) => bytes.toString(),
  describe: () => ({ name: 'string' }),
}

/** Finds the source that reads `topic`, including the sources of global stores. */
export function findTopicSource({ subtopologies, globalStores }: TopologyPlan, topic: string): SourcePlan | undefined {
  const sources = [...subtopologies.flatMap(({ sources }) => sources), ...globalStores.map(({ source }) => source)]
  return (
    sources.find(({ topics }) => !(topics instanceof RegExp) && topics.includes(topic)) ??
    sources.find(({ topics }) => topics instanceof RegExp && topics.test(topic))
  )
}

/** Returns the serdes of the source or sink of `topic`, or undefined if it has neither. */
export function findTopicSerdes(plan: TopologyPlan, topic: string): [key: Serde<any>, value: Serde<any>] | undefined {
  const sinks = plan.subtopologies.flatMap(({ nodes }) => nodes.filter((node) => node.kind === 'sink'))
  const pair =
    sinks.find((sink) => sink.topic === topic)?.getSerializers(topic) ??
    findTopicSource(plan, topic)?.getDeserializers(topic) ??
    sinks.find((sink) => typeof sink.topic !== 'string')?.getSerializers(topic)
  const toSerde = (serde: Partial<Serde<any>>): Serde<any> =>
    serde.serialize && serde.deserialize ? (serde as Serde<any>) : TEXT_SERDE
  return pair && [toSerde(pair.key), toSerde(pair.value)]
}
