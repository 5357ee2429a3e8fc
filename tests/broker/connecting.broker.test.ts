// Tests the authentication methods of docs/connecting.md on a broker that enables all of them.
import { execFileSync, spawnSync } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { inspect } from 'node:util'
import { readConfigFile } from 'millrace/cli'
import { StreamLoader } from 'millrace/loader'
import { Serdes } from 'millrace/serdes'
import { openPorts, silentLogger } from 'millrace/spi'
import { afterAll, beforeAll, describe, expect } from 'vitest'
import { MemoryStorage } from '../loader/support/harness.ts'
import { ROOT } from '../support/child.ts'
import { startPrivateBroker } from '../support/private-broker.ts'
import { TestTopics } from '../support/topics.ts'
import { waitFor } from '../support/wait.ts'
import { appTest } from './application.ts'

const hasJava = spawnSync('java', ['-version']).status === 0
const password = randomBytes(12).toString('hex')
const MODULES = 'org.apache.kafka.common.security'
const TOOL = { clientId: 'test', logger: silentLogger, requestTimeoutMs: 60_000 }

// Without a custom validator, the broker accepts unsigned tokens. It closes each session when its token expires.
const createBrokerSettings = (directory) => `
listeners=SASL_SSL://127.0.0.1:\${PORT},SSL://127.0.0.1:\${SPARE_PORT},CONTROLLER://127.0.0.1:\${CONTROLLER_PORT}
listener.security.protocol.map=SASL_SSL:SASL_SSL,SSL:SSL,CONTROLLER:PLAINTEXT
inter.broker.listener.name=SSL
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-512,OAUTHBEARER
listener.name.sasl_ssl.plain.sasl.jaas.config=${MODULES}.plain.PlainLoginModule required user_app="${password}";
listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config=${MODULES}.scram.ScramLoginModule required;
listener.name.sasl_ssl.oauthbearer.sasl.jaas.config=${MODULES}.oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="broker";
listener.name.sasl_ssl.oauthbearer.connections.max.reauth.ms=3600000
listener.name.ssl.ssl.client.auth=required
ssl.keystore.type=PKCS12
ssl.keystore.location=${directory}/user.p12
ssl.keystore.password=${password}
ssl.truststore.type=PEM
ssl.truststore.location=${directory}/ca.pem
`

function createUnsignedToken(lifetimeMs) {
  const encodeSegment = (json) => Buffer.from(JSON.stringify(json)).toString('base64url')
  const exp = Math.ceil((Date.now() + lifetimeMs) / 1000)
  return { token: `${encodeSegment({ alg: 'none' })}.${encodeSegment({ sub: 'app', exp })}.`, expiresAtMs: exp * 1000 }
}

