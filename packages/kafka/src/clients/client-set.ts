import type {
  Admin,
  ClientOptions,
  KafkaPorts,
  Membership,
  MembershipOptions,
  Reader,
  Writer,
  WriterOptions,
} from '../ports/ports.ts'
import type { ResolvedConnection } from './connection.ts'

interface Closable {
  close(options?: { readonly leaveGroup?: boolean }): Promise<void>
}

/**
 * Opens the clients of one consumer group and closes them together. `role` is the suffix of a client's id. The set
 * tracks one client per type and role, so the caller closes a client before it opens the replacement.
 */
export class ClientSet {
  private readonly ports: KafkaPorts
  private readonly connection: ResolvedConnection
  private readonly groupId: string
  private readonly clients = new Map<string, Promise<Closable>>()

  constructor(ports: KafkaPorts, connection: ResolvedConnection, groupId: string) {
    this.ports = ports
    this.connection = connection
    this.groupId = groupId
  }

  openAdmin(role: string): Promise<Admin> {
    return this.track(`admin ${role}`, this.ports.admin(this.getOptions(role)))
  }

  openReader(role: string): Promise<Reader> {
    return this.track(`reader ${role}`, this.ports.reader({ ...this.getOptions(role), groupId: this.groupId }))
  }

  openWriter(role: string, transaction?: WriterOptions['transaction']): Promise<Writer> {
    return this.track(`writer ${role}`, this.ports.writer({ ...this.getOptions(role), transaction }))
  }

  openMembership(role: string, overrides: Partial<MembershipOptions> = {}): Promise<Membership> {
    const { sessionTimeoutMs, maxPollIntervalMs } = this.connection
    const options = { ...this.getOptions(role), groupId: this.groupId, sessionTimeoutMs, maxPollIntervalMs }
    return this.track(`membership ${role}`, this.ports.membership({ ...options, ...overrides }))
  }

  /** Closes every client, including those that are still opening. Never rejects: each failure goes to `onError`. */
  async closeAll(onError: (error: unknown) => void, options?: { readonly leaveGroup?: boolean }): Promise<void> {
    const closeClient = async (pendingClient: Promise<Closable>): Promise<void> => {
      const client = await pendingClient.catch(() => undefined)
      await client?.close(options).catch(onError)
    }
    await Promise.all(this.clients.values().map(closeClient))
  }

  private getOptions(role: string): ClientOptions {
    const { clientId, logger, requestTimeoutMs } = this.connection
    return { clientId: `${clientId}-${role}`, logger, requestTimeoutMs }
  }

  private track<Client extends Closable>(key: string, pendingClient: Promise<Client>): Promise<Client> {
    this.clients.set(key, pendingClient)
    return pendingClient
  }
}
