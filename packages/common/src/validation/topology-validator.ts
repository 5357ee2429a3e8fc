import { TopologyError } from '../errors/errors.ts'
import { Validator } from './validator.ts'

/** Creates the error for a topology that violates a constraint. */
export function createTopologyError(message: string, cause?: unknown): TopologyError {
  return new TopologyError('INVALID_TOPOLOGY', `Invalid topology: ${message}`, { cause })
}

/** Checks the arguments of the Processor API and the DSL. */
export const topologyValidator: Validator<TopologyError> = new Validator(createTopologyError)
