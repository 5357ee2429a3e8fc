// biome-ignore-all lint/suspicious/noTemplateCurlyInString: config files name variables this way

import { expect, it } from 'vitest'
import { TimestampExtractors } from '#core'
import { resolveConfig } from '#core/internal'
import { openPorts } from '#core/spi'
import { CLIENT_SETTINGS } from '../src/config/client-settings.ts'
import { readConfigFile } from '../src/config/read-config.ts'
import { STREAMS_SETTINGS } from '../src/config/streams-settings.ts'
import { readConfig, saveFile } from './config-files.ts'

const plainJaasPrefix = 'sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required'

const JAVA_PROPERTIES = String.raw`# Payments
application.id = payments
bootstrap.servers: a:9092, b:9092
processing.guarantee exactly_once
commit.interval.ms=200
cache.max.bytes.buffering=1
statestore.cache.max.bytes=2048
default.timestamp.extractor=org.apache.kafka.streams.processor.WallclockTimestampExtractor
deserialization.exception.handler=org.apache.kafka.streams.errors.LogAndContinueExceptionHandler
session.timeout.ms=9000
consumer.session.timeout.ms=45000
consumer.auto.offset.reset=by_duration:P1DT30M
consumer.fetch.max.wait.ms=50
linger.ms=5
producer.compression.type=zstd
producer.buffer.memory=1048576
topic.min.insync.replicas=2
topic.segment.bytes=null
state.dir=/var/lib/caf\u00e9
security.protocol=SASL_SSL
ssl.truststore.type=PEM
ssl.truststore.location=/etc/ca.pem
sasl.mechanism=SCRAM-SHA-512
sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required \
    username="app" \
    password="p;=\\"w' ";
`

it.each([
  ['as it is', JAVA_PROPERTIES],
  ['with CRLF and a byte-order mark', `\ufeff${JAVA_PROPERTIES.replaceAll('\n', '\r\n')}`],
  ['in UTF-16', Buffer.from(`\ufeff${JAVA_PROPERTIES}`, 'utf16le')],
  ['with spaces at the ends of lines', JAVA_PROPERTIES.replace(/(?<!\\)\n/g, ' \t\n')],
])("translates Java's properties %s", (_, contents) => {
  expect(readConfig(contents)).toEqual({
    unmapped: [],
    config: {
      applicationId: 'payments',
      bootstrapServers: 'a:9092,b:9092',
      processingGuarantee: 'exactly_once_v2',
      commitIntervalMs: 200,
      cacheMaxBytes: 2048,
      timestampExtractor: TimestampExtractors.wallClock,
      deserializationErrorHandler: 'continue',
      sessionTimeoutMs: 45_000,
      offsetReset: { byDurationMs: 88_200_000 },
      stateDir: '/var/lib/café',
      topicConfig: { 'min.insync.replicas': '2', 'segment.bytes': null },
      consumer: { 'fetch.wait.max.ms': 50 },
      producer: { 'linger.ms': 5, 'compression.type': 'zstd', 'queue.buffering.max.kbytes': 1024 },
      client: {
        'security.protocol': 'SASL_SSL',
        'ssl.ca.location': '/etc/ca.pem',
        'sasl.mechanism': 'SCRAM-SHA-512',
        'sasl.username': 'app',
        'sasl.password': `p;="w' `,
      },
    },
  })
})

it.each([
  ['not valid UTF-8 text: it contains an invalid byte sequence', Buffer.from('state.dir=/café', 'latin1')],
  ['not valid UTF-16LE text', Buffer.from('\ufeffstate.dir=/a', 'utf16le').subarray(0, -1)],
  ['UTF-16 without a byte-order mark', Buffer.from(JAVA_PROPERTIES, 'utf16le')],
  [
    'line 2: whitespace follows the backslash',
    'sasl.jaas.config=Module required \\\n  username="a" \\ \n  password="b";',
  ],
  ['line 2: a no-break space', '\napplication.id\u00a0=\u00a0a'],
  ['line 2: this is not valid JSON: it has a no-break space', '{\n\u00a0"applicationId": "a"\n}'],
  ['line 1: a no-break space', 'application.id:\u00a0a', 'app.yml'],
  ['line 2: a no-break space', 'spring:\n\u00a0\u00a0kafka: a', 'app.yml'],
  ['line 1: a no-break space', 'bootstrap.servers:\n  -\u00a0a:9092', 'app.yml'],
])('rejects text that would be misread: %s', (message, contents, name = 'app.properties') => {
  expect(() => readConfigFile(saveFile(contents, name))).toThrow(new RegExp(`${name}.*${message}`))
})