describe.skipIf(!hasJava)('logins', { concurrent: true }, () => {
  const context = {}

  beforeAll(async () => {
    const directory = mkdtempSync(join(tmpdir(), 'millrace-logins-'))
    const openssl = (args) => execFileSync('openssl', args.split(' '), { cwd: directory, stdio: 'ignore' })
    openssl(
      'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=app -addext subjectAltName=IP:127.0.0.1 -keyout key -out ca.pem',
    )
    openssl(`pkcs12 -export -in ca.pem -inkey key -passout pass:${password} -out user.p12`)
    openssl(`pkcs12 -export -in ca.pem -nokeys -passout pass:${password} -out ca.p12`)
    writeFileSync(join(directory, 'broker'), createBrokerSettings(directory))
    context.directory = directory
    context.broker = await startPrivateBroker('--properties', join(directory, 'broker'), '--user', `app=${password}`)
    context.tlsAddress = /,SSL:\/\/([\d.:]+)/.exec(
      readFileSync(join(context.broker.directory, 'server.properties'), 'utf8'),
    )[1]
    context.trust = { 'ssl.ca.location': join(directory, 'ca.pem') }
    const login = { 'sasl.mechanism': 'PLAIN', 'sasl.username': 'app', 'sasl.password': password }
    // One connection for all tests: a TLS handshake with a broker that has just started is slow.
    const client = { 'security.protocol': 'sasl_ssl', ...context.trust, ...login }
    context.admin = await (await openPorts({ bootstrapServers: context.broker.address, client })).admin(TOOL)
    context.topics = new TestTopics(context.broker.address, client)
    context.issuer = createServer((request, response) => {
      response.statusCode = request.headers.authorization === `Basic ${btoa(`app:${password}`)}` ? 200 : 401
      response.setHeader('Content-Type', 'application/json')
      response.end(JSON.stringify({ access_token: createUnsignedToken(600_000).token }))
    })
    await new Promise((resolve) => context.issuer.listen(0, '127.0.0.1', resolve))
  }, 300_000)

  afterAll(async () => {
    context.issuer?.close()
    await context.admin?.close()
    await context.broker?.stop()
    rmSync(context.directory, { recursive: true })
  })

  /** Returns a function that produces one more record and checks the complete output. */
  async function startCounting(app, config) {
    for (const name of [app.input, app.output]) await context.admin.createTopic({ name, partitionCount: 1 })
    const instance = await app.start({ processingGuarantee: 'exactly_once_v2', ...config })
    const expected = []
    return async () => {
      expected.push(`a:${expected.length + 1}`)
      await context.topics.produce(app.input, [{ key: 'key', value: 'a' }])
      const output = await Promise.race([context.topics.readUntil(app.output, expected.length), instance.failure])
      if (!Array.isArray(output)) throw output
      expect(output.map(({ value }) => String(value))).toEqual(expected)
    }
  }

  const page = readFileSync(join(ROOT, 'docs/connecting.md'), 'utf8')

  appTest.for(['Confluent Cloud', 'Amazon MSK', 'Strimzi', 'OIDC'])(
    'the config for %s works',
    async (name, { app }) => {
      const file = join(context.directory, `${app.id}.properties`)
      const javaValues =
        'delivery.timeout.ms=120000\nbatch.size=0\nconnections.max.idle.ms=-1\nfetch.max.bytes=1\nreconnect.backoff.ms=2500\n'
      writeFileSync(file, /```properties\n(.*?)```/s.exec(page.split(`## ${name}\n`)[1])[1] + javaValues)
      const env = {
        KAFKA_BROKERS: name === 'Strimzi' ? context.tlsAddress : context.broker.address,
        SECRETS: context.directory,
        TOKEN_ENDPOINT: `http://127.0.0.1:${context.issuer.address().port}/token`,
      }
      for (const key of ['API_KEY', 'KAFKA_USER', 'CLIENT_ID']) env[key] = 'app'
      for (const key of ['API_SECRET', 'KAFKA_PASSWORD', 'CA_PASSWORD', 'USER_PASSWORD', 'CLIENT_SECRET'])
        env[key] = password
      const { config, unmapped } = readConfigFile(file, { env })
      expect([config.bootstrapServers, unmapped]).toEqual([env.KAFKA_BROKERS, []])
      // The services have certificates that every system trusts.
      const client = { ...config.client, ...(name !== 'Strimzi' && context.trust) }
      await (await startCounting(app, { ...config, client }))()
    },
  )

  appTest.for(['auto', 'binding'])(
    'every client refreshes its token, also after a provider outage longer than the token lifetime (reader: %s)',
    { timeout: 300_000 },
    async (reader, { app }) => {
      const issuedTokens = []
      const logLines = []
      let isDown = false
      const oauthBearerProvider = async () => {
        if (isDown) throw new Error('The issuer is down.')
        issuedTokens.push({ ...createUnsignedToken(12_000), extensions: { logicalCluster: 'one' } })
        return issuedTokens.at(-1)
      }
      const log = (...line) => logLines.push(line)
      const logger = { debug: log, info: log, warn: log, error: log, child: () => logger }
      const connection = {
        bootstrapServers: context.broker.address,
        client: context.trust,
        oauthBearerProvider,
        reader,
        logger,
      }
      const countOne = await startCounting(app, connection)
      const storage = new MemoryStorage()
      const serdes = { keyDeserializer: Serdes.string, valueDeserializer: Serdes.string }
      const loader = app.closeAfterTest(
        new StreamLoader(storage.sink(), {
          ...connection,
          ...serdes,
          groupId: `${app.id}-loader`,
          topics: [app.output],
        }),
      )
      await loader.start()
      const admin = app.closeAfterTest(await (await openPorts(connection)).admin(TOOL))
      const waitForExpiry = ({ expiresAtMs }) => waitFor('a token to expire', () => Date.now() > expiresAtMs + 2000)

      await countOne()
      await admin.describeGroup(app.id)
      await waitForExpiry(issuedTokens.at(-1))
      await countOne()
      expect((await admin.describeGroup(app.id)).members).toHaveLength(1)

      isDown = true
      await waitForExpiry(issuedTokens.at(-1))
      const counted = countOne()
      await waitFor('an authentication failure', () =>
        logLines.some(([, message]) => /SASL/.test(message) && /token|expire/i.test(message)),
      )
      isDown = false
      await counted
      await waitFor('the loader', () => storage.items.length === 3)
      expect(storage.items).toEqual(['a:1', 'a:2', 'a:3'])
      const logged = inspect(logLines, { depth: null, maxArrayLength: null })
      expect(logged).toContain('The oauthBearerProvider failed')
      expect(logged).not.toContain('The issuer is down.')
      for (const { token } of issuedTokens) expect(logged).not.toContain(token)
    },
  )

  appTest.for([
    ['TOKEN_UNAVAILABLE', 'The oauthBearerProvider failed', () => Promise.reject(new Error('No role.')), 300],
    [
      'KAFKA_AUTHENTICATION_FAILED',
      'oauthBearerProvider',
      async () => ({ ...createUnsignedToken(600_000), token: 'wrong' }),
      60_000,
    ],
  ])('start() rejects with %s', async ([code, expectedText, oauthBearerProvider, requestTimeoutMs], { app }) => {
    const config = {
      bootstrapServers: context.broker.address,
      client: context.trust,
      oauthBearerProvider,
      requestTimeoutMs,
    }
    await expect(app.start(config)).rejects.toMatchObject({ code, message: expect.stringContaining(expectedText) })
  })
})
