import { closest, distance } from 'fastest-levenshtein'

const MAX_NAME_LENGTH = 80

/** Returns the known name closest to `name`, if the edit distance is at most a third of the length of `name`. */
export function findNearestName(name: string, knownNames: Iterable<string>): string | undefined {
  const candidates = [...knownNames]
  if (candidates.length === 0 || name.length > MAX_NAME_LENGTH) return undefined
  const nearest = closest(name, candidates)
  return distance(name, nearest) <= Math.ceil(name.length / 3) ? nearest : undefined
}
