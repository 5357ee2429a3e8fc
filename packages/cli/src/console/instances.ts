import { getRedactedMessage, StoreError } from '#common'
import {
  createScanStepQuery,
  type Diagnostics,
  isLoopback,
  parseHost,
  type ScanStep,
  type ScanStepRequest,
} from '#core/internal'
import type { InstanceStatus } from '../cluster/status.ts'

/** The environment variable with the bearer token that `millrace run` requires and `millrace ui` sends. */
export const TOKEN_VARIABLE = 'MILLRACE_DIAGNOSTICS_TOKEN'

/** The path at which `millrace run` serves the diagnostics handler. */
export const DIAGNOSTICS_PATH = '/millrace/diagnostics'

const REQUEST_TIMEOUT_MS = 10_000
const PLACEHOLDER = /\{(host|port)\}/

/** Runs one step of a remote scan on an instance. */
export type ScanStepReader = (
  store: string,
  partition: number,
  request: ScanStepRequest,
  signal: AbortSignal,
) => Promise<ScanStep>

/** An instance's response, or the reason why there is none. */
export interface InstanceReport {
  /** Undefined for a fixed address. Its member is then the owner of the tasks that it reports. */
  readonly memberId?: string | undefined
  readonly address?: string | undefined
  readonly diagnostics?: Diagnostics | undefined
  /** Set if the instance exposes its stores. */
  readonly readScanStep?: ScanStepReader | undefined
  readonly error?: string | undefined
}

/** Reads the figures of the group's `members`. It never rejects. */
export type InstanceReader = (members: readonly InstanceStatus[]) => Promise<InstanceReport[]>

/** Replaces `{host}` and `{port}` in `template`. */
export function expandUrlTemplate(template: string, host: string, port: number): string {
  return template.replaceAll('{host}', () => host).replaceAll('{port}', String(port))
}

function formatFetchError(error: unknown): string {
  return `The request failed: ${getRedactedMessage((error as Error).cause ?? error)}.`
}

/** Creates the reader for `urls`. One with placeholders is expanded with each member's `applicationServer`. */
export function createHttpInstanceReader(
  applicationId: string,
  urls: readonly string[],
  token: string | undefined,
): InstanceReader {
  const template = urls.find((url) => PLACEHOLDER.test(url))
  const fixedUrls = [...new Set(urls)].filter((url) => !PLACEHOLDER.test(url))

  async function fetchJson(url: string | URL): Promise<[response: Response, body: any]> {
    // A redirect could carry the token to another host.
    const response = await fetch(url, {
      headers: token ? { authorization: `Bearer ${token}` } : {},
      redirect: 'manual',
      signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
    })
    return [response, await response.json().catch(() => undefined)]
  }

  function createScanStepReader(address: string): ScanStepReader {
    return async (store, partition, request, signal) => {
      signal.throwIfAborted()
      const query = createScanStepQuery(store, request)
      const url = new URL(address)
      const parameters = { store, partition, ...(await query.encodeParameters(signal)) }
      for (const [name, value] of Object.entries(parameters)) url.searchParams.set(name, String(value))
      const [response, body] = await fetchJson(url).catch(
        (error) => [undefined, { error: formatFetchError(error) }] as const,
      )
      if (response?.ok && body?.rows) return query.decodeResult(body, signal)
      const message = `The instance at ${url.host} did not serve the scan. ${body?.error ?? `HTTP ${response?.status}`}`
      throw new StoreError('REMOTE_QUERY_FAILED', message, { store, partition })
    }
  }

  async function fetchReport(address: string): Promise<InstanceReport> {
    try {
      const [response, diagnostics]: [Response, Diagnostics | undefined] = await fetchJson(address)
      if (response.status === 401 || response.status === 403)
        return { address, error: `It rejected the request. Set ${TOKEN_VARIABLE} to the instance's token.` }
      if (!response.ok || !Array.isArray(diagnostics?.metrics?.tasks))
        return {
          address,
          error: `It serves no diagnostics at this address (HTTP ${response.status}). "millrace run" needs ${TOKEN_VARIABLE}.`,
        }
      if (diagnostics.applicationId !== applicationId) return { address, error: 'It runs another application.' }
      return {
        address,
        diagnostics,
        readScanStep: diagnostics.exposesStores ? createScanStepReader(address) : undefined,
      }
    } catch (error) {
      return { address, error: formatFetchError(error) }
    }
  }

  async function fetchMemberReport(
    { applicationServer }: InstanceStatus,
    isDuplicate: boolean,
  ): Promise<InstanceReport> {
    const server = parseHost(applicationServer ?? undefined)
    if (!server) return { error: 'It sets no applicationServer. Pass its address as --instance.' }
    if (isDuplicate) return { error: 'Another member has the same applicationServer.' }
    if (template === undefined && token && !isLoopback(server.host))
      return { error: `The token would go to ${server.host} unencrypted. Pass a URL template as --instance.` }
    return fetchReport(
      expandUrlTemplate(template ?? `http://{host}:{port}${DIAGNOSTICS_PATH}`, server.host, server.port),
    )
  }

  return (members) =>
    Promise.all([
      ...fixedUrls.map(fetchReport),
      ...(template === undefined && fixedUrls.length > 0 ? [] : members).map(async (member, index) => ({
        memberId: member.memberId,
        ...(await fetchMemberReport(
          member,
          members.findIndex((other) => other.applicationServer === member.applicationServer) < index,
        )),
      })),
    ])
}
