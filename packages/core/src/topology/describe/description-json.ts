// The JSON keys in this file are the format of saved descriptions, independent of the field names of the types.
import type {
  NodeDescription,
  TopicSerdesDescription,
  TopologyDescription,
  TopologyStoreDescription,
} from './description-types.ts'

/** Encodes a description as a JSON value. A serde's description is copied unchanged, because the serde defines it. */
export function encodeDescription(description: TopologyDescription): unknown {
  const { placement } = description
  return {
    formatVersion: description.formatVersion,
    applicationId: description.applicationId,
    fingerprint: description.fingerprint,
    subtopologies: description.subtopologies.map((subtopology) => ({
      id: subtopology.id,
      nodes: subtopology.nodes.map(encodeNode),
    })),
    globalStores: description.globalStores.map((store) => ({
      id: store.id,
      source: encodeNode(store.source),
      processor: encodeNode(store.processor),
    })),
    stores: description.stores.map(encodeStore),
    internalTopics: description.internalTopics.map((topic) => ({
      name: topic.name,
      kind: topic.kind,
      subtopology: topic.subtopology,
      partitionCount: topic.partitionCount,
      config: topic.config,
    })),
    placement: placement && {
      statusTopic: placement.statusTopic,
      statusTopicConfig: placement.statusTopicConfig,
      seatTopicPrefix: placement.seatTopicPrefix,
      maxSeats: placement.maxSeats,
    },
    assignmentUnit: description.assignmentUnit,
    copartitionGroups: description.copartitionGroups,
  }
}

function encodeNode(node: NodeDescription): unknown {
  switch (node.kind) {
    case 'source':
      return {
        kind: 'source',
        name: node.name,
        topics: node.topics,
        pattern: node.pattern,
        internal: node.internal,
        offsetReset: node.offsetReset,
        dropNulls: node.dropNulls,
        serdes: node.serdes.map(encodeSerdes),
        successors: node.successors,
      }
    case 'processor':
      return {
        kind: 'processor',
        name: node.name,
        stores: node.stores,
        predecessors: node.predecessors,
        successors: node.successors,
      }
    case 'sink':
      return {
        kind: 'sink',
        name: node.name,
        topic: node.topic,
        extractor: node.extractor,
        internal: node.internal,
        serdes: node.serdes.map(encodeSerdes),
        predecessors: node.predecessors,
      }
  }
}

function encodeSerdes(serdes: TopicSerdesDescription): unknown {
  return { topic: serdes.topic, key: serdes.key, value: serdes.value }
}

function encodeStore(store: TopologyStoreDescription): unknown {
  const { changelog } = store
  return {
    name: store.name,
    kind: store.kind,
    values: store.values,
    persistent: store.persistent,
    changelog: changelog && { defaults: changelog.defaults, overrides: changelog.overrides },
    retentionMs: store.retentionMs,
    windowSizeMs: store.windowSizeMs,
    retainDuplicates: store.retainDuplicates,
    ttlMs: store.ttlMs,
    indexes: store.indexes?.map(({ name, fingerprint }) => ({ name, fingerprint })),
    keySerde: store.keySerde,
    valueSerde: store.valueSerde,
    role: store.role,
    subtopology: store.subtopology,
    topic: store.topic,
  }
}
