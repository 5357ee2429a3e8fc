/** Returns an anchored, stateless copy of `pattern`, which matches entire names like Java's `matches`. */
export function anchorPattern(pattern: RegExp): RegExp {
  return new RegExp(`^(?:${pattern.source})$`, pattern.flags.replace(/[gmy]/g, ''))
}
