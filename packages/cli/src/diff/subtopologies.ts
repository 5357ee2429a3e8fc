import { createFinding, type Finding, haveSameNames } from '#core/internal'
import { type Block, getBlockInputs, type TopologySummary } from '../input/topology-summary.ts'
import { quoteNames } from '../text-format.ts'
import { getRepartitionSinks } from './topics.ts'

const WAIT_EFFECT = 'New instances start no task until all old ones are gone.'
const TASK_COUNT_EFFECT =
  'If that changes the number of tasks of a store, its changelog no longer fits, and it takes a reset.'

/** Compares the grouping of sources and stores. Two versions with different groupings never process concurrently. */
export function compareSubtopologies(before: TopologySummary, after: TopologySummary): Finding[] {
  const [previous, current] = [getTaskBlocks(before), getTaskBlocks(after)]
  const findings = [
    ...findRegroupedBlocks(current, previous).map(([block, otherBlocks]) =>
      createWaitFinding(
        `Sub-topologies ${formatIds(otherBlocks)} are merged into one, which reads ${quoteNames(getBlockInputs(block))}.`,
        block,
      ),
    ),
    ...findRegroupedBlocks(previous, current).map(([block, otherBlocks]) =>
      createWaitFinding(
        `Sub-topology ${block.id}, which reads ${quoteNames(getBlockInputs(block))}, is split into ${formatIds(otherBlocks)}.`,
        block,
      ),
    ),
    ...compareSources(before, after),
  ]
  if (findings.length > 0) return findings
  if (!haveSameNames(previous.map(computeSignature), current.map(computeSignature))) {
    return [createFinding('waits', 'The sub-topologies have other repartition topics.', WAIT_EFFECT)]
  }
  const signaturesByStore = new Map(
    previous.flatMap((block) => getStoreNames(block).map((store) => [store, computeSignature(block)])),
  )
  const movedStores = current.flatMap((block) =>
    getStoreNames(block).filter(
      (store) => signaturesByStore.has(store) && signaturesByStore.get(store) !== computeSignature(block),
    ),
  )
  if (movedStores.length > 0)
    return [createFinding('waits', `Stores move to another sub-topology: ${quoteNames(movedStores)}.`, WAIT_EFFECT)]
  const getNumberedSignature = (block: Block): string => `${block.id}${computeSignature(block)}`
  if (haveSameNames(previous.map(getNumberedSignature), current.map(getNumberedSignature))) return []
  return [
    createFinding('safe', 'The sub-topologies are numbered differently.', 'No state is kept under their numbers.'),
  ]
}

/** Compares the settings that determine which partitions the group uses to assign tasks. */
export function compareAssignment(
  { description: previous }: TopologySummary,
  { description: current }: TopologySummary,
): Finding[] {
  if (!previous || !current) return []
  if ((previous.placement === undefined) !== (current.placement === undefined)) {
    const topics = current.placement
      ? ` They create ${current.placement.statusTopic} and ${current.placement.seatTopicPrefix}*.`
      : ''
    return [
      createFinding(
        'waits',
        `numStandbyReplicas is ${current.placement ? 'now' : 'no longer'} set.`,
        WAIT_EFFECT + topics,
      ),
    ]
  }
  if (previous.assignmentUnit === current.assignmentUnit || current.subtopologies.length < 2) return []
  const effect = `${WAIT_EFFECT} That is unless no two sub-topologies have equally many partitions.`
  return [createFinding('waits', `assignmentUnit changes to ${current.assignmentUnit ?? 'partition'}.`, effect)]
}

function getTaskBlocks({ blocks }: TopologySummary): Block[] {
  return blocks.filter((block) => !block.global)
}

function getStoreNames({ nodes }: Block): string[] {
  return [...new Set(nodes.flatMap((node) => (node.kind === 'processor' ? node.stores : [])))]
}

function computeSignature(block: Block): string {
  return JSON.stringify(getBlockInputs(block).sort())
}

function formatIds(blocks: readonly Block[]): string {
  const ids = blocks.map(({ id }) => id).sort((a, b) => a - b)
  return `${ids.slice(0, -1).join(', ')} and ${ids.at(-1)}`
}

function createWaitFinding(change: string, block: Block): Finding {
  return createFinding(
    'waits',
    change,
    getStoreNames(block).length > 0 ? `${WAIT_EFFECT} ${TASK_COUNT_EFFECT}` : WAIT_EFFECT,
  )
}

/** Returns each of `blocks` whose inputs are spread over several of `otherBlocks`, paired with those. */
function findRegroupedBlocks(blocks: readonly Block[], otherBlocks: readonly Block[]): [Block, Block[]][] {
  const blocksByInput = new Map(
    otherBlocks.flatMap((otherBlock) => getBlockInputs(otherBlock).map((input) => [input, otherBlock] as const)),
  )
  return blocks
    .map((block): [Block, Block[]] => [
      block,
      [...new Set(getBlockInputs(block).flatMap((i) => blocksByInput.get(i) ?? []))],
    ])
    .filter(([, matchingBlocks]) => matchingBlocks.length > 1)
}

function compareSources(before: TopologySummary, after: TopologySummary): Finding[] {
  const findExclusiveInputs = (summary: TopologySummary, otherSummary: TopologySummary): [Block, string[]][] => {
    const excluded = new Set([
      ...getTaskBlocks(otherSummary).flatMap(getBlockInputs),
      ...getRepartitionSinks(summary).keys(),
    ])
    return getTaskBlocks(summary)
      .map((block): [Block, string[]] => [block, getBlockInputs(block).filter((input) => !excluded.has(input))])
      .filter(([, inputs]) => inputs.length > 0)
  }
  return [
    ...findExclusiveInputs(before, after).map(([block, inputs]) =>
      createWaitFinding(`A source changes: sub-topology ${block.id} no longer reads ${quoteNames(inputs)}.`, block),
    ),
    ...findExclusiveInputs(after, before).map(([block, inputs]) =>
      createWaitFinding(`A source changes: sub-topology ${block.id} now reads ${quoteNames(inputs)}.`, block),
    ),
  ]
}
