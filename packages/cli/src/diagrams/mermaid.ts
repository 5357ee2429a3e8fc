import { COLORS, type Diagram, type Shape, type ShapeKind } from './diagram.ts'

const BRACKETS: Readonly<Record<ShapeKind, readonly [string, string]>> = {
  topic: ['[', ']'],
  internalTopic: ['[', ']'],
  source: ['(', ')'],
  processor: ['(', ')'],
  sink: ['(', ')'],
  store: ['[(', ')]'],
}

/** Renders a diagram as a Mermaid flowchart, which GitHub and GitLab display in Markdown. */
export function renderMermaid({ groups, topicShapes, links }: Diagram): string {
  return [
    'flowchart TB',
    ...topicShapes.map((shape) => `  ${formatShape(shape)}`),
    ...groups.flatMap(({ id, title, shapes }) => [
      `  subgraph ${id}["${title}"]`,
      ...shapes.map((shape) => `    ${formatShape(shape)}`),
      '  end',
    ]),
    ...links.map(({ from, to, isStateLink }) => `  ${from} ${isStateLink ? '-.->' : '-->'} ${to}`),
    ...Object.entries(COLORS).map(
      ([kind, [fill, stroke]]) =>
        `  classDef ${kind} fill:${fill},stroke:${stroke},color:#000${kind === 'internalTopic' ? ',stroke-dasharray:4' : ''}`,
    ),
    '',
  ].join('\n')
}

function formatShape({ id, kind, lines }: Shape): string {
  const [open, close] = BRACKETS[kind]
  return `${id}${open}"${lines.map(escapeLabel).join('<br>')}"${close}:::${kind}`
}

// Mermaid parses labels as HTML and Markdown, so punctuation is unescaped only inside a word, where it is not markup.
function escapeLabel(text: string): string {
  const specialCharacters = /(?<![\p{L}\p{N}])[.-]|[.-](?![\p{L}\p{N}])|[^\p{L}\p{N} ,.-]/gu
  return text.replace(specialCharacters, (character) => `#${character.codePointAt(0)};`)
}
