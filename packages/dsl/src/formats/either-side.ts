import type { Serde } from '#common'
import { combineHookResults, type Unwrapper } from './wrapping.ts'

/** A value tagged with the index of the operator input that it came from. In a join, 0 is the left side. */
export interface TaggedValue<V = any> {
  readonly input: number
  readonly value: V
}

// Two schemas cannot share one Schema Registry subject, and a subject is named after its topic.
function createSideContext<C extends { readonly topic: string }>(context: C, input: number): C {
  return { ...context, topic: `${context.topic}-${input === 0 ? 'left' : 'right'}` }
}

/** Extracts the user's value or bytes from the format of `createEitherSideSerde`. */
export const EITHER_SIDE_UNWRAPPER: Unwrapper = {
  value: (tagged: TaggedValue) => tagged.value,
  bytes: (bytes) => bytes.subarray(1),
}

/** Creates a serde for a value of either join side. Layout: one byte for the side, then the value. */
export function createEitherSideSerde(left: Serde<any>, right: Serde<any>): Serde<TaggedValue> {
  const sides = [left, right]
  const serde: Serde<TaggedValue> = {
    serialize({ input, value }, context) {
      const bytes = sides[input]!.serialize(value, createSideContext(context, input))
      return bytes && Buffer.concat([Buffer.of(input), bytes])
    },
    deserialize(bytes, context) {
      const input = bytes[0]!
      return { input, value: sides[input]!.deserialize(bytes.subarray(1), createSideContext(context, input)) }
    },
    // The stores of the two sides describe their serdes.
    describe: () => ({ name: 'eitherSide' }),
  }
  if (left.prepare || right.prepare) {
    serde.prepare = (context) =>
      combineHookResults(sides.map((side, input) => side.prepare?.(createSideContext(context, input))))
  }
  if (left.ready || right.ready) {
    serde.ready = (bytes, context) =>
      sides[bytes[0]!]?.ready?.(bytes.subarray(1), createSideContext(context, bytes[0]!))
  }
  return serde
}
