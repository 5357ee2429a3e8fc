import type * as Viz from '@viz-js/viz'
import { CommandError } from '../errors.ts'
import { importOptionalPackage } from '../optional-packages.ts'
import { COLORS, type Diagram, type Shape, type ShapeKind } from './diagram.ts'

// Graphviz's layout time is superlinear in the graph size.
const MAX_LAID_OUT_SHAPES = 1000
const MAX_LAID_OUT_LINKS = 1500

const FONT = 'Helvetica'
const GROUP_STYLE = 'labeljust=l, margin=12, style="filled,rounded", fillcolor="#f6f8fa", color="#b8c0c8"'

const SHAPE_ATTRIBUTES: Readonly<Record<ShapeKind, string>> = {
  topic: 'shape=box, style="filled"',
  internalTopic: 'shape=box, style="filled,dashed"',
  source: 'shape=box, style="filled,rounded"',
  processor: 'shape=box, style="filled,rounded"',
  sink: 'shape=box, style="filled,rounded"',
  store: 'shape=cylinder, style="filled"',
}

/** Renders a diagram as Graphviz DOT. */
export function renderDot({ groups, topicShapes, links }: Diagram): string {
  return [
    'digraph topology {',
    `  graph [fontname="${FONT}", fontsize=10, bgcolor="white", nodesep=0.3, ranksep=0.35, pad=0.2, newrank=true]`,
    `  node [fontname="${FONT}", fontsize=12, margin="0.22,0.06", height=0.35]`,
    '  edge [color="#444444", arrowsize=0.7]',
    ...topicShapes.map((shape) => `  ${formatShape(shape)}`),
    ...groups.flatMap(({ id, title, global, shapes }) => [
      `  subgraph ${id} {`,
      // A global store's cluster has no outgoing edge, so no edge crosses a title at the bottom.
      `    graph [label=${formatLabel([title])}, labelloc=${global ? 'b' : 't'}, ${GROUP_STYLE}]`,
      ...shapes.map((shape) => `    ${formatShape(shape)}`),
      '  }',
    ]),
    ...links.map(
      ({ from, to, isStateLink }) => `  ${from} -> ${to}${isStateLink ? ' [style=dashed, color="#6f42b5"]' : ''}`,
    ),
    '}\n',
  ].join('\n')
}

/** Renders a diagram as SVG, using the WebAssembly build of Graphviz. */
export async function renderSvg(diagram: Diagram): Promise<string> {
  const shapeCount = diagram.groups.reduce((sum, group) => sum + group.shapes.length, diagram.topicShapes.length)
  if (shapeCount > MAX_LAID_OUT_SHAPES || diagram.links.length > MAX_LAID_OUT_LINKS) {
    throw new CommandError(
      'PICTURE_TOO_LARGE',
      `An SVG is limited to ${MAX_LAID_OUT_SHAPES} nodes and ${MAX_LAID_OUT_LINKS} edges, but this diagram has ` +
        `${shapeCount} and ${diagram.links.length}. Use --format dot, and lay it out with Graphviz.`,
    )
  }
  const { instance } = await importOptionalPackage<typeof Viz>('@viz-js/viz', 'An SVG')
  const svg = (await instance()).renderString(renderDot(diagram), { format: 'svg' })
  // The comments name Graphviz's version, and the titles would show generated ids as tooltips.
  return svg.slice(svg.indexOf('<svg')).replace(/<!--.*?-->\n?|<title>.*?<\/title>\n?/gs, '')
}

function formatShape({ id, kind, lines }: Shape): string {
  const [fill, stroke] = COLORS[kind]
  return `${id} [label=${formatLabel(lines)}, ${SHAPE_ATTRIBUTES[kind]}, fillcolor="${fill}", color="${stroke}"]`
}

// Graphviz reads backslash escapes and HTML entities in a label.
function formatLabel(lines: readonly string[]): string {
  return `"${lines.map((line) => line.replace(/["\\]/g, '\\$&').replaceAll('&', '&amp;')).join('\\n')}"`
}
