// biome-ignore-all lint/suspicious/noTemplateCurlyInString: config files name variables this way
import { expect, it } from 'vitest'
import { readConfig, saveFile } from './config-files.ts'

const JAAS = 'org.apache.kafka.common.security.plain.PlainLoginModule required username="app" password="${SECRET}";'

const SPRING = `spring.application.name=shop
spring.datasource.password=\${DATABASE_PASSWORD}
server.ssl.enabled=true
topic.input=orders
kafka.protocol=SASL_SSL
spring.kafka.bootstrap-servers=\${BROKERS:a:9092,b:9092}
spring.kafka.security.protocol=\${kafka.protocol}
spring.kafka.ssl.trust-store-type=PEM
spring.kafka.ssl.trustStoreLocation=file:/etc/ca.pem
spring.kafka.streams.properties.processing.guarantee=exactly_once_v2
spring.kafka.properties.processing.guarantee=at_least_once
spring.kafka.properties[sasl.jaas.config]=${JAAS}
spring.kafka.streams.application-id=orders
spring.kafka.streams.state-store-cache-max-size=2MB
#---
spring.config.activate.on-profile=test
spring.kafka.streams.application-id=test
`

const SPRING_YAML = `defaults: &defaults
  processing.guarantee: exactly_once_v2
  statestore.cache.max.bytes: 1
spring:
  application.name: orders
  kafka:
    bootstrap-servers:
      - a:9092
      - b:9092 # the second
    properties:
      security.protocol: SASL_SSL
      ssl: { truststore: { type: PEM, location: /etc/ca.pem } }
      "[sasl.jaas.config]": >
        ${JAAS}
    streams:
      properties:
        statestore.cache.max.bytes: 2097152
        <<: *defaults
---
spring:
  config.activate.on-profile: test | local
  kafka.streams.application-id: test
`

const CLOUD_STREAM = [
  'brokers=a:9092,b:9092',
  'applicationId=orders',
  'configuration.processing.guarantee=exactly_once_v2',
  'configuration.statestore.cache.max.bytes=2097152',
  'configuration.security.protocol=SASL_SSL',
  'configuration.ssl.ca.location=/etc/ca.pem',
  `configuration.sasl.jaas.config=${JAAS}`,
]
  .map((line) => `spring.cloud.stream.kafka.streams.binder.${line}\n`)
  .join('')

const QUARKUS = `quarkus.http.ssl.certificate.files=web.pem
%prod.quarkus.kafka-streams.application-id=orders
%dev,test.quarkus.kafka-streams.application-id=test
quarkus.kafka-streams.application-id=other
kafka.bootstrap.servers=a:9092,b:9092
kafka.security.protocol=PLAINTEXT
quarkus.kafka-streams.security.protocol=SASL_SSL
quarkus.kafka-streams.sasl.jaas-config=${JAAS}
quarkus.kafka-streams.ssl.truststore.type=PEM
quarkus.kafka-streams.ssl.truststore.location=/etc/ca.pem
kafka-streams.processing.guarantee=exactly_once_v2
kafka-streams.statestore.cache.max.bytes=2097152
`

it.each([
  ['spring.properties', SPRING],
  ['spring.yml', SPRING_YAML],
  ['cloud-stream.properties', CLOUD_STREAM],
  ['quarkus.properties', QUARKUS],
])('reads %s', (name, contents) => {
  const { config, unmapped } = readConfig(contents, name)
  const { custom: _, ...settings } = config
  expect(unmapped).toEqual([])
  expect(settings).toEqual({
    applicationId: 'orders',
    bootstrapServers: 'a:9092,b:9092',
    processingGuarantee: 'exactly_once_v2',
    cacheMaxBytes: 2 * 2 ** 20,
    client: {
      'security.protocol': 'SASL_SSL',
      'ssl.ca.location': '/etc/ca.pem',
      'sasl.mechanism': 'PLAIN',
      'sasl.username': 'app',
      'sasl.password': 'hunter2',
    },
  })
})

it.each([
  ['a.properties', SPRING, { SPRING_PROFILES_ACTIVE: 'test' }],
  ['a.properties', `spring.profiles.active=test\n${SPRING}`, {}],
  ['a.yaml', SPRING_YAML, { SPRING_PROFILES_ACTIVE: 'eu,local' }],
  ['a.properties', QUARKUS, { QUARKUS_PROFILE: 'test' }],
])('follows the active profile (%#)', (name, contents, env) => {
  expect(readConfig(contents, name, env).config.applicationId).toBe('test')
})

it('warns that the settings of other clients are ignored', () => {
  const { config, unmapped } = readConfig('spring.kafka.consumer.security.protocol=SSL')
  expect([config.client, unmapped[0].message]).toEqual([undefined, expect.stringContaining("Spring's own clients")])
})

it('rejects a file that the file of an active profile overrides', () => {
  saveFile('spring.kafka.security.protocol=SSL', 'application-eu.properties')
  expect(() => readConfig(SPRING, 'application.properties', { SPRING_PROFILES_ACTIVE: 'eu' })).toThrow(
    /-eu.properties overr/,
  )
})