it('preserves an escaped backslash before trailing whitespace, and a no-break space inside a value', () => {
  expect(readConfig('state.dir=C:\\\\a\u00a0b\\\\ \n').config).toEqual({ stateDir: 'C:\\a\u00a0b\\' })
})

it.each([-1, 0, 2n ** 63n - 1n])('translates to names and values that the Kafka client takes: %s', async (number) => {
  const enumValues = {
    'security.protocol': 'SASL_SSL',
    'sasl.mechanism': 'PLAIN',
    'sasl.mechanisms': 'PLAIN',
    'sasl.oauthbearer.method': 'default',
    'sasl.oauthbearer.assertion.algorithm': 'ES256',
    'sasl.oauthbearer.assertion.claim.jti.include': 'true',
    'compression.type': 'gzip',
    'client.dns.lookup': 'use_all_dns_ips',
    'ssl.endpoint.identification.algorithm': '',
  }
  const lines = [...CLIENT_SETTINGS.keys()].map((key) => `${key}=${enumValues[key] ?? number}`)
  const keystore = ['ssl.keystore.type=PKCS12', 'ssl.keystore.location=keys.p12', 'ssl.keystore.password=x']
  const { config, unmapped } = readConfig([...lines, ...keystore].join('\n'))
  expect(unmapped).toEqual([])
  // This checks each setting, and connects to nothing.
  await expect(openPorts({ ...config, bootstrapServers: 'unused' })).resolves.toHaveProperty('admin')
})

it.each([0, 2n ** 63n - 1n])('clamps the duration %s to the supported range, with a warning', (number) => {
  const names = [...STREAMS_SETTINGS.keys()].filter((name) => /\.(ms|bytes)$/.test(name))
  const { config, unmapped } = readConfig(names.map((name) => `${name}=${number}`).join('\n'))
  const { maxPollIntervalMs } = resolveConfig({
    ...config,
    applicationId: 'a',
    logLevel: 'silent',
    processingGuarantee: 'at_least_once',
  })
  expect(maxPollIntervalMs).toBe(number ? 86_400_000 : 100)
  expect(unmapped.find(({ key }) => key === 'max.poll.interval.ms').message).toContain(`${maxPollIntervalMs} is used`)
})

it('limits the session timeout to max.poll.interval.ms', () => {
  expect(readConfig('max.poll.interval.ms=7000').config).toEqual({ maxPollIntervalMs: 7000, sessionTimeoutMs: 7000 })
})

it('warns only about values that Millrace ignores', () => {
  const matchingSettings = [
    'acks=all',
    'producer.enable.idempotence=true',
    'isolation.level=read_committed',
    'ssl.protocol=TLSv1.3',
  ]
  expect(readConfig(matchingSettings.join('\n')).unmapped).toEqual([])
  expect(readConfig('acks=1\nretries=3').unmapped.map(({ message }) => message)).toEqual([
    expect.stringMatching(/acks .* no effect. Millrace always waits for all/),
    expect.stringMatching(/retries .* no effect. .* until delivery.timeout.ms/),
  ])
})

