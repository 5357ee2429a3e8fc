import { readFileSync } from 'node:fs'

/** A text fragment of a page, with its first line number. */
export interface TextFragment {
  readonly line: number
  readonly text: string
}

/** The parsed code samples, links and anchors of a Markdown page. */
export interface Page {
  readonly samples: readonly TextFragment[]
  readonly links: readonly TextFragment[]
  /** The heading anchors, as GitHub generates them. */
  readonly anchors: ReadonlySet<string>
}

const FENCE = /^( *)(`{3,}|~{3,})[ \t]*(.*)\n([\s\S]*?)(?:^ *\2[`~]*[ \t]*$|(?![\s\S]))/gm
const LINK = /\]\(<?([^)\s>]+)[^)]*\)|^\[[^\]]+\]:\s*(\S+)|<(?:a|img)\b[^>]*\b(?:href|src)="([^"]+)"/gm

const getLineNumber = (text: string, index: number): number => text.slice(0, index).split('\n').length

function parseAnchors(prose: string): Set<string> {
  const anchors = new Set<string>()
  for (const [, heading] of prose.matchAll(/^#{1,6} +(.+)$/gm)) {
    const headingText = heading!
      .trim()
      .replace(/\]\([^)]*\)/g, '')
      .toLowerCase()
    const slug = headingText.replace(/[^\p{L}\p{N}_ -]/gu, '').replaceAll(' ', '-')
    let anchor = slug
    for (let suffix = 1; anchors.has(anchor); suffix++) anchor = `${slug}-${suffix}`
    anchors.add(anchor)
  }
  return anchors
}

export function readPage(file: string): Page {
  const text = readFileSync(file, 'utf8').replaceAll('\r\n', '\n')
  const samples = [...text.matchAll(FENCE)]
    .filter((fence) => fence[3] === 'ts' || fence[3] === 'typescript')
    .map((fence) => ({ line: getLineNumber(text, fence.index) + 1, text: fence[4]! }))
  const prose = text.replace(FENCE, (block) => block.replace(/./g, ''))
  const withoutCode = prose.replace(/(`+).+?\1/g, '')
  const links = Array.from(withoutCode.matchAll(LINK), (link) => ({
    line: getLineNumber(withoutCode, link.index),
    text: (link[1] ?? link[2] ?? link[3])!,
  }))
  return { samples, links, anchors: parseAnchors(prose) }
}