it.each([
  ['line 1: spring.kafka.ssl.bundle has no counterpart', 'a.properties', 'spring.kafka.ssl.bundle=kafka'],
  ['there is no class path', 'a.properties', 'spring.kafka.ssl.trust-store-location=classpath:trust.p12'],
  ['imports external settings', 'a.properties', 'spring.config.import=vault://'],
  ['could affect security', 'a.properties', 'spring.kafka.jaas.enabled=true'],
  ['could affect security', 'a.properties', 'quarkus.profile=prod\nkafka.tls-configuration-name=kafka'],
  ['could affect security', 'a.properties', 'spring.cloud.stream.kafka.streams.binder.functions.f.applicationId=a'],
  [
    'line 2: spring.kafka.streams.replication-factor must be',
    'a.yml',
    'spring.kafka:\n  streams.replication-factor: x',
  ],
  ['line 2: this is not valid YAML', 'a.yml', 'spring:\n  password: hunter2: x'],
  ['YAML needs ": "', 'a.yml', 'bootstrap.servers=hunter2'],
  ['must contain settings', 'a.yml', 'spring.kafka.properties:\n  security.protocol:SSL'],
  ['or 50 levels', 'a.yml', 'a: &a\n  b: *a'],
])('rejects: %s', (message, name, contents) => {
  expect(() => readConfig(contents, name)).toThrow(message)
  expect(() => readConfig(contents, name)).not.toThrow('hunter2')
})

it.each([
  'streams.processing-guarantee=exactly_once_v2',
  'spring.cloud.stream.kafka.streams.binder.functions.rate.configuration.processing.guarantee=exactly_once_v2',
  'PROCESSING_GUARANTEE=exactly_once_v2',
  'spring.Kafka.bootstrap-servers=b:9092',
  'spring.cloud.stream.kafka.binder.brokers=b:9092',
  'spring.cloud.stream.binders.k.environment.spring.kafka.bootstrap-servers=b:9092',
  'consumer.bootstrap.servers=b:9092',
  'streams.applicationId=other',
  'streams.security-protocol=SSL',
])('rejects the ignored setting %s', (line) => {
  for (const base of ['spring.application.name=shop', 'quarkus.application.name=shop', 'application.id=shop'])
    expect(() => readConfig(`${base}\n${line}`)).toThrow(/line 2: .*could affect security/)
})

it.each([
  'azure.application-id=other',
  'server.security.protocol=TLS',
  'spring.kafka.producer.bootstrap-servers=b:9092',
  'app.bootstrap-servers=a:9092',
  'app.bootstrap-servers=b:9092\nspring.kafka.admin.bootstrap-servers=${app.bootstrap-servers}',
])('accepts the unrelated or redundant setting %s', (line) => {
  expect(readConfig(`spring.kafka.bootstrap-servers=a:9092\n${line}`).config.bootstrapServers).toBe('a:9092')
})

it.each([
  ['spring.profiles.default=prod', {}, 'b:9092'],
  ['', { SPRING_PROFILES_DEFAULT: 'prod' }, 'b:9092'],
  ['spring.profiles.default=prod', { SPRING_PROFILES_ACTIVE: 'test' }, 'a:9092'],
  ['spring.profiles.active=prod\nspring.profiles.active=test', {}, 'a:9092'],
  ['', {}, 'a:9092'],
])('selects the profile of %j and %j', (line, env, expected) => {
  const contents = `${line}\nspring.kafka.bootstrap-servers=a:9092\n#---\nspring.config.activate.onProfile=prod\nspring.kafka.bootstrap-servers=b:9092`
  expect(readConfig(contents, 'a.properties', env).config.bootstrapServers).toBe(expected)
})

it.each([
  ['quarkus.application.name', 'kafka-streams.application.id'],
  ['spring.application.name', 'application.id'],
  ['kafka.bootstrap.servers', 'kafka-streams.bootstrap.servers'],
])('rejects a conflict between %s and %s, which the framework does not use', (effectiveKey, shadowedKey) => {
  const suffix = effectiveKey.endsWith('servers') ? ':9092' : ''
  const readWith = (value) => readConfig(`${effectiveKey}=shop${suffix}\n${shadowedKey}=${value}${suffix}`)
  expect(() => readWith('other')).toThrow(`differs from ${effectiveKey} on line 1`)
  expect(Object.values(readWith('shop').config)).toEqual([`shop${suffix}`])
})

it('rejects a variable that would override the file, unless the file refers to it', () => {
  const readWith = (value, env) => readConfig(`spring.kafka.bootstrap-servers=${value}`, 'a.properties', env)
  const env = { SPRING_KAFKA_BOOTSTRAP_SERVERS: 'b:9092' }
  expect(() => readWith('a:9092', env)).toThrow('SPRING_KAFKA_BOOTSTRAP_SERVERS differs')
  expect(() => readWith('a:9092', { SPRING_APPLICATION_JSON: '{}' })).toThrow('SPRING_APPLICATION_JSON can override')
  expect(readWith('${SPRING_KAFKA_BOOTSTRAP_SERVERS}', env).config.bootstrapServers).toBe('b:9092')
})

it('resolves a config provider that is declared under a prefix, and rejects its escaped or undeclared form', () => {
  const reference = `\${file:${saveFile('pw=hunter2', 's.properties')}:pw}`
  const prefix = 'spring.kafka.properties.'
  const providers = `${prefix}config.providers=file\n${prefix}config.providers.file.class=FileConfigProvider\n`
  const line = `${prefix}ssl.key.password=`
  expect(readConfig(providers + line + reference).config.client['ssl.key.password']).toBe('hunter2')
  expect(() => readConfig(`${providers}${line}\\\\${reference}`)).toThrow('has a backslash')
  expect(() => readConfig(line + reference)).toThrow('"config.providers" does not name')
})

it('escapes the commas in a SASL extension', () => {
  const { config } = readConfig(`sasl.oauthbearer.token.endpoint.url=http://localhost/token
sasl.jaas.config=OAuthBearerLoginModule required clientId="a" extension_identityPoolId="pool-a,pool-b" extension_c="d";`)
  expect(config.client['sasl.oauthbearer.extensions']).toBe('identityPoolId=pool-a\\,pool-b,c=d')
})
