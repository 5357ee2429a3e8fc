import { execFileSync, spawnSync } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as delay } from 'node:timers/promises'
import { inspect } from 'node:util'
import { openPorts, silentLogger } from 'millrace/spi'
import { afterAll, beforeAll, describe, expect } from 'vitest'
import { type Child, ROOT } from '../support/child.ts'
import { compileJava, type JavaProgram } from '../support/java.ts'
import { type PrivateBroker, startPrivateBroker } from '../support/private-broker.ts'
import { startProxy } from '../support/proxy.ts'
import { TestTopics } from '../support/topics.ts'
import { waitFor } from '../support/wait.ts'
import { type Application, appTest } from './application.ts'

const hasJava = spawnSync('java', ['-version']).status === 0
const password = randomBytes(12).toString('hex')

// The user "owner" may do anything, and "guest" only what a test grants.
const createBrokerSettings = (keystore: string, saslAddress: string) => `
listeners=SASL_SSL://127.0.0.1:\${PORT},SASL_PLAINTEXT://${saslAddress},PLAINTEXT://127.0.0.1:\${SPARE_PORT},CONTROLLER://127.0.0.1:\${CONTROLLER_PORT}
listener.security.protocol.map=SASL_SSL:SASL_SSL,SASL_PLAINTEXT:SASL_PLAINTEXT,PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
sasl.enabled.mechanisms=SCRAM-SHA-256
listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
listener.name.sasl_plaintext.scram-sha-256.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
ssl.keystore.type=PEM
ssl.keystore.location=${keystore}
authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
super.users=User:ANONYMOUS;User:owner
`