it('substitutes variables, defaults, references and config provider values', () => {
  const secrets = saveFile('user=app\n', 'secrets.properties')
  const secretsDirectory = saveFile('from-a-file\n', 'rack').replace(/rack$/, '')
  const { config, unmapped } = readConfig(`config.providers=file,dir
config.providers.file.class=org.apache.kafka.common.config.provider.FileConfigProvider
config.providers.dir.class=org.apache.kafka.common.config.provider.DirectoryConfigProvider
kafka.sasl.secret=\${SECRET}
${plainJaasPrefix} username="\${file:${secrets}:user}" password="\${kafka.sasl.secret}$\${kept}";
client.rack=\${dir:${secretsDirectory}:rack}
state.dir=\${UNSET:\${ALSO_UNSET:-/var}}/lib
log.pattern=\${date}`)
  expect(config).toMatchObject({
    stateDir: '/var/lib',
    client: { 'sasl.username': 'app', 'sasl.password': 'hunter2${kept}', 'client.rack': 'from-a-file' },
    custom: { 'log.pattern': '${date}' },
  })
  expect(unmapped.map(({ key }) => key)).toEqual(['log.pattern'])
})

it('supports separate credentials for one client', () => {
  const { config } = readConfig(
    `${plainJaasPrefix} username=a password='b';\nproducer.${plainJaasPrefix} username="c" password="\${env:SECRET}";`,
  )
  expect(config).toEqual({
    client: { 'sasl.mechanism': 'PLAIN', 'sasl.username': 'a', 'sasl.password': 'b' },
    producer: { 'sasl.mechanism': 'PLAIN', 'sasl.username': 'c', 'sasl.password': 'hunter2' },
  })
})

it.each([
  [
    'Kafka',
    'clientId="app" clientSecret="s" scope="all" extension_logicalCluster="a" extension_identityPoolId="b"',
    'org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginCallbackHandler\nsasl.oauthbearer.token.endpoint.url=https://id.test/token',
  ],
  [
    'Strimzi',
    'oauth.client.id="app" oauth.client.secret="s" oauth.scope="all" oauth.token.endpoint.uri="https://id.test/token" oauth.sasl.extension.logicalCluster="a" oauth.sasl.extension.identityPoolId="b"',
    'io.strimzi.kafka.oauth.client.JaasClientOauthLoginCallbackHandler',
  ],
])('translates the OAuth login of %s', (_, options, handler) => {
  const jaas = `org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required ${options};`
  expect(readConfig(`sasl.jaas.config=${jaas}\nsasl.login.callback.handler.class=${handler}`)).toEqual({
    unmapped: [],
    config: {
      client: {
        'sasl.mechanism': 'OAUTHBEARER',
        'sasl.oauthbearer.method': 'oidc',
        'sasl.oauthbearer.token.endpoint.url': 'https://id.test/token',
        'sasl.oauthbearer.client.id': 'app',
        'sasl.oauthbearer.client.secret': 's',
        'sasl.oauthbearer.scope': 'all',
        'sasl.oauthbearer.extensions': 'logicalCluster=a,identityPoolId=b',
      },
    },
  })
})

it('restores the line breaks of an inline certificate', () => {
  const { config } = readConfig(
    'ssl.truststore.certificates=-----BEGIN CERTIFICATE----- \\\n AB \\\n CD -----END CERTIFICATE-----',
  )
  expect(config.client['ssl.ca.pem']).toBe('-----BEGIN CERTIFICATE-----\nABCD\n-----END CERTIFICATE-----\n')
})

it('names each setting that has no counterpart, but no value', () => {
  const lines = [
    'num.stream.threads=4',
    'comit.interval.ms=1',
    'basic.auth.user.info=a:hunter2',
    'hunter2',
    'consumer.linger.ms=1',
  ]
  const { config, unmapped } = readConfig(lines.join('\n'))
  expect(unmapped.map(({ message }) => message.slice(message.indexOf('line')))).toEqual([
    expect.stringMatching(/^line 1: num.stream.threads has no counterpart.*more processes/),
    expect.stringMatching(/^line 2: comit.interval.ms .* Did you mean commit.interval.ms\?/),
    expect.stringMatching(/^line 3: basic.auth.user.info has no counterpart[^:]*$/),
    'line 4: this is not a setting of Kafka Streams, and has no effect.',
    expect.stringMatching(/^line 5: .* Use linger.ms, without this prefix/),
  ])
  expect(config.custom['num.stream.threads']).toBe('4')
})

it('reads JSON with comments, trailing commas and variables', () => {
  const json = '// Production\n{ "applicationId": "a", "client": { "sasl.password": "${env:SECRET}", }, }'
  expect(readConfig(json, 'config')).toEqual({
    config: { applicationId: 'a', client: { 'sasl.password': 'hunter2' } },
    unmapped: [],
  })
})

