import type { StreamsConfig, Topology, TopologyDescription } from '#core'
import { planTopology, type SourcePlan, type StorePlan, type SubtopologyPlan, type TopologyPlan } from '#core/internal'
import type { TopicInfo } from '#kafka'
import { retrySessionRequest } from '../cluster/metadata-entries.ts'
import { getInputTopics, type Session } from '../cluster/session.ts'
import { createNotFoundError } from '../errors.ts'
import { describeApplication } from '../input/module.ts'
import { findSource } from '../records/topic-decoders.ts'
import { quoteName } from '../text-format.ts'

/** A topology bound to an application. */
export interface BoundTopology {
  readonly plan: TopologyPlan
  readonly description: TopologyDescription
}

/** One topic that a sub-topology reads. */
export interface InputTopic {
  readonly topic: string
  readonly source: SourcePlan
  readonly subtopology: SubtopologyPlan
}

/** The topics of a topology, as the brokers have them. */
export interface TopicLayout {
  readonly inputs: readonly InputTopic[]
  /** The inputs and changelogs that exist. */
  readonly topics: ReadonlyMap<string, TopicInfo>
  getTopicNames(subtopology: SubtopologyPlan): string[]
}

/** Binds `topology` to the application id and the serdes of `config`. */
export function bindTopology(topology: Topology, config: StreamsConfig): BoundTopology {
  const { applicationId, serdes } = config
  return {
    plan: planTopology(topology, { applicationId, serdes }),
    description: describeApplication({ topology, config }),
  }
}

/** Returns the stores that have a changelog. */
export function getLoggedStores({ stores }: SubtopologyPlan): StorePlan[] {
  return stores.filter(({ backing }) => backing === 'changelog')
}

/** Describes the topics of `plan`. Throws `NOT_FOUND` if an external input does not exist. */
export function fetchTopicLayout(session: Session, { plan, description }: BoundTopology): Promise<TopicLayout> {
  return retrySessionRequest(session, async () => {
    const hasPattern = plan.subtopologies.some(({ sources }) => sources.some(({ topics }) => topics instanceof RegExp))
    const existingTopics = hasPattern ? await session.admin.listTopics() : []
    const names = new Set(
      description.subtopologies.flatMap((subtopology) => getInputTopics(subtopology, description, existingTopics)),
    )
    const inputs = [...names]
      .map((topic): InputTopic => {
        const source = findSource(plan, topic)!
        return { topic, source, subtopology: plan.subtopologies.find(({ sources }) => sources.includes(source))! }
      })
      .filter(({ subtopology }) => subtopology !== undefined)
    const changelogs = plan.subtopologies.flatMap(getLoggedStores).map(({ topic }) => topic)
    const topics = await session.admin.describeTopics([...names, ...changelogs])
    const missingInput = inputs.find(({ topic, source }) => !source.internal && !topics.has(topic))
    if (missingInput) throw createNotFoundError(`The input topic ${quoteName(missingInput.topic)} does not exist.`)
    const getTopicNames = ({ sources }: SubtopologyPlan): string[] =>
      inputs.flatMap(({ topic, source }) => (sources.includes(source) ? topic : []))
    return { inputs, topics, getTopicNames }
  })
}
