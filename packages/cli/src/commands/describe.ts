import { buildDiagram } from '../diagrams/diagram.ts'
import { renderDot, renderSvg } from '../diagrams/graphviz.ts'
import { renderMermaid } from '../diagrams/mermaid.ts'
import { createUsageError } from '../errors.ts'
import { loadTopologySummary } from '../input/load-topology-summary.ts'
import { describeApplication, isModulePath, loadApplication } from '../input/module.ts'
import { type Command, EXIT_CODES, parseChoiceOption } from './shared/command.ts'

const DIAGRAM_RENDERERS = { mermaid: renderMermaid, dot: renderDot, svg: renderSvg }

/** `millrace describe` */
export const describeCommand: Command = {
  summary: 'Print a topology as text, as JSON or as a diagram',
  operands: ['MODULE'],
  options: { format: { type: 'string' }, 'application-id': { type: 'string' } },
  help: `The output is deterministic, so it can be committed. Diagrams also accept saved JSON or Java's text as input.

  --format FORMAT       text (Java's; the default), json, mermaid, dot or svg
  --application-id ID   the prefix of the internal topic names in the JSON`,

  async run([path], flags, terminal): Promise<number> {
    const format = parseChoiceOption(flags, 'format', ['text', 'json', 'mermaid', 'dot', 'svg'])
    if (format !== 'text' && format !== 'json') {
      terminal.print(await DIAGRAM_RENDERERS[format](buildDiagram(await loadTopologySummary(path!))))
      return EXIT_CODES.ok
    }
    if (!isModulePath(path!)) {
      throw createUsageError(
        `${path}: --format ${format} needs a JavaScript or TypeScript file, named with its extension.`,
      )
    }
    const description = describeApplication(await loadApplication(path!), flags['application-id'] as string | undefined)
    terminal.print(format === 'text' ? description.toString() : `${JSON.stringify(description, null, 2)}\n`)
    return EXIT_CODES.ok
  },
}
