import { type ChildProcess, spawn } from 'node:child_process'
import { requireFrom, SerialQueue } from '#common'
import type { TopicPartition } from '../../ports/ports.ts'
import type { Connection } from '../connection.ts'
import type { GroupResult } from '../driver.ts'
import { CODES, createClosedError } from '../errors.ts'

/** The client's description of a group. */
interface GroupDescription {
  readonly state: number
  readonly members: readonly {
    readonly memberId: string
    readonly clientId: string
    readonly clientHost: string
    readonly groupInstanceId?: string
    readonly assignment: { readonly topicPartitions: readonly TopicPartition[] }
  }[]
}

interface HelperResponse {
  /** Marks a token request from the helper, which is not a response. */
  readonly needsToken?: true
  readonly error?: { readonly code?: number | undefined; readonly message: string }
  readonly group?: GroupDescription
}

/**
 * The helper's source, inlined so that no build or bundle can omit it. Before its first describe request it fetches the
 * group's offsets, which fails for the same reasons, such as a missing permission, but reports them without crashing. A
 * request holds the lock that setting a token needs, so the first request waits for the token.
 */
const HELPER = `
let admin, deliverToken, afterToken
const requestToken = (_, done) => {
  deliverToken = done
  process.send({ needsToken: true })
}
process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'))
process.on('message', ({ clientPath, settings, usesTokens, groupId, timeout, token }) => {
  if (token) {
    deliverToken(null, token)
    afterToken?.()
    afterToken = undefined
    return
  }
  const fail = ({ code, message }) => process.send({ error: { code, message } })
  const describe = () =>
    admin.describeGroups([groupId], { timeout }, (error, result) =>
      error ? fail(error) : process.send({ group: result.groups[0] }),
    )
  if (admin) return describe()
  try {
    if (usesTokens) settings.oauthbearer_token_refresh_cb = requestToken
    admin = require(clientPath).AdminClient.create(settings)
  } catch (error) {
    return fail({ message: error.message })
  }
  const begin = () =>
    admin.listConsumerGroupOffsets([{ groupId }], { timeout }, (error) => (error ? fail(error) : describe()))
  if (usesTokens) afterToken = begin
  else begin()
})`

const STARTUP_TIMEOUT_MS = 10_000
const IDLE_TIMEOUT_MS = 10_000
const RESOURCE_ERROR_CODES = new Set(['EAGAIN', 'EMFILE', 'ENFILE', 'ENOMEM'])

function toGroupResult({ state, members }: GroupDescription): GroupResult {
  return {
    state,
    members: members.map(({ memberId, clientId, clientHost, groupInstanceId, assignment }) => ({
      memberId,
      clientId,
      host: clientHost,
      instanceId: groupInstanceId,
      partitions: assignment.topicPartitions,
    })),
  }
}

/**
 * Describes groups in a helper process, which stops when idle. The client crashes its process whenever this request
 * fails: immediately for an error such as a lost connection or a loading coordinator, and after a timeout as soon as
 * the coordinator is available again. It has no other API to list a group's members (1.11.1, src/common.cc, and
 * librdkafka 2.16.0, rdkafka_admin.c).
 */
export class GroupDescriber {
  private readonly connection: Connection
  private readonly requests = new SerialQueue()
  private helper: ChildProcess | undefined
  private idleTimer: NodeJS.Timeout | undefined

  constructor(connection: Connection) {
    this.connection = connection
  }

  /** Rejects with an error like the client's own. */
  describe(groupId: string, timeoutMs: number): Promise<GroupResult> {
    return this.requests.run(async () => {
      if (this.connection.isClosed) throw createClosedError()
      clearTimeout(this.idleTimer)
      try {
        const { error, group } = await this.connection.waitWithTimeout(
          this.sendRequest(groupId, timeoutMs),
          timeoutMs + STARTUP_TIMEOUT_MS,
        )
        if (error) throw Object.assign(new Error(error.message), { code: error.code })
        this.idleTimer = setTimeout(() => this.stop(), IDLE_TIMEOUT_MS).unref()
        return toGroupResult(group!)
      } catch (error) {
        // A running helper waits its full timeout for a removed coordinator; a new helper finds the current one.
        this.stop()
        throw error
      }
    })
  }

  stop(): void {
    this.helper?.kill('SIGKILL')
    this.helper = undefined
  }

  private sendRequest(groupId: string, timeout: number): Promise<HelperResponse> {
    const helper = this.helper?.connected ? this.helper : this.start()
    const clientPath = requireFrom(import.meta.url).resolve('@confluentinc/kafka-javascript')
    const { settings, usesTokens } = this.connection
    return new Promise((resolve) => {
      const finish = (response: HelperResponse): void => {
        // Node.js sends messages of its own on this channel, for example under `node --watch`.
        if (!response.error && !response.group) return
        helper.off('message', finish).off('exit', onExit).off('error', onError)
        resolve(response)
      }
      const onExit = (): void =>
        finish({ error: { code: CODES.ERR__TRANSPORT, message: "The request to the group's coordinator failed" } })
      const onError = ({ code: reason, message }: NodeJS.ErrnoException): void => {
        const code = RESOURCE_ERROR_CODES.has(reason!) ? CODES.ERR__CRIT_SYS_RESOURCE : undefined
        if (helper.pid === undefined) finish({ error: { code, message: `No helper process could start: ${message}` } })
        else onExit()
      }
      helper.on('message', finish).on('exit', onExit).on('error', onError)
      // The settings hold secrets, so they go through the channel, not the command line.
      if (helper.connected) helper.send({ clientPath, settings, usesTokens, groupId, timeout })
    })
  }

  private start(): ChildProcess {
    // Options such as a debugger's port or a preloaded agent are meant for the application alone.
    const env = { ...process.env, NODE_OPTIONS: '' }
    // Under Yarn's Plug'n'Play, no package can be found without its preloaded resolver.
    const resolver = process.versions.pnp ? ['--require', requireFrom(import.meta.url).resolve('pnpapi')] : []
    const args = [...resolver, '--input-type=commonjs', '--eval', HELPER]
    const helper = spawn(process.execPath, args, { env, stdio: ['ignore', 'ignore', 'ignore', 'ipc'] })
    this.helper = helper
    helper.on('message', ({ needsToken }: HelperResponse) => {
      if (needsToken) this.connection.supplyToken((token) => helper.connected && helper.send({ token }))
    })
    return helper.on('error', () => {})
  }
}