it.each([
  ['line 2: commit.interval.ms must be an integer', '\ncommit.interval.ms=1,000'],
  ['A comment needs a line of its own', 'commit.interval.ms=100 # quick'],
  ["processing.guarantee must be 'at_least_once'", 'processing.guarantee=twice'],
  ['bootstrap.servers must be', 'bootstrap.servers=a:9092 # production'],
  ['state.dir is in quotes', 'state.dir="/var/lib/app"'],
  ['the file is empty', ' \n'],
  ['must be earliest, latest, none', 'auto.offset.reset=by_duration:P1M'],
  ['export config.timestampExtractor', 'default.timestamp.extractor=com.example.FailOnInvalidTimestamp'],
  ['ssl.truststore.location names none.jks: there is no such file', 'ssl.truststore.location=none.jks'],
  ['Did you mean processing.guarantee?', 'procesing.guarantee=exactly_once_v2'],
  ['Did you mean security.protocol?', 'SECURITY_PROTOCOL=SSL'],
  ['Use sasl.jaas.config, without this prefix', `restore.consumer.${plainJaasPrefix} username=a password=hunter2;`],
  ['Use security.protocol, without this prefix', 'app.kafka.security.protocol=SSL'],
  ['could affect security', 'ssl.engine.factory.class=com.example.Factory'],
  ['could affect security', 'ssl.enabled.protocols=TLSv1.3'],
  ['export config.partitioner', 'producer.partitioner.class=com.example.Partitioner'],
  ['security.protocol must be one of', 'security.protocol=SSL # production'],
  ['aws-msk-iam-sasl-signer-js', 'sasl.mechanism=AWS_MSK_IAM'],
  ['aws-msk-iam-sasl-signer-js', 'sasl.jaas.config=software.amazon.msk.auth.iam.IAMLoginModule required;'],
  ['export config.oauthBearerProvider', 'sasl.login.callback.handler.class=com.example.Login'],
  ['must start with PlainLoginModule', 'sasl.jaas.config=com.sun.security.auth.module.Krb5LoginModule required;'],
  ['variable UNSET', `${plainJaasPrefix} username="a" password="\${UNSET}";`],
  ['variable UNSET', '{ "client": { "sasl.password": "${UNSET}" } }'],
  ['needs the environment variable, which', `${plainJaasPrefix} username="a" password="a\${hunter2}";`],
  ['circular variable references', 'state.dir=${a.b}\na.b=${state.dir}'],
  [
    'needs sasl.oauthbearer.token.endpoint.url',
    'sasl.jaas.config=x.OAuthBearerLoginModule required clientSecret="hunter2";',
  ],
  ['must end in username', `${plainJaasPrefix}\n username="a" password="hunter2";`],
  ['must end in username', `${plainJaasPrefix} username="a" password="hunter2;`],
  ['straight quotes', `${plainJaasPrefix} username=“a” password=“hunter2”;`],
  ['needs sasl.mechanism', 'sasl.jaas.config=x.ScramLoginModule required username="a" password="hunter2";'],
  ['variable UNSET', 'client.id=${env:UNSET}'],
  ['config provider other than', 'client.id=${file:/etc/secrets:id}'],
  ['line 2: this is not valid JSON', '{\n"client": { "sasl.password": hunter2 } }'],
  ['line 1: this name appears twice', '{ "applicationId": "a", "applicationId": "b" }'],
  ['but "cleanup.policy"', '{ "topicConfig": { "cleanup.policy": null } }'],
  ['Did you mean "applicationId"?', '{ "application.id": "a" }'],
  ['"client" must be an object', '{ "client": "hunter2" }'],
  ['"__proto__" is not allowed', '{ "__proto__": {} }'],
])('rejects without exposing a secret: %s', (message, contents) => {
  expect(() => readConfig(contents, 'config')).toThrow(message)
  expect(() => readConfig(contents, 'config')).toThrow(
    expect.objectContaining({ stack: expect.not.stringContaining('hunter2') }),
  )
})
