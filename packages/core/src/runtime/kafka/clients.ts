import { getErrorMessage } from '#common'
import {
  type Admin,
  ClientSet,
  isKafkaError,
  KafkaError,
  type KafkaPorts,
  type Membership,
  type Reader,
  type Writer,
} from '#kafka'
import type { ResolvedConfig } from '../../config/streams.ts'

/** What a reader is for. */
export type ReaderRole = 'data' | 'restore' | 'global' | 'standby' | 'status'

/** Names the ACL or the broker settings whose absence can cause `error` when a transactional writer is opened. */
function describeTransactionRequirement(error: KafkaError, config: ResolvedConfig): string {
  const requirement =
    error.code === 'KAFKA_NOT_AUTHORIZED'
      ? `the Write and Describe ACLs on transactional ids with the prefix "${config.applicationId}-"`
      : error.kind === 'retriable'
        ? 'at least as many running brokers as transaction.state.log.replication.factor and transaction.state.log.min.isr, which default to 3 and 2'
        : `brokers that support transactions, with a transaction.max.timeout.ms of at least transactionTimeoutMs (${config.transactionTimeoutMs})`
  return `Exactly-once mode requires ${requirement}. To run without transactions, set processingGuarantee to 'at_least_once'.`
}

/** Opens an instance's clients, and closes every one, even one that is still opening when the instance stops. */
export class Clients {
  private readonly clientSet: ClientSet
  private readonly config: ResolvedConfig

  constructor(ports: KafkaPorts, config: ResolvedConfig) {
    this.clientSet = new ClientSet(ports, config, config.applicationId)
    this.config = config
  }

  admin(): Promise<Admin> {
    return this.clientSet.openAdmin('admin')
  }

  reader(role: ReaderRole): Promise<Reader> {
    return this.clientSet.openReader(role)
  }

  /** The caller closes the previous one first. */
  async writer(processId: string | undefined): Promise<Writer> {
    const { exactlyOnce, applicationId, transactionTimeoutMs } = this.config
    if (!exactlyOnce) return this.clientSet.openWriter('producer')
    try {
      const transaction = { id: `${applicationId}-${processId}`, timeoutMs: transactionTimeoutMs }
      return await this.clientSet.openWriter('producer', transaction)
    } catch (error) {
      if (!isKafkaError(error, 'retriable', 'fatal')) throw error
      const message = `${error.message} ${describeTransactionRequirement(error, this.config)}`
      throw new KafkaError(error.code, error.kind, message, { cause: error })
    }
  }

  /** The caller closes the previous one first. */
  metadataWriter(): Promise<Writer> {
    return this.clientSet.openWriter('metadata-producer')
  }

  /** The caller closes the previous one first. */
  metadataReader(): Promise<Reader> {
    return this.clientSet.openReader('metadata')
  }

  /** The caller closes the previous one first. */
  keySampleReader(): Promise<Reader> {
    return this.clientSet.openReader('key-sample')
  }

  /** The caller closes the previous one first. */
  statusWriter(): Promise<Writer> {
    return this.clientSet.openWriter('status-producer')
  }

  /** The caller closes the previous one first. */
  membership(clientId: string, instanceId: string | undefined): Promise<Membership> {
    return this.clientSet.openMembership('member', { clientId, instanceId })
  }

  closeAll(leaveGroup: boolean): Promise<void> {
    const logError = (error: unknown): void =>
      this.config.logger.warn({ cause: getErrorMessage(error) }, 'Could not close a client')
    return this.clientSet.closeAll(logError, { leaveGroup })
  }
}