describe.skipIf(!hasJava)('TLS with SASL/SCRAM', { concurrent: true }, () => {
  let directory: string
  let broker: PrivateBroker
  /** A listener without TLS, so that a proxy can parse the requests. */
  let saslAddress: string
  let client: Record<string, string>

  beforeAll(async () => {
    directory = mkdtempSync(join(tmpdir(), 'millrace-tls-'))
    const [key, certificate, keystore, settings] = ['key', 'certificate', 'keystore', 'settings'].map((name) =>
      join(directory, name),
    )
    const request = 'req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=broker -addext subjectAltName=IP:127.0.0.1'
    execFileSync('openssl', [...request.split(' '), '-keyout', key, '-out', certificate], { stdio: 'ignore' })
    writeFileSync(keystore, readFileSync(key, 'utf8') + readFileSync(certificate, 'utf8'))
    const port = execFileSync('bash', ['-c', 'source scripts/lib/servers.sh; find_free_port'], { cwd: ROOT })
    saslAddress = `127.0.0.1:${Number(port)}`
    writeFileSync(settings, createBrokerSettings(keystore, saslAddress))
    const users = ['owner', 'guest'].flatMap((name) => ['--user', `${name}=${password}`])
    broker = await startPrivateBroker('--properties', settings, ...users)
    client = {
      'security.protocol': 'sasl_ssl',
      'ssl.ca.location': certificate,
      'sasl.mechanisms': 'SCRAM-SHA-256',
      'sasl.username': 'owner',
      'sasl.password': password,
    }
  }, 300_000)

  afterAll(async () => {
    await broker?.stop()
    rmSync(directory, { recursive: true })
  })

  /** Starts with changed settings, and checks that the password is neither in the error nor in the log. */
  async function getStartError(app: Application, settings: Record<string, string>, config = {}) {
    const logLines = []
    const log = (...line) => logLines.push(line)
    const logger = { debug: log, info: log, warn: log, error: log, child: () => logger }
    const starting = app.start({ bootstrapServers: broker.address, client: settings, logger, ...config })
    const error = await starting.catch((error) => error)
    expect(inspect([error, logLines], { depth: null, maxArrayLength: null })).not.toContain(password)
    return error
  }

  appTest('supports an exactly-once application', async ({ app }) => {
    const topics = new TestTopics(broker.address, client)
    for (const topic of [app.input, app.output]) await topics.create(topic)
    await topics.produce(app.input, [{ key: 'key', value: 'a' }])
    await app.start({ bootstrapServers: broker.address, client, processingGuarantee: 'exactly_once_v2' })
    expect((await topics.readUntil(app.output, 1)).map(({ value }) => String(value))).toEqual(['a:1'])
  })

  appTest('names a wrong password', async ({ app }) => {
    const error = await getStartError(app, { ...client, 'sasl.password': `${password}-wrong` })
    expect(error).toMatchObject({ code: 'KAFKA_AUTHENTICATION_FAILED', kind: 'fatal' })
  })

  appTest('names a mechanism that the broker does not offer', async ({ app }) => {
    const error = await getStartError(app, { ...client, 'sasl.mechanisms': 'SCRAM-SHA-512' })
    expect(error).toMatchObject({ code: 'KAFKA_AUTHENTICATION_FAILED', message: expect.stringMatching(/SHA-256/) })
  })

  appTest.for([
    ['SaslHandshake', 17],
    ['SaslAuthenticate', 36],
  ])('treats a disconnect during %s as an outage', async ([, apiKey], { app }) => {
    const proxy = app.closeAfterTest(await startProxy(saslAddress))
    const { 'ssl.ca.location': _, ...credentials } = client
    const settings = { ...credentials, 'security.protocol': 'sasl_plaintext' }
    const ports = await openPorts({ bootstrapServers: proxy.address, client: settings })
    // The outage lasts until at least one reconnection attempt has failed.
    const restored = proxy
      .cutOnRequest((request) => request.apiKey === apiKey)
      .then(() => delay(1500))
      .then(proxy.restore)
    app.closeAfterTest(await ports.writer({ clientId: 'cut', logger: silentLogger, requestTimeoutMs: 60_000 }))
    await restored
  })

  appTest('names a certificate that is not trusted', async ({ app }) => {
    const { 'ssl.ca.location': _, ...clientWithoutCa } = client
    expect(await getStartError(app, clientWithoutCa)).toMatchObject({ code: 'KAFKA_TLS_FAILED', kind: 'fatal' })
  })

  appTest('names security.protocol when the client uses plaintext', async ({ app }) => {
    expect((await getStartError(app, {}, { requestTimeoutMs: 2000 })).message).toContain('"security.protocol"')
  })

  appTest('names a missing permission', async ({ app }) => {
    const error = await getStartError(app, { ...client, 'sasl.username': 'guest' })
    expect(error).toMatchObject({ code: 'KAFKA_NOT_AUTHORIZED', topic: expect.stringContaining(app.id) })
    const ports = await openPorts({ bootstrapServers: broker.address, client: { ...client, 'sasl.username': 'guest' } })
    const admin = app.closeAfterTest(
      await ports.admin({ clientId: 'guest', logger: silentLogger, requestTimeoutMs: 30_000 }),
    )
    await expect(admin.describeGroup(app.id)).rejects.toMatchObject({ code: 'KAFKA_NOT_AUTHORIZED' })
  })

  describe('with ACLs', () => {
    let program: JavaProgram
    let aclAdmin: Child

    beforeAll(async () => {
      program = await compileJava(new URL('AclAdmin.java', import.meta.url))
      aclAdmin = program.spawn([saslAddress, password])
    }, 300_000)

    afterAll(async () => {
      await aclAdmin?.kill()
      program?.remove()
    })

    /** Creates the topics and one input record, and grants `acls` besides those for the input, the output and the group. */
    async function prepareGuest(app, acls) {
      const topics = new TestTopics(broker.address, client)
      for (const topic of [app.input, app.output]) await topics.create(topic)
      await topics.produce(app.input, [{ key: 'key', value: 'a' }])
      const baseAcls = [
        `READ TOPIC LITERAL ${app.input}`,
        `WRITE TOPIC LITERAL ${app.output}`,
        `READ GROUP LITERAL ${app.id}`,
      ]
      for (const acl of [...baseAcls, ...acls]) {
        aclAdmin.send(acl)
        await waitFor(`the ACL ${acl}`, () => aclAdmin.lines.includes(acl))
      }
      const warnings = []
      const logger = { ...silentLogger, warn: (_, message) => warnings.push(message), child: () => logger }
      const config = {
        bootstrapServers: broker.address,
        client: { ...client, 'sasl.username': 'guest' },
        logger,
        logLevel: undefined,
      }
      const readOutput = async () => (await topics.readUntil(app.output, 1)).map(({ value }) => String(value))
      return { topics, warnings, config, readOutput }
    }

    const getInternalTopicAcls = (app) =>
      ['CREATE', 'READ', 'WRITE'].map((operation) => `${operation} TOPIC PREFIXED ${app.id}-`)
    const getTransactionAcl = (app) => `WRITE TRANSACTIONAL_ID PREFIXED ${app.id}-`

    appTest('runs without DescribeConfigs, and names that ACL', async ({ app }) => {
      const guest = await prepareGuest(app, [...getInternalTopicAcls(app), getTransactionAcl(app)])
      await app.start(guest.config)
      expect(await guest.readOutput()).toEqual(['a:1'])
      expect(guest.warnings).toContainEqual(expect.stringContaining('DescribeConfigs'))
    })

    appTest('runs without access to the metadata topic', async ({ app }) => {
      const changelogAcls = ['READ', 'WRITE'].map((operation) => `${operation} TOPIC LITERAL ${app.changelog}`)
      const guest = await prepareGuest(app, [...changelogAcls, getTransactionAcl(app)])
      await guest.topics.create(app.changelog, 1, { 'cleanup.policy': 'compact' })
      await app.start(guest.config)
      expect(await guest.readOutput()).toEqual(['a:1'])
    })

    appTest('names the ACL for transactional ids', async ({ app }) => {
      const guest = await prepareGuest(app, getInternalTopicAcls(app))
      await expect(app.start(guest.config)).rejects.toMatchObject({
        code: 'KAFKA_NOT_AUTHORIZED',
        message: expect.stringContaining(`transactional ids with the prefix "${app.id}-"`),
      })
    })

    appTest('prints the command that changes a setting if AlterConfigs is missing', async ({ app }) => {
      const describeAcl = `DESCRIBE_CONFIGS TOPIC PREFIXED ${app.id}`
      const guest = await prepareGuest(app, [...getInternalTopicAcls(app), getTransactionAcl(app), describeAcl])
      await guest.topics.create(`${app.id}-millrace-metadata`, 1, {
        'cleanup.policy': 'delete',
        'retention.ms': '604800000',
      })
      await app.start(guest.config)
      expect(await guest.readOutput()).toEqual(['a:1'])
      expect(guest.warnings).toContainEqual(expect.stringMatching(/kafka-configs.*cleanup.policy=compact/))
    })
  })
})
