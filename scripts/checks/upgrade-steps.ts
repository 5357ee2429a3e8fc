/** What CHANGELOG.md declares about the upgrade from the last release. */
export interface Upgrade {
  readonly releaseCommit: string
  /** The locations in the `breaks` comments of the upgrade steps since that release. */
  readonly breakingLocations: readonly string[]
}

/** Parses the text of CHANGELOG.md. The last release is the first version whose section names a commit. */
export function parseUpgrade(changelog: string): Upgrade {
  const release = /^Commit `([\da-f]{7,40})`/m.exec(changelog)
  if (!release) throw new Error('CHANGELOG.md has no line that starts with "Commit `HASH`".')
  const breakingLocations = changelog
    .slice(0, release.index)
    .split(/^(?=#)/m)
    .filter((section) => section.startsWith('### Upgrade steps'))
    .flatMap((section) => section.split(/^(?=\S)/m))
    .flatMap((step) => /^- [^<\s].*<!-- breaks: (.+?) -->/s.exec(step)?.[1]?.trim().split(/\s+/) ?? [])
  return { releaseCommit: release[1]!, breakingLocations }
}

/** Returns the failures that have no upgrade step, and the locations that match no failure. Failures start with `LOCATION: `. */
export function findUndeclaredChanges(failures: readonly string[], { breakingLocations }: Upgrade): string[] {
  const isAtLocation = (failure: string, location: string): boolean => failure.startsWith(`${location}: `)
  return [
    ...failures.filter((failure) => !breakingLocations.some((location) => isAtLocation(failure, location))),
    ...breakingLocations
      .filter((location) => !failures.some((failure) => isAtLocation(failure, location)))
      .map((location) => `CHANGELOG.md: an upgrade step lists ${location}, which does not fail.`),
  ]
}
