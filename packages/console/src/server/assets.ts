import { readdirSync, readFileSync } from 'node:fs'

/** The content type of an asset, by its extension. */
export const CONTENT_TYPES: Readonly<Record<string, string>> = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.txt': 'text/plain; charset=utf-8',
  '.svg': 'image/svg+xml',
}

/** Returns the text of each asset by its file name. The source tree has no built assets, so there they are bundled. */
export async function loadAssets(): Promise<ReadonlyMap<string, string>> {
  if (import.meta.url.endsWith('.ts')) {
    const { bundlePage } = await import(new URL('../../page/bundle.mjs', import.meta.url).href)
    return bundlePage()
  }
  const directory = new URL('../assets/', import.meta.url)
  return new Map(readdirSync(directory).map((name) => [name, readFileSync(new URL(name, directory), 'utf8')]))
}
