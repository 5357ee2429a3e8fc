// Renders api-extractor's model of the public API as the Markdown pages of docs/reference.

/** A declaration in api-extractor's model. */
export interface ApiItem {
  readonly kind: string
  readonly name?: string
  readonly docComment: string
  readonly excerptTokens: readonly { readonly text: string }[]
  readonly members?: readonly ApiItem[]
}

/** The declarations of one entry point. */
export interface EntryPointModel {
  /** The import specifier, such as `millrace/dsl`. */
  readonly name: string
  readonly pageName: string
  readonly items: readonly ApiItem[]
}

const GENERATED_NOTICE = '<!-- `scripts/check-api --update` generates this page from the doc comments. -->'
const DEFAULT_CONSTRUCTOR_COMMENT = 'Constructs a new instance'
const BLOCK_TAG = /^@(\w+)\s*/m
const TAG_LABELS: Readonly<Record<string, string>> = {
  returns: '**Returns** ',
  throws: '**Throws** ',
  deprecated: '**Deprecated.** ',
}

function getSignature({ excerptTokens }: ApiItem): string {
  const text = excerptTokens.map((token) => token.text).join('')
  return text.replace(/^(export )?(declare )?|;?\s*$/g, '').replace(/import\([^)]*\)\./g, '')
}

function renderBlock(tag: string, text: string): string {
  if (tag === 'param' || tag === 'typeParam') return text.replace(/^(\S+)\s+(- )?/, '**Parameter** `$1`: ')
  // scripts/check-docs compiles only fenced code.
  if (tag === 'example' && !text.includes('```ts')) throw new Error(`An @example lacks a ts code fence: ${text}`)
  return text === '' ? '' : (TAG_LABELS[tag] ?? '') + text
}

/** Returns the paragraphs of a doc comment, with a label for each tag. */
function renderComment({ docComment }: ApiItem): string[] {
  const text = docComment.replace(/^ ?(\/\*\*|\*\/|\* ?)/gm, '').replace(/\{@link ([^}|\s]+)[^}]*\}/g, '`$1`')
  const [summary = '', ...tagsAndTexts] = text.split(BLOCK_TAG).map((part) => part.trim())
  const blocks = tagsAndTexts.flatMap((tag, index) =>
    index % 2 === 0 ? renderBlock(tag, tagsAndTexts[index + 1]!) : [],
  )
  return [summary, ...blocks].filter(
    (paragraph) => paragraph !== '' && !paragraph.startsWith(DEFAULT_CONSTRUCTOR_COMMENT),
  )
}

function renderMember(member: ApiItem): string {
  const signature = getSignature(member)
    .replace(/\/\*\*.*?\*\//gs, '')
    .replace(/\s+/g, ' ')
  const isOptionalProperty = /^(readonly )?\w+\?:/.test(signature)
  const shortSignature = isOptionalProperty ? signature.replace(/ \| undefined$/, '') : signature
  const code = shortSignature.replace(/^readonly /, '')
  const paragraphs = renderComment(member)
    .join('\n\n')
    .replace(/^(?=.)/gm, '  ')
  return `- ${code.includes('`') ? `\`\` ${code} \`\`` : `\`${code}\``}${paragraphs && `\\\n${paragraphs}`}`
}

/** Renders the declarations that share `name`, such as overloads, or a value and its type. */
function renderSection(name: string, items: readonly ApiItem[]): string[] {
  return [
    `## ${name}`,
    ...items.flatMap((item) => [
      `\`\`\`ts signature\n${getSignature(item)}\n\`\`\``,
      ...renderComment(item),
      ...(item.members?.length ? [item.members.map(renderMember).join('\n')] : []),
    ]),
  ]
}

function renderPage({ name, items }: EntryPointModel): string {
  const sections = [...Map.groupBy(items, (item) => item.name!)].sort(([a], [b]) => a.localeCompare(b, 'en'))
  const links = sections.map(([itemName]) => `[${itemName}](#${itemName.toLowerCase()})`)
  const body = sections.flatMap(([itemName, declarations]) => renderSection(itemName, declarations))
  return `${[`# The entry point ${name}`, GENERATED_NOTICE, links.join(' · '), ...body].join('\n\n')}\n`
}

/** Returns the text of each page by its file name. */
export function renderReference(models: readonly EntryPointModel[]): Map<string, string> {
  const links = models.map(({ name, pageName }) => `- [\`${name}\`](${pageName})`).join('\n')
  return new Map([
    ['README.md', `# API reference\n\n${GENERATED_NOTICE}\n\nEach entry point has one page.\n\n${links}\n`],
    ...models.map((model) => [model.pageName, renderPage(model)] as const),
  ])
}
